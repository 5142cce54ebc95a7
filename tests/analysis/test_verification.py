"""Verification, against closed forms, the unmerged chain, simulation and Storm."""

import json
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from analysis.plain_explorer import Plain, explore
from analysis.simulated import check_round, check_settling, joint_actions
from hypothesis import given
from hypothesis import strategies as st
from support import random_game

import netgames as ng
from netgames.analysis import export_chain, verify
from netgames.analysis.plot import plot_chain
from netgames.cli.verify import verify as verify_command
from netgames.experiments.pairings import GAMES, LEARNERS

FP, GFP = "fictitious_play", "geometric_fictitious_play"
RM, SAP = "one_step_regret_matching", "spatial_adaptive_play"
NAMES = {"FP": FP, "GFP": GFP, "RM": RM, "SAP": SAP}
PAIRINGS = list(combinations_with_replacement(NAMES, 2))


def opposed(name=FP):
    beliefs = (0.511, 0.489), (0.489, 0.511)
    return [f"{name}:belief={belief},first_temperature=0.01" for belief in beliefs]


@pytest.mark.parametrize("name", [FP, GFP])
def test_opposed_beliefs_coordinate_at_once_or_never(name):
    chain = verify("pure_coordination", opposed(name))
    p = 1 / (1 + np.exp(-2.2))
    assert chain.probabilities == pytest.approx({(0, 0): p * (1 - p), (1, 1): p * (1 - p)})
    cycle = chain.outcomes[0]
    assert cycle[:2] == ("cycles", ((0, 1), (1, 0)))
    assert (round(sum(chain.probabilities.values()), 2), round(cycle.probability, 2)) == (
        0.18,
        0.82,
    )
    assert chain.unexplored == 0
    assert chain.is_exact


def test_a_cycle_is_certified_though_no_statistic_repeats():
    # Each pass gains ground on the third action, so even the differences of payoffs drift.
    own = np.array([[1, 0, 0], [0, 1, 0], [-1, -1, -1]])
    lineup = [f"{FP}:belief={belief}" for belief in ((0.6, 0.4, 0), (0.4, 0.6, 0))]
    chain = verify([own, own.T], lineup)
    assert chain.outcomes == [("cycles", ((0, 1), (1, 0)), 1.0)]
    assert chain.states < 10


def test_a_cycle_that_loses_ground_is_not_certified():
    game = [[[1, 0], [0, 1]], [[1.001, 0], [0, 1]]]
    lineup = [f"{FP}:belief={belief}" for belief in ((0.6, 0.4), (0.4, 0.6))]
    chain = verify(game, lineup)
    ((kind, actions, probability),) = chain.outcomes
    joints = joint_actions(game, lineup, range(1, 1000), 2000)[:, 0]
    assert (kind, actions, probability) == ("settles", (divmod(joints[-1], 2),), 1)
    last_deviation = np.flatnonzero(joints != joints[-1]).max() + 1
    assert chain.expected_rounds(chain.outcomes[0]) == pytest.approx(last_deviation + 1)
    assert last_deviation > 100


def test_expected_rounds_are_those_of_simulation():
    lineup = [FP, f"{RM}:inertia=0.5"]
    chain = verify("hawk_dove", lineup)
    joints = joint_actions("hawk_dove", lineup, range(1, 150), 20_000)
    arrivals = (np.arange(2, 151)[:, np.newaxis] * (joints != joints[-1])).max(axis=0).clip(1)
    assert len(chain.outcomes) == 2
    for outcome in chain.outcomes:
        times = arrivals[joints[-1] == np.ravel_multi_index(outcome.actions[0], (2, 2))]
        error = times.std() / np.sqrt(len(times))
        assert chain.expected_rounds(outcome) == pytest.approx(times.mean(), abs=4.5 * error)


@st.composite
def cases(draw, kinds):
    """Small integer payoffs make ties and cycles common."""
    shape = draw(st.sampled_from([(2, 2), (2, 3), (3, 3)]))
    generator = np.random.default_rng(draw(st.integers(0, 10**6)))
    payoffs = generator.integers(0, draw(st.sampled_from([2, 4, 1000])), (2, *shape))
    if draw(st.booleans()):
        payoffs[1] = payoffs[0]
    plain, lineup = [], []
    for seat, kind in enumerate(kinds):
        revision = draw(st.sampled_from(["simultaneous", "simultaneous", "sequential", "random"]))
        text, belief = f"{NAMES[kind]}:revision={revision}", ()
        if kind in ("FP", "GFP"):
            weights = generator.integers(1, 4, shape[1 - seat])
            belief = tuple((weights / weights.sum()).tolist())
            text += f",belief={belief},first_temperature=1" + ",rate=0.3" * (kind == "GFP")
        lineup.append(text + ",temperature=1" * (kind == "SAP"))
        plain.append(Plain(kind, belief, 1.0, revision, rate=0.3))
    return payoffs, plain, lineup


