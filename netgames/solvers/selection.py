"""Comparing equilibria: with each other, and with the best that the players could do."""

import math
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from netgames.core.arrays import Floats
from netgames.errors import InputError, LimitError, unknown_name
from netgames.games import Game, GameLike, load_game
from netgames.solvers.correlated import correlated_equilibrium
from netgames.solvers.equilibria import nash, pure_nash
from netgames.solvers.payoffs import (
    TOLERANCE,
    JointAction,
    check_two_players,
    checked_table,
    losses,
    mean_payoff,
)

type Concept = Literal["nash", "pure", "correlated", "coarse"]


def payoff_dominant(game: GameLike) -> JointAction | None:
    """The pure equilibrium that each other one pays nobody more than, and somebody less."""
    game = load_game(game)
    equilibria = pure_nash(game)
    if not equilibria:
        return None
    payoffs = game.payoffs[:, *np.transpose(equilibria)]
    (best,) = np.nonzero((payoffs == payoffs.max(axis=1, keepdims=True)).all(axis=0))
    return equilibria[best[0]] if len(best) == 1 else None


def risk_dominant(game: GameLike) -> JointAction | None:
    """The strict equilibrium of a two-player game that risk-dominates each other one.

    Of two, that one does which has the larger product of the players' losses from switching alone
    to the other (Harsanyi and Selten).
    """
    game = load_game(game)
    check_two_players(game, "Risk dominance")
    row_loss, column_loss = losses(game.payoffs)
    row_best, column_best = row_loss == 0, column_loss == 0
    only_replies = (row_best.sum(axis=0) == 1) & (column_best.sum(axis=1, keepdims=True) == 1)
    rows, columns = np.nonzero(row_best & column_best & only_replies)
    crossed = np.ix_(rows, columns)
    products = row_loss[crossed].T * column_loss[crossed]  # [equilibrium left, equilibrium tried]
    wins = (products > (1 + TOLERANCE) * products.T).sum(axis=1)
    winners = np.flatnonzero(wins == len(rows) - 1)
    return (int(rows[winners[0]]), int(columns[winners[0]])) if len(winners) else None


def price_of_anarchy(
    game: GameLike, welfare: ArrayLike | None = None, *, over: Concept = "nash"
) -> float:
    """The best welfare of any joint action, over that of the worst equilibrium.

    `welfare` is a table over joint actions, by default the sum of payoffs. If it is never positive
    it is a cost, and the ratio is turned over, so the price is always at least 1.
    """
    game = load_game(game)
    if welfare is None:
        welfare = game.payoffs.sum(axis=0)
    table = checked_table(welfare, game.action_counts, "The welfare")
    return _welfare_ratio(table, _worst_welfare(game, table, over))


def _welfare_ratio(table: Floats, worst: float) -> float:
    best, noise = float(table.max()), 1e-12 * float(np.abs(table).max())
    if best - worst <= noise:
        return 1.0
    if best > noise and worst < -noise:
        raise InputError(
            f"The best welfare, {best:g}, and the worst equilibrium's, {worst:g}, differ in sign, "
            "so their ratio means nothing."
        )
    smaller, larger = sorted((abs(best), abs(worst)))
    return larger / smaller if smaller > noise else math.inf


def _worst_welfare(game: Game, table: Floats, over: Concept) -> float:
    if over == "nash":
        equilibria = nash(game)
        if not equilibria.complete:
            raise LimitError(
                "This game's Nash equilibria cannot all be listed. Pass over='pure' for a lower "
                "bound on the price of anarchy, or over='correlated' for an upper bound."
            )
        # Welfare is linear in each strategy, so it is least at an extreme equilibrium.
        return min(mean_payoff(table, profile) for profile in equilibria)
    if over == "pure":
        if not (pure := pure_nash(game)):
            raise InputError("The game has no pure equilibrium to take a price of anarchy over.")
        return min(float(table[actions]) for actions in pure)
    if over in ("correlated", "coarse"):
        return float(np.vdot(table, correlated_equilibrium(game, -table, coarse=over == "coarse")))
    raise unknown_name("equilibrium concept", over, get_args(Concept.__value__))
