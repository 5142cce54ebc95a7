"""The Gymnasium ids: one seat against any opponents."""

import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st
from support import make_agents, run_loop

import netgames as ng
from netgames.registry import ENVS

PENNIES = {"game": "matching_pennies", "opponents": "fictitious_play", "max_cycles": 10}
HEADS, TAILS = 0, 1


def make(name="matrix_game", **options):
    return gymnasium.make(f"netgames:netgames/{name}-v0", **options).unwrapped


def make_vec(num_envs, name="matrix_game", **options):
    return gymnasium.make_vec(f"netgames/{name}-v0", num_envs, **options)


def episode(env, action, seed=None):
    env.reset(seed=seed)
    return [env.step(action)[1] for _ in range(env.arena.rounds)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ENVS),
        ("interference_channel", {"continuous": True, "opponents": "best_response"}),
        ("adhoc_routing", {"agent": "router_1"}),
        ("matrix_game", PENNIES | {"opponent_mode": "persist"}),
    ],
)
def test_gymnasium_checks_pass(name, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(name, **options), skip_render_check=True)


@pytest.mark.parametrize("mode", ["ansi", "rgb_array", "human"])
def test_rendering(mode):
    env = make(render_mode=mode)
    with pytest.raises(ng.StateError, match="reset"):
        env.render()
    env.reset(seed=0)
    assert isinstance(
        env.render(), {"ansi": str, "rgb_array": np.ndarray, "human": type(None)}[mode]
    )
    assert copy.deepcopy(env).render_mode == mode
    env.close()


@given(seed=st.integers(0, 2**40), seat=st.integers(0, 2), copies=st.integers(1, 5))
def test_episodes_are_the_runs_of_play(seed, seat, copies):
    parameters = {"links": 3, "fading": "correlated"}
    lineup = ["regret_matching"] * 3
    lineup[seat] = "uniform"
    trace = ng.play(
        ng.make("interference_channel", **parameters),
        lineup,
        rounds=6,
        runs=2 * copies,
        seed=seed,
        trace=True,
    ).trace
    actions, rewards = trace.actions[seat], trace.rewards[..., seat]
    parameters |= {"agent": f"link_{seat}", "opponents": "regret_matching", "max_cycles": 6}

    single, vector = (
        make("interference_channel", **parameters),
        make_vec(copies, "interference_channel", **parameters),
    )
    for index in range(2):
        single.reset(seed=None if index else seed)
        vector.reset(seed=None if index else seed)
        runs = slice(index * copies, (index + 1) * copies)
        assert [single.step(x)[1] for x in actions[index]] == rewards[index].tolist()
        earned = [vector.step(x)[1] for x in actions[runs].T]
        np.testing.assert_array_equal(earned, rewards[runs].T)


def test_opponent_modes():
    """The first player wins by differing. Fictitious play comes to match a constant player."""
    forgets, persists, frozen = (
        make_vec(200, **PENNIES, opponent_mode=mode) for mode in ("forget", "persist", "frozen")
    )

    def openings(env, seed=None):
        return np.mean(episode(env, np.full(200, HEADS), seed), axis=1)[:2]

    for env in (forgets, persists):
        assert abs(openings(env, 0)[0]) < 0.25
        assert abs(openings(env, 0)[1]) == 1
    learnt = openings(forgets, 0)[1]
    assert abs(openings(forgets)[0]) < 0.25
    assert openings(persists).tolist() == [learnt, learnt]
    assert abs(openings(persists, 0)[0]) < 0.25
    assert np.abs([*openings(frozen, 0), *openings(frozen)]).max() < 0.25


def test_a_frozen_opponent_still_reacts():
    env = make(opponents="tit_for_tat", opponent_mode="frozen", max_cycles=3)
    assert episode(env, 1, seed=0) == episode(env, 1) == [2, -1, -1]


def test_a_frozen_copy_knows_what_the_original_did_and_leaves_it_alone():
    env, untouched = (make(**PENNIES, opponent_mode="persist") for _ in range(2))
    for x in (env, untouched):
        against_heads = episode(x, HEADS, seed=0)[-1]
    twin = env.frozen_copy()
    for seed in (None, 5, None):
        assert episode(twin, TAILS, seed) == [-against_heads] * 10
    assert [episode(env, TAILS) for _ in range(2)] == [episode(untouched, TAILS) for _ in range(2)]


