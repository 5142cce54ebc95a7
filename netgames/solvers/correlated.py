"""Correlated and coarse correlated equilibria, by linear programming."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import linprog

from netgames.core.arrays import Floats
from netgames.errors import LimitError, unknown_name
from netgames.games import GameLike, load_game
from netgames.solvers.payoffs import (
    TOLERANCE,
    SolverError,
    checked_distribution,
    checked_table,
    losses,
    own_rows,
    unit_losses,
)

type Objective = Literal["utilitarian", "egalitarian", "republican"]

MAX_COEFFICIENTS = 2**21
"""The size of the linear program: joint actions × the actions of all players together."""

_QUICK_CELLS = 400  # joint actions whose program ends too soon to need interrupting


def correlated_equilibrium(
    game: GameLike, objective: Objective | ArrayLike = "utilitarian", *, coarse: bool = False
) -> Floats:
    """The best distribution over joint actions whose advice no player gains by ignoring.

    The objective is the sum of the players' expected payoffs ("utilitarian"), the least of them
    ("egalitarian"), the greatest ("republican"), or the mean of any table over joint actions, such
    as one player's payoffs. With `coarse`, a player must decide before it hears its advice.
    """
    game = load_game(game)
    size = game.payoffs[0].size * sum(game.action_counts)
    if size > MAX_COEFFICIENTS:
        raise LimitError(
            f"The linear program for correlated equilibria would have {size:,} coefficients; "
            f"the limit is {MAX_COEFFICIENTS:,}."
        )
    payoffs = game.payoffs.reshape(game.players, -1)
    if not isinstance(objective, str):
        goals = [checked_table(objective, game.action_counts, "The objective").reshape(1, -1)]
    elif objective == "utilitarian":
        goals = [payoffs.sum(axis=0, keepdims=True)]
    elif objective == "egalitarian":
        goals = [payoffs]
    elif objective == "republican":
        goals = list(payoffs[:, None])
    else:
        raise unknown_name("objective", objective, get_args(Objective.__value__))

    unit = unit_losses(game.payoffs)
    gains = sparse.vstack([_deviation_gains(unit[p], p, coarse) for p in range(game.players)])
    solutions = [(goal, _maximise_least(goal, gains)) for goal in goals]
    _, best = max(solutions, key=lambda solved: (solved[0] @ solved[1]).min())
    distribution = best.reshape(game.action_counts)
    if not _regrets(unit, distribution, coarse).max() <= TOLERANCE:
        raise SolverError("The linear program's answer does not pass the regret check.")
    return distribution


def correlated_regret(game: GameLike, distribution: ArrayLike, *, coarse: bool = False) -> Floats:
    """The most that each player could gain by a rule for disobeying its advice.

    With `coarse`, the most by playing one action whatever the advice.
    """
    game = load_game(game)
    joint = checked_distribution(distribution, game.action_counts, "The distribution")
    return _regrets(losses(game.payoffs), joint, coarse)


def _regrets(shortfall: Floats, joint: Floats, coarse: bool) -> Floats:
    regrets = []
    for player, loss in enumerate(shortfall):
        swapped = own_rows(joint, player) @ own_rows(loss, player).T  # [advised, played]
        least = swapped.sum(axis=0).min() if coarse else swapped.min(axis=1).sum()
        regrets.append(max(swapped.trace() - least, 0.0))
    return np.array(regrets)


def _deviation_gains(loss: Floats, player: int, coarse: bool) -> sparse.coo_array:
    """A row for each way to disobey, holding what it gains at each joint action."""
    rows = own_rows(loss, player)
    cells = own_rows(np.arange(loss.size).reshape(loss.shape), player)
    advised, played = np.nonzero(~np.eye(len(rows), dtype=bool))
    deviation = played if coarse else np.arange(len(played))
    gains = rows[advised] - rows[played]
    # Rows of like size, so that the solver's one tolerance means the same in each.
    scale = np.zeros(len(rows) if coarse else len(played))
    np.maximum.at(scale, deviation, np.abs(gains).max(axis=1))
    gains /= np.where(scale > 0, scale, 1)[deviation, None]
    places = deviation.repeat(rows.shape[1]), cells[advised].ravel()
    return sparse.coo_array((gains.ravel(), places), shape=(len(scale), loss.size))


def _maximise_least(goals: Floats, gains: sparse.coo_array) -> Floats:
    """The distribution with no gain above zero under which the least goal's mean is greatest."""
    cells = goals.shape[1]
    goals = (goals - goals.min()) / (np.ptp(goals) or 1)
    level = np.append(np.zeros(cells), 1.0)  # the last variable, which no goal may fall below
    shortfalls = sparse.coo_array(np.column_stack((-goals, np.ones(len(goals)))))
    padded = sparse.hstack([gains, sparse.coo_array((gains.shape[0], 1), dtype=np.float64)])
    constraints = sparse.vstack([padded, shortfalls])
    solve: Callable[..., Any] = linprog if cells <= _QUICK_CELLS else _linprog_in_a_thread
    # HiGHS drops tiny coefficients, which can leave no exact solution; then allow as tiny a gain.
    for allowance in (0, TOLERANCE / 10):
        result = solve(
            -level,
            A_ub=constraints,
            b_ub=np.full(constraints.shape[0], allowance),
            A_eq=[1 - level],
            b_eq=[1],
            options={
                "presolve": not allowance,
                "primal_feasibility_tolerance": 1e-10,
                "dual_feasibility_tolerance": 1e-10,
            },
        )
        if result.success:
            break
    else:
        raise SolverError(f"The linear program for correlated equilibria failed: {result.message}")
    weights = np.where(result.x[:-1] > 0, result.x[:-1], 0.0)
    return weights / float(weights.sum())


def _linprog_in_a_thread(*arguments: Any, **named: Any) -> Any:
    """SciPy cannot interrupt HiGHS, so it runs in a thread that Ctrl-C leaves behind."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(linprog(*arguments, **named))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    return outcome.result()
