import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import netgames as ng
from netgames.cli import main
from netgames.experiments.reproduce import PAPERS, Claim, Verdict, reproduce, rose
from netgames.experiments.reproduce.claims import Bound, Equal, Measure
from netgames.experiments.table import escape_markdown

HOLDS, FAILS, OPEN = Verdict
PAGES = Path(__file__).parents[2] / "docs" / "papers"


def verdict(*evidence):
    return Claim("here", "It is so.", *evidence).verdict


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1.2, 1.8, HOLDS),
        (0.9, 1.8, OPEN),
        (1.2, 2.1, OPEN),
        (0.0, 3.0, OPEN),
        (0.2, 0.8, FAILS),
        (2.2, 2.8, FAILS),
        (1.0, 1.0, FAILS),
        (math.nan, math.nan, OPEN),
    ],
)
def test_a_verdict_follows_the_whole_interval(low, high, expected):
    assert verdict(Bound("x", Measure((low + high) / 2, low, high), above=1, below=2)) == expected


def test_checks_combine():
    good, bad = Equal("x", 1, 1), Equal("x", 1, 2)
    unsure, remark = Bound("x", Measure(0, -1, 1), above=0), Bound("x", 3.0)
    assert verdict(good, remark, "A note.") == HOLDS
    assert verdict(good, unsure) == OPEN
    assert verdict(good, unsure, bad) == FAILS
    assert verdict(remark) == verdict("A note.") == OPEN
    assert verdict(Bound("x", {"a": 1.0, "b": -1.0}, above=0)) == FAILS


def test_the_text_states_the_criterion_and_why_a_claim_is_open():
    claim = Claim("", "", Bound("Loss", {"FP": Measure(0.04, -0.01, 0.09)}, ".0%", below=0.05))
    expected = "Loss (must be < 5%): FP 4% [−1%, 9%]. The samples do not decide it."
    assert claim.measurement == expected


@given(st.lists(st.integers(-100, 100), min_size=2, max_size=30, unique=True))
def test_means_have_students_interval(samples):
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    assert Measure.mean(samples) == pytest.approx((np.mean(samples), *expected))


@given(st.lists(st.booleans(), min_size=1, max_size=50))
def test_shares_have_the_exact_binomial_interval(flags):
    expected = stats.binomtest(sum(flags), len(flags)).proportion_ci()
    assert Measure.share(flags) == pytest.approx((np.mean(flags), *expected))


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    out = tmp_path_factory.mktemp("papers")
    return {paper: reproduce(paper, quick=True, out=out) for paper in PAPERS}


# Each follows from a theorem or from arithmetic on the paper's numbers, whatever the sample size.
@pytest.mark.parametrize(
    ("paper", "words", "expected"),
    [
        ("rose", "BRD can bounce", HOLDS),
        ("rose", "at the next iteration differ", FAILS),
        ("rose", "Sequential BRD", HOLDS),
        ("rose", "RM reaches a CCE", HOLDS),
        ("rose", "On one draw", OPEN),
        ("wu", "there is one equilibrium", HOLDS),
        ("wu", "price of anarchy is below 2", HOLDS),
        ("wu", "The bound is tight", HOLDS),
        ("wu", "optimum is LL", HOLDS),
        ("wu", "optimum is LH", FAILS),
        ("wu", "657 and 39,814", HOLDS),
        ("smyrnakis", "heights of the bars", OPEN),
        ("chang", "are feasible", FAILS),
        ("chang", "one of two forms", HOLDS),
        ("chang", "The cell of each", HOLDS),
        ("shamma", "chaotic", HOLDS),
        ("shamma", "risk-dominant convention", HOLDS),
        ("shamma", "the gains that the eigenvalues give", HOLDS),
        ("shamma", "and not payoff dominant", HOLDS),
        ("shamma", "and payoff dominant is foresight dominant", FAILS),
        ("shamma", "wheels are foresight dominant", HOLDS),
        ("shamma", "fewest assemblies", HOLDS),
        ("shamma", "one optimal language", HOLDS),
        ("shamma", "ends in consensus", FAILS),
    ],
)
def test_known_verdicts(found, paper, words, expected):
    (claim,) = (claim for claim in found[paper].claims if words in claim.statement)
    assert claim.verdict == expected, claim.measurement


@pytest.mark.parametrize("paper", PAPERS)
def test_every_figure_and_claim_is_written_and_documented(found, paper):
    folder, page = found[paper].folder, (PAGES / f"{paper}.md").read_text()
    pictures = list(folder.glob("*.png"))
    assert pictures
    for picture in pictures:
        assert picture.read_bytes().startswith(b"\x89PNG")
        assert picture.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert picture.stem in page
    for claim in found[paper].claims:
        assert escape_markdown(claim.statement) in (folder / "claims.md").read_text()
        assert escape_markdown(claim.statement) in page


def test_the_command_prints_verdicts_and_repeats_exactly(found, tmp_path, capsys):
    assert main(["reproduce", "smyrnakis", "--quick", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "cannot be compared" in printed
    assert str(tmp_path / "smyrnakis") in printed
    for file in found["smyrnakis"].folder.iterdir():
        assert (tmp_path / "smyrnakis" / file.name).read_bytes() == file.read_bytes()


def test_bad_input_is_refused_before_any_work(tmp_path, capsys):
    with pytest.raises(ng.InputError, match="Did you mean 'shamma'"):
        reproduce("shama", out=tmp_path)
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    assert main(["reproduce", "wu", "--out", str(tmp_path / "file")]) == 1
    assert str(tmp_path / "file") in capsys.readouterr().err


def test_the_convergence_check_can_fail():
    rng = np.random.default_rng(0)
    games = [rose.random_game(ng.games.GameClass.ZERO_SUM, rng) for _ in range(5)]
    assert all(np.ptp(game.payoffs.sum(axis=0)) < 1e-12 for game in games)
    assert rose._largest_gap("uniform", "average_nash_gap", games) > rose.CLOSE
