"""The learners of Chang's table that do not estimate the whole game."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from support import make_agents, random_game, run_loop, strategies_after

import netgames as ng
from netgames.agents import Phc, QLearning, WolfPhc

# Zero-sum, with the equilibrium (0.4, 0.6) for both: not where any learner starts.
BIASED = np.array([[[2, -1], [-1, 1]], [[-2, 1], [1, -1]]])
SLOW_PHC = Phc(rate=0.01, step=5e-5, exploration=0.05)
SLOW_WOLF = WolfPhc(rate=0.01, winning_step=2.5e-5, losing_step=5e-5, exploration=0.05)


def play(game, learners, **options):
    return ng.play(ng.make("matrix_game", game=game), learners, seed=0, threads=1, **options)


def joint_actions(shape, most=30):
    return st.lists(st.tuples(*(st.integers(0, n - 1) for n in shape)), min_size=1, max_size=most)


@pytest.mark.parametrize("learner", ["tit_for_tat", "godfather"])
def test_reciprocators_trace(learner):
    trace = strategies_after(learner, "prisoners_dilemma", [(0, 1), (1, 1), (1, 0), (0, 0)])
    assert trace[:, 1].tolist() == [0, 1, 1, 0, 0]


def test_tit_for_tat_echoes_a_first_defection_for_ever():
    result = play("prisoners_dilemma", ["tit_for_tat", "tit_for_tat:first=1"], rounds=6, trace=True)
    assert result.trace.rewards[0, :, 0].tolist() == [-2, 2] * 3


def test_bully_trace():
    for game in ("chicken", "prisoners_dilemma"):
        assert strategies_after("bully", game, [(1, 1), (1, 0)]).tolist() == [[0, 1]] * 3
    # Against row 0 the other is indifferent, and might leave the bully with nothing.
    assert strategies_after("bully", [[[9, 0], [1, 1]], [[1, 1], [0, 1]]], []).tolist() == [[0, 1]]


@pytest.mark.parametrize("order", [1, -1])
def test_bully_makes_a_learner_swerve(order):
    result = play("chicken", ["bully", "fictitious_play"][::order], runs=5)
    assert (result.last_reward == [2, -2][::order]).all()


def test_bully_solves_each_runs_own_channel():
    env = ng.make("interference_channel", bands=3)
    earned = ng.play(env, ["bully", "best_response"], rounds=3, runs=20, seed=0).last_reward[:, 0]
    for run, payoff in enumerate(earned):
        env.reset(seed=None if run else 0)
        own, other = env.world.payoff_tables()[..., 0]
        assert payoff == pytest.approx(own[range(3), other.argmax(axis=1)].max())


def test_godfather_punishes_by_a_mixed_strategy_and_without_a_deal_plays_safe():
    sexes = [[[2, 0], [0, 1]], [[1, 0], [0, 2]]]
    assert_allclose(strategies_after("godfather", sexes, [(0, 1)]), [[1, 0], [2 / 3, 1 / 3]])
    assert_allclose(strategies_after("godfather", BIASED, [(0, 1)]), [[0.4, 0.6]] * 2)


@pytest.mark.parametrize(
    ("pupil", "cooperates"),
    [("memory=1", True), ("memory=0", False), ("memory=1,discount=0.2", False)],
)
def test_godfather_teaches_a_q_learner_with_memory_and_patience(pupil, cooperates):
    result = play("prisoners_dilemma", ["godfather", f"q_learning:{pupil}"], rounds=30_000, runs=32)
    assert (result.mean_reward.mean(axis=0) > 0.5).tolist() == [cooperates] * 2


def test_q_learning_trace():
    # Q goes (0, 0), (-1, 0), (-1, -0.5), (0, -0.5).
    learner = "q_learning:rate=0.5,exploration=0.2"
    trace = strategies_after(learner, "prisoners_dilemma", [(0, 1), (1, 1), (0, 0)])
    assert_allclose(trace[:, 0], [0.5, 0.1, 0.1, 0.9])


def test_hill_climbers_trace():
    rounds = [(0, 1), (0, 1), (0, 0), (0, 0)]  # defecting looks best twice, then cooperating
    plain = strategies_after("phc:rate=1,step=0.3,exploration=0", "prisoners_dilemma", rounds)
    assert_allclose(plain[:, 1], [0.5, 0.8, 1, 0.7, 0.4])
    wolf = WolfPhc(rate=1, winning_step=0.1, losing_step=0.2, exploration=0)
    assert_allclose(
        strategies_after(wolf, "prisoners_dilemma", rounds)[:, 1], [0.5, 0.7, 0.8, 0.6, 0.5]
    )


def plain_hill_climbing(learner, payoffs, rounds):
    """The textbook rules, on dictionaries keyed by history."""
    count, gamma = len(payoffs), learner.discount
    start = (payoffs.min() + payoffs.max()) / 2 / (1 - gamma)
    q = defaultdict(lambda: np.full(count, start))
    policies, past = defaultdict(lambda: np.full(count, 1 / count)), defaultdict(list)
    part = {"own": slice(1), "others": slice(1, None), "joint": slice(None)}[learner.remembers]
    state = ()
    for joint in rounds:
        after = (*state, joint[part])[-learner.memory :] if learner.memory else ()
        values, policy = q[state], policies[state]
        target = payoffs[joint] + gamma * q[after].max()
        values[joint[0]] += learner.rate * (target - values[joint[0]])
        past[state].append(policy.copy())
        if isinstance(learner, WolfPhc):
            is_winning = (policy - np.mean(past[state], axis=0)) @ values > 1e-9
            step = learner.winning_step if is_winning else learner.losing_step
        else:
            step = getattr(learner, "step", np.inf)
        worse = values < values.max() - 1e-9
        taken = np.minimum(policy, step / max(worse.sum(), 1)) * worse
        policy += ~worse * taken.sum() / (~worse).sum() - taken
        state = after
        best = q[state] >= q[state].max() - 1e-9
        yield best / best.sum() if isinstance(learner, QLearning) else policies[state].copy()


@pytest.mark.parametrize("family", [QLearning, Phc, WolfPhc])
@given(joint_actions((3, 2, 2), 60), st.integers(0, 3), st.sampled_from(["own", "others", "joint"]))
def test_tabular_learners_match_the_textbook(family, rounds, memory, remembers):
    game = random_game((3, 2, 2))
    learner = family(memory=memory, remembers=remembers, discount=0.5, rate=0.3, exploration=0)
    expected = list(plain_hill_climbing(learner, game.payoffs[0], rounds * 3))
    assert_allclose(strategies_after(learner, game, rounds * 3)[1:], expected, atol=1e-9)


def test_needs_and_class_follow_the_memory():
    assert QLearning.needs == QLearning(memory=2).needs == ng.Information.OWN_PAYOFF
    assert ng.Information.OTHERS_ACTIONS in QLearning(memory=1, remembers="joint").needs
    assert [QLearning(memory=n).chang_class[1] for n in range(3)] == ["B0", "B1", "Bn"]


@pytest.mark.parametrize("learner", ["q_learning", "phc", "wolf_phc"])
def test_rational_learners_best_reply_to_a_fixed_opponent(learner):
    result = play(
        "rock_paper_scissors", [learner, "fixed:strategy=(0.8,0.1,0.1)"], rounds=3000, runs=32
    )
    assert result.strategies[0][:, 1].mean() > 0.9


def test_wolf_settles_where_plain_hill_climbing_circles():
    def distance(learner):
        return np.abs(
            play(BIASED, learner, rounds=500_000, runs=16).strategies[0][:, 0] - 0.4
        ).mean()

    wolf = WolfPhc(rate=0.01, winning_step=1e-4, losing_step=4e-4)
    assert distance(wolf) < 0.5 * distance(Phc(rate=0.01, step=4e-4))
    assert distance(wolf) < 0.05


def test_phc_exploiter_trace():
    learner = "phc_exploiter:window=2,first_step=0.1,rate=0.5,exploration=0"
    rounds = [(0, 0), (1, 1), (0, 0), (1, 1), (0, 0), (0, 0), (0, 1)]
    # It loses six times. Its step is 0.1 for three rounds, and then the estimates 0, 0 and 1/4.
    # The win in the last round lifts Q to (1/32, -3/4), by which its policy still loses.
    expected = [0.5, 0.4, 0.4, 0.3, 0.3, 0.3, 0.05, 0.05]
    assert_allclose(strategies_after(learner, "matching_pennies", rounds)[:, 0], expected)
    assert strategies_after(learner, "matching_pennies", [(0, 1)])[1].tolist() == [1, 0]


def test_baiting_exploiter_trace():
    learner = "baiting_exploiter:rate=0.5,lean=0.2,greed=0.4"
    # Heads gains 1/2 over the equilibrium, and then -1/4, -5/8 and -13/16, which is past 0.8.
    trace = strategies_after(learner, "matching_pennies", [(0, 1), (0, 0), (0, 0), (0, 0)])
    assert_allclose(trace[:, 0], [0.5, 1, 0.6, 0.6, 0])


@pytest.mark.parametrize(
    ("exploiter", "opponent", "least"),
    [
        ("phc_exploiter", SLOW_PHC, 0.06),
        ("baiting_exploiter", SLOW_PHC, 0.11),
        ("baiting_exploiter", SLOW_WOLF, 0.08),
    ],
)
def test_exploiters_win_at_matching_pennies(exploiter, opponent, least):
    result = play("matching_pennies", [exploiter, opponent], rounds=300_000, runs=100)
    assert result.mean_reward[:, 0].mean() > least


@pytest.mark.parametrize("exploiter", ["phc_exploiter", "baiting_exploiter"])
def test_exploiters_best_reply_to_a_fixed_opponent(exploiter):
    result = play(BIASED, [exploiter, "fixed:strategy=(0.1,0.9)"], rounds=30_000, runs=16)
    assert result.strategies[0][:, 1].min() > 0.97  # the equilibrium plays it 0.6


def against(learner, game, strategy, rounds):
    """Its strategy in each round against a fixed one."""
    env = ng.make("matrix_game", game=game)
    agents = make_agents(env, [learner, ng.agents.Fixed(strategy=strategy)])
    strategies = []
    for _ in range(rounds):
        env.reset()
        strategies.append(agents[0].strategy)
        run_loop(env, agents, 1)
    return np.array(strategies)


def test_gradient_ascent_trace():
    # The actions earn 1.25 and -0.5, in a range of 3. The equilibrium plays the first 0.4.
    climb = 1.75 / 3 / 2
    trace = against("gradient_ascent:step=0.6", BIASED, (0.75, 0.25), 4)
    assert_allclose(trace[:, 0], [0.5, 0.5 + 0.6 * climb, 0.5 + 1.2 * climb, 1])
    wolf = "wolf_gradient_ascent:winning_step=0.1,losing_step=0.6,start=(0.3,0.7)"
    assert_allclose(
        against(wolf, BIASED, (0.75, 0.25), 3)[:, 0], 0.3 + climb * np.array([0, 0.6, 0.7])
    )


@given(st.integers(0, 1000), st.integers(2, 9))
def test_gradient_ascent_projects_on_the_simplex(seed, actions):
    game = random_game((actions, 2), seed)
    own = game.payoffs[0]
    before, after = against("gradient_ascent:step=1", game, (0.3, 0.7), 3)[1:]
    point = before + own @ [0.3, 0.7] / np.ptp(own)
    cut = brentq(lambda x: np.maximum(point - x, 0).sum() - 1, point.min() - 1, point.max())
    assert_allclose(after, np.maximum(point - cut, 0), atol=1e-9)


def test_gradient_ascent_circles_and_its_wolf_form_spirals_in():
    plain = play(BIASED, "gradient_ascent:step=0.005", rounds=20_000, trace=True).trace
    x, y = (strategies[0, :, 0] - 0.4 for strategies in plain.strategies)
    assert_allclose(np.hypot(x, y), np.hypot(0.1, 0.1), rtol=0.25)
    assert abs(x.mean()) < 0.005
    wolf = play(BIASED, "wolf_gradient_ascent", rounds=5000)
    assert_allclose(wolf.strategies, [[[0.4, 0.6]]] * 2, atol=1e-6)


@pytest.mark.parametrize(
    ("game", "learner", "complaint"),
    [
        ("jordan", "godfather", "two-player"),
        ("follow_the_leader", "tit_for_tat", "number of actions"),
        ("chicken", "tit_for_tat:first=2", "not in"),
        ("chicken", "q_learning:memory=30", "shorter memory"),
        ("chicken", "q_learning:discount=1", "less than 1"),
    ],
)
def test_refusals_name_their_cause(game, learner, complaint):
    with pytest.raises(ng.InputError, match=complaint):
        play(game, learner)
