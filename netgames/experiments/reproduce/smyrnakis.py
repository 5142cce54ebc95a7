"""Smyrnakis et al.: which pairing of four learners best finds good equilibria."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from netgames.engine.lineup import LearnerLike
from netgames.experiments.pairings import LEARNERS, PAPERS_WINNER, Pairings, compare_pairings
from netgames.experiments.reproduce.claims import Bound, Claim, Exhibit, Findings, Measure

TITLE = "Smyrnakis et al., Behaviour Analysis of Mixed Game-Theoretic Learning Algorithms"


def figure_1(quick: bool) -> Findings:
    repeats = _repeat(LEARNERS, quick)
    yield Exhibit("figure_1", _plot(repeats))
    yield _winner_claim("GFP with RM performs best of all pairings.", repeats)

    def gain(repeat: Pairings, first: str, second: str) -> float:
        total = dict(repeat.ranking)
        return total[first, second] - max(total[first, first], total[second, second])

    # The first repeat chooses the pairing and the others test it, so the choice is no bias.
    mixed = [pairing for pairing in repeats[0].pairings if len(set(pairing)) == 2]
    first, second = max(mixed, key=lambda pairing: gain(repeats[0], *pairing))
    yield Claim(
        "Section 4",
        "Two different learners can do better together than either does with its own kind.",
        Bound(
            f"Lead of {first}+{second} over the better of those",
            Measure.mean([gain(repeat, first, second) for repeat in repeats[1:]]),
            ".3f",
            above=0,
        ),
    )
    yield Claim(
        "Figure 1",
        "The heights of the bars.",
        "The text gives neither them nor the games' payoffs.",
    )


def figure_1_with_inertia(quick: bool) -> Findings:
    """The paper gives RM one sentence, which also fits the form of Hart and Mas-Colell."""
    repeats = _repeat({**LEARNERS, "RM": "one_step_regret_matching:inertia=0.5"}, quick)
    yield Exhibit("figure_1_with_inertia", _plot(repeats))
    yield _winner_claim("The same, if its RM is the form with inertia.", repeats)


def _repeat(learners: Mapping[str, LearnerLike], quick: bool) -> list[Pairings]:
    """The whole experiment, several times. Only the initial beliefs are random."""
    count, conditions = (3, 5) if quick else (10, 100)
    return [compare_pairings(learners, conditions=conditions, seed=seed) for seed in range(count)]


def _winner_claim(statement: str, repeats: list[Pairings]) -> Claim:
    totals = [dict(repeat.ranking) for repeat in repeats]
    leads = {
        "+".join(pairing): Measure.mean([x[PAPERS_WINNER] - x[pairing] for x in totals])
        for pairing in repeats[0].pairings
        if pairing != PAPERS_WINNER
    }
    # States that were left unexplored could add this much to any score.
    slack = max((repeat.upper - repeat.lower).sum(axis=1).max() for repeat in repeats)
    rivals = {
        name: Measure(lead.value, lead.low - slack, lead.high + slack)
        for name, lead in sorted(leads.items(), key=lambda entry: entry[1])[:3]
    }
    return Claim(
        "Figure 1",
        statement,
        Bound("Its lead, out of 5, over the three best others", rivals, ".3f", above=0),
        Bound("Its score", Measure.mean([x[PAPERS_WINNER] for x in totals]), ".3f"),
    )


def _plot(repeats: list[Pairings]) -> Figure:
    figure = Figure(figsize=(7.6, 3.8))
    scores = np.mean([repeat.lower for repeat in repeats], axis=0)
    axes = replace(repeats[0], lower=scores).plot(figure.add_subplot())
    for place, total in enumerate(scores.sum(axis=1)):
        axes.text(place, total + 0.03, f"{total:.2f}", ha="center", va="bottom", fontsize="small")
    return figure


PARTS = (figure_1, figure_1_with_inertia)