@pytest.mark.parametrize(("mode", "wins"), [("frozen", 10), ("forget", 5)])
def test_an_agent_brings_what_it_knows(mode, wins):
    parallel = ng.make("matrix_game", game="matching_pennies")
    agents = make_agents(parallel, ["fixed:action=0", "fictitious_play"])
    _, earned = run_loop(parallel, agents, 5, seed=0)
    before = agents[1].strategy
    env = make_vec(3, **PENNIES | {"opponents": agents[1], "opponent_mode": mode})
    for seed in (0, None):
        rewards = np.array(episode(env, np.full(3, TAILS), seed))
        assert (rewards[:wins] == -earned[-1][0]).all()
        assert (rewards[wins + 1 :] == earned[-1][0]).all()
    np.testing.assert_array_equal(agents[1].strategy, before)
    with pytest.raises(ng.InputError, match="spaces differ"):
        make(game="rock_paper_scissors", opponents=agents[1])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_in_mid_episode_continues_identically(clone):
    env = make("interference_channel", opponents="smooth_fictitious_play", opponent_mode="persist")
    env.reset(seed=1)
    for _ in range(5):
        env.step(0)
    twin = clone(env)

    def rest(x):
        return [np.append(*x.step(t % 2)[:2]).tolist() for t in range(9)] + episode(x, 1)

    assert rest(twin) == rest(env)


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_autoreset_is_that_of_gymnasium(mode):
    options = {"opponents": "tit_for_tat", "max_cycles": 3}
    ours = make_vec(2, **options, autoreset_mode=mode)
    theirs = make_vec(
        2, **options, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}
    )
    np.testing.assert_equal(ours.reset(seed=0), theirs.reset(seed=0))
    for actions in np.random.default_rng(0).integers(2, size=(9, 2)):
        *outcome, infos = ours.step(actions)
        *expected, expected_infos = theirs.step(actions)
        np.testing.assert_equal(outcome, expected)
        assert infos.keys() == expected_infos.keys()
        np.testing.assert_equal(
            list(infos.get("final_obs", ())), list(expected_infos.get("final_obs", ()))
        )
        if mode == AutoresetMode.DISABLED and outcome[3].all():
            for env in (ours, theirs):
                env.reset(options={"reset_mask": outcome[3].copy()})


@pytest.mark.parametrize("action", [2, -1, 1.0, None, [0], "a", [[0], [0, 1]]])
def test_a_bad_action_changes_nothing(action):
    env, untouched = make(**PENNIES), make(**PENNIES)
    for x in (env, untouched):
        x.reset(seed=0)
    with pytest.raises(ng.InputError, match="Invalid action"):
        env.step(action)
    assert [env.step(0)[1] for _ in range(10)] == [untouched.step(0)[1] for _ in range(10)]
    with pytest.raises(ng.StateError, match="episode is over"):
        env.step(0)


def test_a_bad_action_names_the_agent_and_the_value():
    env = make_vec(2, "interference_channel", continuous=True, agent="link_1")
    with pytest.raises(ng.StateError, match="No episode"):
        env.step(np.zeros((2, 2)))
    env.reset()
    with pytest.raises(ng.InputError, match=r"nan.* for link_1"):
        env.step([[0, 0], [0, np.nan]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agent": "player_7"}, "Unknown agent"),
        ({"agent": "player"}, "one seat"),
        ({"opponents": ["uniform"] * 3}, "3 opponents are given for 1"),
        ({"opponents": "ppo"}, "must be trained first"),
        ({"opponents": {"player_0": "uniform"}, "agent": "player_0"}, "No opponent.*player_1"),
        ({"opponent_mode": "freeze"}, "frozen"),
        ({"max_cycles": 0}, "positive integer"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ng.InputError, match=message):
        make(**options)


def test_a_dict_of_opponents_leaves_the_seat():
    assert make(opponents={"player_0": "uniform"}).agent == "player_1"
    assert make(opponents={"player": "uniform"}).agent == "player_0"


def test_a_frozen_agent_stays_frozen_beside_one_that_learns():
    payoffs = np.indices((2, 2, 2))  # action 1 pays 1, whatever the others do
    env = ng.make("matrix_game", game=payoffs)
    still, learning = (
        ng.make_agent("best_response:ties=random", env, x) for x in ("player_1", "player_2")
    )
    seat = gymnasium.make(
        "netgames/matrix_game-v0", game=payoffs, opponents=[still.freeze(), learning]
    )
    seat.reset(seed=0)
    seen = np.array([seat.step(0)[0] for _ in range(100)])
    assert seen[1:, 5].all()
    assert not seen[:, 3].all()
