"""The experiment of Smyrnakis et al.: which pairing of learners best finds good equilibria."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import TYPE_CHECKING

import numpy as np

from netgames.analysis import verify
from netgames.core.arrays import Floats
from netgames.core.checks import checked_count
from netgames.engine.lineup import LearnerLike, as_learner
from netgames.errors import InputError
from netgames.games import Game, GameLike, load_game
from netgames.games.text import printable
from netgames.solvers import pure_nash
from netgames.solvers.payoffs import JointAction, check_two_players

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

GAMES = (
    "pure_coordination",
    "prisoners_dilemma_years",
    "hawk_dove",
    "ranked_coordination",
    "follow_the_leader",
)

# The temperature is the default of the authors' model checker. It leaves no noise but in ties.
LEARNERS: Mapping[str, LearnerLike] = {
    "FP": "fictitious_play:first_temperature=1e-5",
    "GFP": "geometric_fictitious_play:first_temperature=1e-5",
    "RM": "one_step_regret_matching",
    "SAP": "spatial_adaptive_play:temperature=1e-5",
}
PAPERS_WINNER = ("GFP", "RM")

_TIED = 1e-9


@dataclass(frozen=True)
class Pairings:
    """Bounds on the long-run probability of the best equilibria, as (pairings, games)."""

    pairings: list[tuple[str, str]]
    games: list[Game]
    lower: Floats
    upper: Floats
    approximations: tuple[str, ...]

    @property
    def ranking(self) -> list[tuple[tuple[str, str], float]]:
        """Each pairing with its total over the games, the best first."""
        totals = zip(self.pairings, self.lower.sum(axis=1).tolist(), strict=True)
        return sorted(totals, key=lambda entry: -round(entry[1], 9))

    def comes_first(self, pairing: tuple[str, str] = PAPERS_WINNER) -> bool:
        """Whether, within the bounds, no pairing does better than this one."""
        if pairing not in self.pairings:
            raise InputError(f"{pairing!r} is not among the pairings {self.pairings}.")
        best = self.lower.sum(axis=1).max()
        return bool(self.upper[self.pairings.index(pairing)].sum() >= best - _TIED)

    def to_frame(self) -> "DataFrame":
        import pandas as pd

        cells = list(product(self.pairings, self.games))
        return pd.DataFrame(
            {
                "pairing": ["+".join(pairing) for pairing, _ in cells],
                "game": [game.title for _, game in cells],
                "lower": self.lower.ravel(),
                "upper": self.upper.ravel(),
            }
        )

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """The paper's Figure 1: a bar for each pairing, with a section for each game."""
        from matplotlib.figure import Figure

        if axes is None:
            axes = Figure(figsize=(7.6, 3.8), layout="constrained").add_subplot()
        places, floors = range(len(self.pairings)), self.lower.cumsum(axis=1) - self.lower
        for game, heights, floor in zip(self.games, self.lower.T, floors.T, strict=True):
            axes.bar(places, heights, bottom=floor, label=printable(game.title) or "Game")
        axes.set_xticks(
            places, [printable(x) + "\n" + printable(y) for x, y in self.pairings], parse_math=False
        )
        axes.set(ylim=(0, len(self.games)), ylabel="Probability of a best equilibrium, summed")
        legend = axes.legend(
            loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, reverse=True
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
        return axes


def compare_pairings(
    learners: Mapping[str, LearnerLike] = LEARNERS,
    games: Sequence[GameLike] = GAMES,
    *,
    conditions: int = 100,
    seed: int = 0,
    progress: Callable[[float], object] | None = None,
) -> Pairings:
    """Verify every pairing in every two-player game, from the same random initial beliefs.

    In a game that is not symmetric, a pairing's score is the mean of its two seatings.
    """
    budget = 2000 * max(checked_count("conditions", conditions), 100)
    named = {name: as_learner(learner) for name, learner in learners.items()}
    loaded, pairings = list(map(load_game, games)), list(combinations_with_replacement(named, 2))
    if not (named and loaded):
        raise InputError("The experiment needs at least one learner and one game.")
    for game in loaded:
        check_two_players(game, "A pairing")
    bounds = np.zeros((2, len(pairings), len(loaded)))
    approximations: list[str] = []
    for column, game in enumerate(loaded):
        targets = best_equilibria(game)
        is_symmetric = np.array_equal(game.payoffs[0], game.payoffs[1].T)
        for row, pairing in enumerate(pairings):
            seatings = dict.fromkeys([pairing, pairing if is_symmetric else pairing[::-1]])
            for seating in seatings:
                lineup = [named[name] for name in seating]
                chain = verify(
                    game, lineup, random_beliefs=conditions, seed=seed, max_states=budget
                )
                score = sum(chain.long_run.lower[joint] for joint in targets)
                bounds[:, row, column] += np.minimum([score, score + chain.unexplored], 1) / len(
                    seatings
                )
                approximations += chain.approximations
            if progress is not None:
                progress((column * len(pairings) + row + 1) / bounds[0].size)
    return Pairings(pairings, loaded, bounds[0], bounds[1], tuple(dict.fromkeys(approximations)))


def best_equilibria(game: Game) -> list[JointAction]:
    """The pure equilibria that no other pure equilibrium Pareto-dominates."""
    payoffs = {joint: np.moveaxis(game.payoffs, 0, -1)[joint] for joint in pure_nash(game)}
    return [
        joint
        for joint, own in payoffs.items()
        if not any((other >= own).all() and (other > own).any() for other in payoffs.values())
    ]
