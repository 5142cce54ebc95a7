import pickle
import tracemalloc
from itertools import count, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.utils import BaseParallelWrapper
from support import random_game

import netgames as ng
from netgames.engine.recorders import window_ends

DILEMMA = ng.make("matrix_game")


@given(st.lists(st.integers(1, 3), min_size=1, max_size=3), st.integers(0, 99))
def test_every_metric_against_plain_loops(shape, seed):
    game, players = random_game(shape, seed), range(len(shape))
    env = ng.make("matrix_game", game=game)
    result = ng.play(env, "juste", rounds=12, runs=3, seed=seed, trace=True)
    profiles = list(product(*map(range, shape)))

    def gain(seat, joint, action):
        return (
            game.payoffs[seat, *joint[:seat], action, *joint[seat + 1 :]]
            - game.payoffs[seat, *joint]
        )

    def nash_gap(strategies):
        chances = {x: np.prod([strategies[i][x[i]] for i in players]) for x in profiles}
        return max(
            sum(p * gain(i, x, a) for x, p in chances.items())
            for i in players
            for a in range(shape[i])
        )

    stable = [
        x for x in profiles if all(gain(i, x, a) <= 0 for i in players for a in range(shape[i]))
    ]
    welfares = [game.payoffs[:, *x].sum() for x in stable] or [np.nan]
    for run in range(3):
        joints = list(zip(*(actions[run] for actions in result.trace.actions), strict=True))

        def best_gain(seat, among):
            return max(sum(gain(seat, x, a) for x in among) for a in range(shape[seat])) / 12

        external = [best_gain(i, joints) for i in players]
        swap = [
            sum(best_gain(i, [x for x in joints if x[i] == a]) for a in range(shape[i]))
            for i in players
        ]
        counts = [np.bincount([x[i] for x in joints], minlength=shape[i]) for i in players]
        expected = {
            "mean_reward": np.mean([game.payoffs[:, *x] for x in joints], axis=0),
            "last_reward": game.payoffs[:, *joints[-1]],
            "external_regret": external,
            "swap_regret": swap,
            "cce_gap": max(0, *external),
            "ce_gap": max(swap),
            "nash_gap": nash_gap([x[run, -1] for x in result.trace.strategies]),
            "average_nash_gap": nash_gap([x / 12 for x in counts]),
            "optimal_welfare": game.payoffs.sum(axis=0).max(),
            "best_equilibrium_welfare": max(welfares),
            "worst_equilibrium_welfare": min(welfares),
        }
        for name, value in expected.items():
            np.testing.assert_allclose(getattr(result, name)[run], value, atol=1e-12, err_msg=name)
        assert [x[run].tolist() for x in result.action_counts] == [x.tolist() for x in counts]


@pytest.mark.parametrize("shift", [0, 1e9])
def test_curves_are_means_over_windows_and_runs(shift):
    env = ng.make("matrix_game", game=random_game((3, 3)).payoffs + shift)
    result = ng.play(env, "juste", rounds=300, runs=75, seed=0, threads=2, trace=True)
    windows = np.split(result.trace.rewards, result.reward_curve.rounds[:-1], axis=1)
    by_run = np.array([window.mean(axis=1) for window in windows])
    for curve, values in [
        (result.reward_curve, by_run),
        (result.welfare_curve, by_run.sum(axis=2)),
    ]:
        np.testing.assert_allclose(curve.mean, values.mean(axis=1), rtol=1e-12, atol=1e-12)
        np.testing.assert_allclose(curve.error, values.std(axis=1, ddof=1) / np.sqrt(75), atol=1e-6)


@given(st.integers(1, 200) | st.integers(1, 10**12))
def test_windows_cover_the_rounds(rounds):
    ends = window_ends(rounds)
    assert (len(ends), ends[0], ends[-1]) == (min(rounds, 64), 1, rounds)
    assert (np.diff(ends) > 0).all()


def test_runs_do_not_depend_on_threads_or_each_other():
    env = ng.make("interference_channel", links=3, fading="correlated")
    lineup = ["juste", "regret_matching:revision=random", "smooth_fictitious_play"]
    many = ng.play(env, lineup, rounds=20, runs=3001, seed=7, threads=1)
    for runs, threads in [(1, 1), (13, 2), (3001, 5)]:
        other = ng.play(env, lineup, rounds=20, runs=runs, seed=7, threads=threads)
        np.testing.assert_array_equal(other.mean_reward, many.mean_reward[:runs])


def test_learners_meet_the_same_channels():
    env = ng.make("interference_channel", fading="block")
    first, second = (ng.play(env, x, rounds=25, runs=50, seed=1) for x in ("uniform", "juste"))
    np.testing.assert_array_equal(first.optimal_welfare, second.optimal_welfare)
    assert len(set(first.optimal_welfare)) == 50


def test_a_fresh_seed_is_kept_and_a_pickled_result_still_answers():
    result = pickle.loads(pickle.dumps(ng.play(DILEMMA, "juste", runs=9)))
    again = ng.play(DILEMMA, "juste", runs=9, seed=result.seed, metrics=["ce_gap"])
    np.testing.assert_array_equal(result.ce_gap, again.ce_gap)
    assert ng.play(DILEMMA, "juste").seed != result.seed


def test_memory_does_not_grow_with_rounds():
    def peak(rounds):
        tracemalloc.start()
        ng.play(DILEMMA, "regret_matching", rounds=rounds, runs=8, threads=1, metrics=["ce_gap"])
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(100)
    assert peak(200_000) < 1.5 * peak(100)


