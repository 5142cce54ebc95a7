"""Repeated rock-paper-scissors in OpenSpiel's own loop."""

import pyspiel
from open_spiel.python import rl_environment

EPISODE = 100


def _env():
    stage = pyspiel.load_game("matrix_rps")
    game = pyspiel.create_repeated_game(stage, {"num_repetitions": EPISODE})
    return rl_environment.Environment(game)


def stepping(steps):
    env = _env()

    def run():
        for _ in range(steps // EPISODE):
            step = env.reset()
            while not step.last():
                step = env.step([1, 1])

    return run


def learning(learner, steps):
    env, agents = _env(), [learner(seat, 3) for seat in range(2)]

    def run():
        for _ in range(steps // EPISODE):
            step = env.reset()
            while not step.last():
                step = env.step([agent.step(step).action for agent in agents])
            for agent in agents:
                agent.step(step)

    return run
