"""The experiment of Smyrnakis et al., against the plain explorer."""

import numpy as np
import pytest
from analysis.plain_explorer import score_pairing

import netgames as ng
from netgames.experiments.pairings import GAMES, LEARNERS, best_equilibria, compare_pairings


def test_the_targets_are_the_undominated_equilibria():
    assert [best_equilibria(ng.load_game(game)) for game in GAMES] == [
        [(0, 0), (1, 1)],
        [(1, 1)],
        [(0, 1), (1, 0)],
        [(0, 0)],
        [(0, 0), (0, 1)],
    ]


def test_scores_are_those_of_the_plain_explorer():
    result = compare_pairings(games=GAMES[:4], conditions=4, seed=3)
    draws = (np.random.default_rng([3, seat]).dirichlet([1, 1], 4).tolist() for seat in (0, 1))
    beliefs = list(zip(*draws, strict=True))
    for column, game in enumerate(result.games):
        for row, kinds in enumerate(result.pairings):
            score, _ = score_pairing(game.payoffs.tolist(), kinds, best_equilibria(game), beliefs)
            assert result.lower[row, column] == pytest.approx(score, abs=1e-5)


def test_the_whole_experiment_does_not_put_the_papers_winner_first():
    done = []
    result = compare_pairings(progress=done.append)
    assert result.lower.shape == (10, 5)
    assert (result.upper - result.lower).max() < 1e-6
    assert not result.comes_first()
    assert result.comes_first(result.ranking[0][0])
    assert done[-1] == 1
    totals = result.to_frame().groupby("pairing")["lower"].sum()
    assert totals["RM+RM"] == pytest.approx(0.5 + 1 + 0.5 + 0.25 + 0.8125)
    assert len(result.plot().patches) == 50


def test_both_seatings_count_in_an_asymmetric_game():
    learners = {name: LEARNERS[name] for name in ("RM", "SAP")}
    one_way, other_way = (
        compare_pairings(dict(x), ["follow_the_leader"], conditions=1).lower[1]
        for x in (learners.items(), reversed(learners.items()))
    )
    assert one_way == pytest.approx(other_way)