def test_frame():
    lineup = {"receiver": "uniform", "receiver_1": "ucb1"}
    result = ng.play(ng.make("rate_allocation"), lineup, rounds=9, runs=3, seed=0)
    row = result.to_frame(["external_regret", "nash_gap"]).iloc[5]
    assert (row["run"], row["agent"], row["learner"], row["information"]) == (
        2,
        "receiver_1",
        "ucb1",
        "own payoff",
    )
    assert row["mean_reward"] == result.mean_reward[2, 1]
    assert row["external_regret"] == result.external_regret[2, 1]
    assert row["mean_throughput"] == result.mean_reports["throughput"][2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rounds": 0}, "rounds must be a positive integer"),
        ({"runs": 2.5}, "runs must be a positive integer"),
        ({"seed": -1}, "seed must be"),
        ({"threads": 0}, "threads must be"),
        ({"metrics": ["nash"]}, "Did you mean 'nash_gap'"),
        ({"learners": ["uniform"] * 3}, "2 seats, but 3 learners"),
        ({"learners": {"player_0": "uniform"}}, "No learner is given for player_1"),
        ({"learners": {"playr": "uniform"}}, "Did you mean 'player'"),
        ({"learners": 3}, "Expected a learner"),
        ({"env": "matrix_game"}, "from netgames.make"),
        ({"env": BaseParallelWrapper(DILEMMA)}, "would ignore BaseParallelWrapper"),
        ({"runs": 10**10}, "the limit is 4,096 MiB"),
        ({"rounds": 10**10, "trace": True}, "the limit is 4,096 MiB"),
    ],
)
def test_bad_requests(arguments, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.play(**{"env": DILEMMA, "learners": "uniform"} | arguments)


class Scripted(ng.Learner):
    """Whatever `script` makes of the seat."""

    script: object

    def bind(self, seat):
        return self.script(seat)


class CopyCat(ng.Learner):
    """Tit-for-tat in plain NumPy."""

    needs = ng.Information.OTHERS_ACTIONS

    def bind(self, seat):
        strategy, others = seat.state(2, initial=[1, 0]), seat.others_actions

        def remember():
            strategy[:] = np.arange(2)[:, None] == others[0]

        return ng.Rule(strategy, remember=[remember])


def test_a_numpy_learner_sits_beside_a_compiled_one():
    actions = ng.play(
        DILEMMA, [CopyCat(), "uniform"], rounds=9, runs=50, seed=0, trace=True
    ).trace.actions
    np.testing.assert_array_equal(actions[0][:, 1:], actions[1][:, :-1])


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (lambda seat: seat.deviation_payoffs, "must include others' actions, own payoff function"),
        (lambda seat: seat.signal("rewards"), "does not have"),
        (lambda seat: ng.Rule(seat.state(2), update=print), "update must be a list of functions"),
        (lambda seat: None, "not a Rule"),
        (lambda seat: ng.Rule(seat.state(3)), r"shape \(2, "),
        (lambda seat: ng.Rule(seat.state(2, dtype=np.float32)), "float64"),
        (
            lambda seat: ng.Rule(seat.state(2, initial=[0.5, 0.6])),
            r"\[0.5 0.6\] is not probabilities",
        ),
        (lambda seat: ng.Rule(seat.state(2, initial=[2, -1])), "not probabilities"),
        (lambda seat: ng.Rule(seat.state(2, initial=np.nan)), "not probabilities"),
    ],
)
def test_a_learner_is_held_to_the_protocol(script, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.play(DILEMMA, Scripted(script=script), runs=40, threads=2)


def test_a_learner_cannot_write_into_the_world():
    with pytest.raises(ValueError, match="read-only"):
        ng.play(DILEMMA, Scripted(script=lambda seat: seat.action.fill(99)))


def test_a_replay_that_differs_is_refused():
    calls = count()

    def script(seat):
        return ng.Rule(seat.state(2, initial=np.eye(2)[next(calls) % 2]))

    result = ng.play(DILEMMA, Scripted(script=script), seed=0)
    with pytest.raises(ng.StateError, match="did not repeat its moves"):
        _ = result.external_regret


@pytest.mark.parametrize("revision", ["sequential", "random"])
def test_a_seat_that_waits_is_recorded_as_repeating(revision):
    env = ng.make("matrix_game", game="pure_coordination")
    result = ng.play(env, f"best_response:revision={revision}", rounds=2, runs=99, seed=0)
    assert (result.last_welfare == 2).all()
    assert not result.nash_gap.any()


def test_a_huge_penalty_ties_no_other_payoffs():
    row = np.array([[3, 0, 0], [5, 1, 1], [-1e13] * 3])
    env = ng.make("matrix_game", game=[row, row.T])
    result = ng.play(env, "best_response:ties=random", rounds=3, runs=20, seed=0)
    assert set(result.last_welfare) == set(result.best_equilibrium_welfare) == {2}


def test_messages_of_unequal_sizes_are_refused():
    def poster(rows):
        return Scripted(
            script=lambda seat: (
                seat.post("x", seat.scratch(rows)) or ng.Rule(seat.state(2, initial=0.5))
            )
        )

    with pytest.raises(ng.InputError, match="at most 1 rows"):
        ng.play(DILEMMA, [poster(1), poster(5000)])
