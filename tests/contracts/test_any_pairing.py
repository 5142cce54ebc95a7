"""Random options of every environment, with a random learner in every seat."""

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from support import make_agents, random_game

import netgames as ng
from netgames.registry import ENVS, LEARNERS

small, share = st.integers(1, 3), st.sampled_from([0.0, 0.3, 1.0])
games = st.builds(
    lambda shape, seed, scale: np.round(random_game(shape, seed).payoffs) * scale,
    st.lists(small, min_size=1, max_size=3),
    st.integers(0, 9),
    st.sampled_from([0, 1e-90, 1, 1e90]),
)
adhoc = {
    # Coordinates from so few values often coincide.
    "positions": st.lists(st.tuples(small, small), min_size=5, max_size=7),
    "mobile_nodes": small,
    "radio_range": st.sampled_from([0.01, 1, 50]),
    "actions": st.sampled_from(["compass", "velocity", "macro"]),
    "shared_statistics": st.booleans(),
    "speed": st.sampled_from([0.001, 1]),
}
OPTIONS = {
    "adhoc_connectivity": adhoc,
    "adhoc_routing": adhoc,
    "interference_channel": {
        "links": small,
        "bands": small,
        "snr_db": st.sampled_from([-150, 10, 150]),
        "fading": st.sampled_from(["episode", "block", "correlated", "none"]),
        "power_levels": st.sampled_from([1, 2, (0.0,), (0.0, 1.0)]),
        "continuous": st.booleans(),
        "noise": st.sampled_from([0, 1e6]),
        "observation": st.sampled_from(["payoff", "gains", "sensing"]),
    },
    "language_game": {
        "population": st.integers(2, 4),
        "events": st.integers(1, 2),
        "words": st.integers(1, 2),
        "graph": st.sampled_from(["complete", "ring", "line", "star"]),
    },
    "matrix_game": {"game": games, "memory": st.integers(0, 2), "noise": share},
    "network_formation": {
        "nodes": st.integers(2, 3),
        "link_cost": st.sampled_from([1e-9, 0.5, 1e6]),
        "establishment_cost": share,
    },
    "rate_allocation": {
        "p_high": st.tuples(share, share),
        "rates": st.sampled_from([(1e-30, 2e-30, 3e-30), (1, 1 + 1e-12, 2)]),
        "penalties": st.tuples(share, share),
        "correlation": st.sampled_from([0, 0.999]),
    },
}


def is_legal(env, lineup):
    try:
        ng.play(env, lineup, rounds=1, seed=0)
    except ng.LimitError:
        return False
    except ng.InputError as error:
        if "cannot play" not in str(error) or "its strategy" in str(error):
            raise
        return False
    return True


@pytest.mark.parametrize("name", ENVS)
@settings(max_examples=40)
@given(data=st.data())
def test_nothing_leaves_its_bounds(name, data):
    options = data.draw(st.fixed_dictionaries({}, optional=OPTIONS[name]))
    try:
        env = ng.make(name, max_cycles=12, **options)
    except ng.InputError:
        reject()
    lineup = ["uniform"] * len(env.possible_agents)
    for seat in {*range(min(3, len(lineup))), len(lineup) - 1}:
        candidates = (
            [*lineup[:seat], x, *lineup[seat + 1 :]]
            for x in data.draw(st.permutations(list(LEARNERS)))
        )
        lineup = next(x for x in candidates if is_legal(env, x))

    trace = ng.play(env, lineup, rounds=150, runs=9, seed=0, threads=1, trace=True).trace
    assert np.isfinite(trace.rewards).all()
    for strategies in filter(np.size, trace.strategies):
        assert strategies.min() >= 0
        np.testing.assert_allclose(strategies.sum(axis=-1), 1, atol=1e-9)

    agents = make_agents(env, lineup)
    observations, _ = env.reset(seed=0)
    while env.agents:
        observations, rewards, *_ = env.step({x.name: x.act(observations[x.name]) for x in agents})
        assert env.state_space.contains(env.state())
        for agent in agents:
            assert env.observation_space(agent.name).contains(observations[agent.name])
            agent.observe(rewards[agent.name], observations[agent.name])