@pytest.mark.parametrize("kinds", PAIRINGS, ids="+".join)
@given(data=st.data())
def test_merging_keeps_the_distribution_of_the_unmerged_chain(kinds, data):
    payoffs, plain, lineup = data.draw(cases(kinds))
    is_random = "SAP" in kinds or any(x.revision == "random" for x in plain)
    rounds = 5 if is_random else 24
    chain = verify(payoffs, lineup, max_rounds=rounds, max_states=20_000, resolution=0)
    lower, upper = chain.distribution(rounds)
    expected, dropped = explore(payoffs.tolist(), plain, rounds, most_states=300)
    for joint in np.ndindex(lower.shape):
        assert lower[joint] - dropped - 1e-9 <= expected[joint] <= upper[joint] + 1e-9
    assert dropped > 0 or (upper - lower).max() < 1e-5


@pytest.mark.parametrize("game", [*GAMES, random_game((2, 2), 2), random_game((3, 3), 1)], ids=str)
def test_every_pairing_agrees_with_simulation(game):
    for kinds in PAIRINGS:
        check_round(verify(game, [NAMES[x] for x in kinds], max_states=20_000), 20, 20_000)
        check_settling(verify(game, [LEARNERS[x] for x in kinds], max_states=20_000), 4000)


@pytest.mark.parametrize("game", GAMES)
def test_bounds_are_close_in_the_papers_games(game):
    for lineup in product(NAMES.values(), repeat=2):
        assert verify(game, lineup, max_states=20_000).unexplored < 1e-5


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "lineup",
    [
        [FP, GFP, RM],
        [f"{GFP}:revision=sequential", f"{FP}:ties=stay", "best_response:revision=random"],
        ["regret_matching", "joint_fictitious_play", FP],
        ["regret_matching:revision=random", "adaptive_play:memory=2", "uniform"],
    ],
    ids=str,
)
def test_three_players_and_other_learners_agree_with_simulation(lineup, seed):
    shared = np.random.default_rng(seed).random((2, 3, 2))
    chain = verify([shared] * 3, lineup, max_states=20_000)
    check_round(chain, 40, 10_000)
    # Cumulative regrets branch into too many states for this budget.
    assert "regret_matching" in lineup[0] or chain.unexplored < 1e-3


@pytest.mark.parametrize("learner", ["q_learning", "wolf_phc", "multiplicative_weights", "exp3"])
def test_restless_learners_are_named_and_their_early_rounds_are_right(learner):
    chain = verify("prisoners_dilemma", [learner, "tit_for_tat"], max_states=5000)
    assert f"The state of {learner} keeps changing" in chain.obstacles[1]
    assert len(chain.obstacles) == 2
    assert chain.distribution(5).lower.sum() > 0.999
    check_round(chain, 5, 20_000)


class WinStay(ng.Learner):
    """Repeats its action if the two agreed, which it reads from the observation."""

    needs = ng.Information.OBSERVATIONS

    def bind(self, seat):
        seen, strategy = seat.observation, seat.scratch(2)

        def decide():
            strategy[1] = np.where(seen.any(axis=1), seen[:, 1] != seen[:, 3], 0.25)
            strategy[0] = 1 - strategy[1]

        return ng.Rule(strategy, decide=[decide])


def test_a_users_numpy_learner_that_reads_observations():
    chain = verify("prisoners_dilemma", [WinStay(), "tit_for_tat"])
    assert chain.outcomes == [
        ("settles", ((0, 0),), 0.75),
        ("cycles", ((0, 1), (1, 0), (1, 1)), 0.25),
    ]


def test_logit_learning_has_the_gibbs_distribution_however_cold():
    potential = np.array([[4, 0], [0, 3]])
    for temperature in (1.0, 0.02):
        chain = verify("typewriter", f"{SAP}:temperature={temperature}")
        gibbs = np.exp(potential / temperature)
        np.testing.assert_allclose(chain.long_run.lower, gibbs / gibbs.sum(), rtol=1e-9)
        assert chain.is_exact == (temperature == 1.0)


@pytest.mark.parametrize(("name", "label"), [(FP, "taken as final"), (GFP, "resolution of 0.001")])
def test_the_long_run_against_noise_is_labelled_and_right(name, label):
    lineup = [name, f"{SAP}:temperature=0.6"]
    chain = verify("ranked_coordination", lineup, max_states=20_000)
    assert label in " ".join(chain.approximations)
    assert chain.unexplored < 1e-5
    joints = joint_actions("ranked_coordination", lineup, range(1500, 2000, 50), 10_000)
    shares = np.bincount(joints.ravel()) / joints.size
    np.testing.assert_allclose(chain.long_run.lower.ravel(), shares, atol=0.02)


