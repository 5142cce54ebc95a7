"""Every registered learner, in each stage game that it accepts."""

from functools import cache

import numpy as np
import pytest
from learner_contract import LearnerContract
from support import random_game

import netgames as ng
from netgames.registry import ENVS, LEARNERS

ARENAS = {
    "dilemma": ("matrix_game", {"game": "prisoners_dilemma"}),
    "two_by_two": ("matrix_game", {"game": random_game((2, 2), seed=4)}),
    "non_square": ("matrix_game", {"game": random_game((2, 4))}),
    "three_players": ("matrix_game", {"game": random_game((3, 2, 2))}),
    "constant": ("matrix_game", {"game": np.full((2, 2, 2), 7.0)}),
    "one_action": ("matrix_game", {"game": random_game((1, 3))}),
    "bidding": ("rate_allocation", {}),
    "fading": ("interference_channel", {"fading": "correlated"}),
    "powers": ("interference_channel", {"continuous": True}),
}

# Parameters that switch on steps which the defaults leave out.
VARIANTS = [
    "correlated_q:objective=republican,rate=0.3",
    "multiplicative_weights:against=strategies",
    "one_step_regret_matching:inertia=0.3",
    "propensity_reinforcement:foresight=2",
    "wolf_phc:memory=2,remembers=joint",
]


def accepts(env, lineup):
    try:
        ng.play(env, lineup, rounds=1, seed=0)
    except ng.InputError as error:
        assert "cannot play" in str(error)  # noqa: PT017
        return False
    return True


@cache
def accepts_arena(learner, arena):
    name, parameters = ARENAS[arena]
    return accepts(ng.make(name, **parameters), learner)


@pytest.fixture(params=[*LEARNERS, *VARIANTS])
def learner(request):
    return request.param


@pytest.fixture(params=list(ARENAS))
def arena(request, learner):
    if not accepts_arena(learner, request.param):
        pytest.skip("it refuses this game")
    name, parameters = ARENAS[request.param]
    env = ng.make(name, **parameters)
    return env, [learner] * len(env.possible_agents)


class TestEveryRegisteredLearner(LearnerContract):
    pass


def test_some_environment_takes_it(learner):
    seatings = (
        (env, {role.name: "uniform" for role in env.rules.roles} | {seated.name: learner})
        for env in (*map(ng.make, ENVS), ng.make("adhoc_connectivity", actions="macro"))
        for seated in env.rules.roles
    )
    assert any(accepts_arena(learner, x) for x in ARENAS) or any(accepts(*x) for x in seatings)


@pytest.mark.parametrize("learner", LEARNERS)
def test_name_and_documentation(learner):
    cls = LEARNERS[learner]
    assert cls.name() == learner
    assert getattr(ng.agents, cls.__name__) is cls
    assert cls.__doc__
    assert all(field.description for field in cls.model_fields.values())


@pytest.mark.parametrize("arena", ["dilemma", "two_by_two", "non_square", "three_players"])
@pytest.mark.parametrize(("scale", "shift"), [(1024.0, 0.0), (2.0**-20, 0.0), (3.0, -500.0)])
def test_defaults_ignore_the_scale_of_payoffs(learner, arena, scale, shift):
    if not accepts_arena(learner, arena):
        pytest.skip("it refuses this game")
    game = ng.load_game(ARENAS[arena][1]["game"])
    plain, moved = (
        ng.play(ng.make("matrix_game", game=x), learner, rounds=30, runs=16, seed=0, trace=True)
        for x in (game, game.payoffs * scale + shift)
    )
    for expected, actual in zip(plain.trace.strategies, moved.trace.strategies, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-6)
