"""Each stage-game learner against regret matching; Q-learning and WoLF-PHC against OpenSpiel."""

from functools import partial

from harness import Race, best_times, duration, show_races, show_table
from open_spiel.python.algorithms.tabular_qlearner import QLearner
from open_spiel.python.algorithms.wolf_phc import WoLFPHC
from open_spiel_peers import learning

import netgames as ng
from netgames.registry import LEARNERS

SINGLE, BATCHED = (1, 100_000), (2_048, 2_000)  # runs and rounds
PEER_ROUNDS = 2_000
VARIANTS = [
    "propensity_reinforcement:foresight=1",
    "q_learning:memory=1,remembers=joint",
    "wolf_phc:memory=1,remembers=joint",
]
SOLVING = ["minimax_q", "nash_q", "correlated_q"]


def playing(env, learner, runs, rounds):
    return partial(ng.play, env, learner, runs=runs, rounds=rounds, seed=0, threads=1)


def takes(env, learner):
    try:
        playing(env, learner, 1, 1)()
    except ng.InputError:
        return False
    return True


def against_regret_matching(env, learners, sizes=(SINGLE, BATCHED)):
    for learner in learners:
        row = [f"`{learner}`"]
        for runs, rounds in sizes:
            jobs = (playing(env, x, runs, rounds) for x in (learner, "regret_matching"))
            ours, base = best_times(*jobs, repeats=2)
            row += [duration(ours / (runs * rounds)), f"{ours / base:.1f}x"]
        yield row


def races(env):
    for name, peer in (("q_learning", QLearner), ("wolf_phc", WoLFPHC)):
        learner = f"{name}:memory=1,remembers=joint"  # the state that OpenSpiel's learners see
        for (runs, rounds), target in ((SINGLE, 10), (BATCHED, 1_000)):
            ours, theirs = best_times(
                playing(env, learner, runs, rounds), learning(peer, PEER_ROUNDS)
            )
            times = ours / (runs * rounds), theirs / PEER_ROUNDS
            yield Race(
                f"`{name}`, {runs:,} × {rounds:,} rounds", "OpenSpiel", "round", *times, target
            )


def main():
    env = ng.make("matrix_game", game="rock_paper_scissors")
    header = ("Learner", "One run", "÷ regret matching", "Batched", "÷ regret matching")
    learners = [x for x in LEARNERS if takes(env, x)] + VARIANTS
    title = "A round of self-play in rock-paper-scissors, on one thread"
    show_table(title, header, against_regret_matching(env, learners))
    noisy = ng.make("matrix_game", game="rock_paper_scissors", noise=0.1)
    rows = against_regret_matching(noisy, SOLVING, ((1, 20_000), (256, 400)))
    show_table("The same with noisy payoffs, so that every round needs a solution", header, rows)
    show_races("Learners", races(env))


if __name__ == "__main__":
    main()
