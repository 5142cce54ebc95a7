"""For learners that know everyone's payoffs, and solve the game before they play it."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import numpy as np

from netgames.core.arrays import Floats
from netgames.core.information import Information
from netgames.core.program import Step
from netgames.core.seat import Seat

WHOLE_GAME = Information.OWN_PAYOFF_FUNCTION | Information.OTHERS_PAYOFF_FUNCTIONS


def require_two_players(seat: Seat) -> None:
    if seat.players != 2:
        raise seat.refuse(f"it plays two-player games, and this one has {seat.players}")


def solve_beforehand(seat: Seat, solve: Callable[[Floats], Floats], answers: Floats) -> Step:
    """The step that sets `answers[..., lane]` by `solve`, once for each distinct game.

    `solve` gets a payoff table in which the learner is the first player.
    """
    if seat.game_changes:
        raise seat.refuse("the game changes from round to round")
    own, others = seat.payoff_table, seat.others_payoff_tables
    solved = cached(solve, (seat.players, seat.actions, *seat.others_counts))

    def solve_all() -> None:
        tables = np.concatenate((own[np.newaxis], others)).reshape(-1, seat.lanes)
        changes = np.flatnonzero((tables[:, 1:] != tables[:, :-1]).any(axis=0)) + 1
        for start, stop in pairwise([0, *changes, seat.lanes]):
            answers[..., start:stop] = solved(tables[:, start].tobytes())[..., np.newaxis]

    return solve_all


def cached(solve: Callable[[Floats], Floats], shape: tuple[int, ...]) -> Callable[[bytes], Floats]:
    """`solve` for the bytes of a table, remembering its last few answers."""
    return lru_cache(8)(lambda table: solve(np.frombuffer(table).reshape(shape)))


def equilibrium_strategy(seat: Seat) -> tuple[Floats, Step]:
    """The learner's part in a Nash equilibrium, pure if there is one, and the step to find it."""
    from netgames.solvers import one_nash  # SciPy is slow to import, and few learners need it

    strategy = seat.scratch(seat.actions)
    return strategy, solve_beforehand(seat, lambda game: one_nash(game)[0], strategy)