def test_the_budget_widens_the_bounds_and_never_breaks_them():
    lineup = [GFP, f"{RM}:inertia=0.8"]
    full = verify("ranked_coordination", [f"{GFP}:belief=(1,3)", lineup[1]], resolution=0)
    gaps = []
    for budget in (1, 10, 40, 400):
        chain = verify(full.game, full.learners, max_states=budget, resolution=0)
        gaps.append(chain.unexplored)
        for joint, probability in full.probabilities.items():
            lower, upper = chain.bounds.get(joint, (0, chain.unexplored))
            assert lower - 1e-6 <= probability <= upper + 1e-12
    assert gaps[0] == 1
    assert gaps == sorted(gaps, reverse=True)
    assert 0 < gaps[-1] < 0.5


def test_play_that_never_repeats_is_left_unexplored():
    chain = verify("shapley", [f"{FP}:belief=(5,3,1)", f"{FP}:belief=(1,7,3)"], max_rounds=200)
    assert (chain.outcomes, chain.unexplored) == ([], 1)
    assert chain.obstacles == ("Paths outlast max_rounds.",)
    assert chain.distribution(200).lower.sum() == pytest.approx(1)
    assert chain.distribution(201).upper.min() == pytest.approx(1)


def test_random_beliefs_average_over_their_draws():
    draws = [np.random.default_rng([7, seat]).dirichlet([1, 1], 70).tolist() for seat in (0, 1)]
    chains = [
        verify("hawk_dove", [f"{FP}:belief={tuple(x)},prior=3", f"{GFP}:belief={tuple(y)}"])
        for x, y in zip(*draws, strict=True)
    ]
    together = verify("hawk_dove", [f"{FP}:prior=3", GFP], random_beliefs=70, seed=7)
    expected = np.mean([chain.long_run.lower for chain in chains], axis=0)
    np.testing.assert_allclose(together.long_run.lower, expected, atol=1e-12)


@pytest.mark.parametrize("suffix", [".pm", ".drn"])
@pytest.mark.parametrize("kinds", PAIRINGS, ids="+".join)
def test_storm_agrees_on_the_exported_chain(kinds, suffix, tmp_path):
    stormpy = pytest.importorskip("stormpy")
    settings = stormpy.Environment()  # its default, iteration, stalls on nearly closed classes
    settings.solver().set_linear_equation_solver_type(stormpy.environments.EquationSolverType.EIGEN)
    for game in ("hawk_dove", "follow_the_leader", random_game((3, 3), 1)):
        chain = verify(game, [NAMES[x] for x in kinds], max_states=300, resolution=0)
        export_chain(chain, path := tmp_path / f"chain{suffix}")
        if suffix == ".pm":
            model = stormpy.build_model(stormpy.parse_prism_program(str(path)))
        else:
            model = stormpy.build_model_from_drn(str(path))
        expected = {f'F "outcome_{i}"': x.probability for i, x in enumerate(chain.outcomes)}
        expected['F "unexplored"'] = chain.unexplored
        for formula, probability in expected.items():
            (question,) = stormpy.parse_properties(f"P=? [{formula}]")
            answer = stormpy.model_checking(model, question, environment=settings)
            assert answer.get_value(model.initial_states[0]) == pytest.approx(probability, abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"learners": "correlated_q"}, "correlated_q cannot be verified: it reads random"),
        ({"learners": "local_imitation"}, "cannot play"),
        ({"learners": "ppo"}, "must be trained"),
        ({"learners": [FP] * 3}, "2 seats"),
        ({"game": np.zeros((2, 40, 40))}, "1,600 joint actions"),
        ({"max_states": 0}, "max_states"),
        ({"max_states": 10**10}, "MiB"),
        ({"resolution": float("nan")}, "resolution"),
        ({"random_beliefs": 11, "max_states": 10}, "at least random_beliefs"),
        ({"seed": -1}, "seed"),
    ],
)
def test_refusals_name_the_cause(arguments, complaint):
    with pytest.raises(ng.InputError, match=complaint):
        verify(**{"game": "chicken", "learners": FP} | arguments)


def test_the_command_prints_exports_and_draws(capsys, tmp_path):
    game = ng.Game([np.eye(2)] * 2, title="[bold]$x^$", action_names=[["[/]", "$^$"]] * 2)
    ng.save_game(game, path := tmp_path / "game.nfg")
    files = {"export": tmp_path / "chain.pm", "plot": tmp_path / "chain.png"}
    verify_command(str(path), *opposed(), round=3, **files)
    text = capsys.readouterr().out
    assert all(x in text for x in ("[bold]$x^$", "([/], $^$)", "0.820", "In round 3"))
    assert all(file.stat().st_size for file in files.values())
    verify_command("pure_coordination", *opposed(), json=True)
    report = json.loads(capsys.readouterr().out)
    assert report["outcomes"][0]["actions"] == [[0, 1], [1, 0]]
    assert report["outcomes"][0]["expected_rounds"] == pytest.approx(1)


def test_large_chains_are_not_drawn_and_odd_suffixes_not_written(tmp_path):
    chain = verify("hawk_dove", [FP, SAP])
    with pytest.raises(ng.LimitError, match="can be drawn"):
        plot_chain(chain)
    with pytest.raises(ng.InputError, match=r"\.drn"):
        export_chain(chain, tmp_path / "chain.txt")
