"""Every game that the five papers name. docs/games.md gives each one's source."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from netgames.games.game import Game


def _bimatrix(title: str, actions: Sequence[str], row: ArrayLike, column: ArrayLike) -> Game:
    return Game(np.array([row, column]), title=title, action_names=[actions, actions])


def _symmetric(title: str, actions: Sequence[str], row: ArrayLike) -> Game:
    return _bimatrix(title, actions, row, np.transpose(row))


def _matching_pennies() -> Game:
    row = np.array([[-1, 1], [1, -1]])
    return _bimatrix("Matching pennies", ("heads", "tails"), row, -row)


def rock_paper_scissors(row_tie: float = 0.0, column_tie: float = 0.0) -> Game:
    """Rock-paper-scissors, with what each player earns from a tie."""
    wins, ties = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]), np.eye(3)
    return _bimatrix(
        "Perturbed rock-paper-scissors" if row_tie or column_tie else "Rock-paper-scissors",
        ("rock", "paper", "scissors"),
        wins + row_tie * ties,
        wins.T + column_tie * ties,
    )


def _follow_the_leader() -> Game:
    # The follower commits to an answer to a large leader and an answer to a small one.
    shared = [[2, 2, -1, -1], [-1, 1, -1, 1]]
    return Game(
        [shared, shared],
        title="Follow the leader",
        player_names=("leader", "follower"),
        action_names=(("large", "small"), ("LL", "LS", "SL", "SS")),
    )


def _jordan() -> Game:
    actions = np.indices((2, 2, 2))
    return Game(
        actions != np.roll(actions, -1, axis=0),
        title="Jordan's anti-coordination game",
        action_names=[("heads", "tails")] * 3,
    )


def _merry_go_round() -> Game:
    own, other = np.indices((9, 9))
    by_offset = np.array([6, 4, 4, 4, 5, 5, 0, 0, 0])
    return _symmetric("Merry-go-round", "123456789", by_offset[(other - own) % 9])


def _doctrines() -> Game:
    row = np.array(
        [
            [24, 6, 0, 0, 18, 18, 5, 0],
            [6, 24, 0, 0, 18, 18, 4, 0],
            [18, 18, 24, 6, 0, 0, 3, 0],
            [18, 18, 6, 24, 0, 0, 2, 0],
            [0, 0, 18, 18, 24, 6, 1, 0],
            [0, 0, 18, 18, 6, 24, 0, 0],
            [0, 0, 0, 0, 0, 0, 24, -25],
            [0, 0, 0, 0, 0, 0, -25, 24],
        ]
    )
    column = row.T.copy()
    column[6, :6] = 4, 5, 2, 3, 0, 1
    doctrines = [letter + prime for letter in "ABCD" for prime in ("'", "''")]
    return _bimatrix("Doctrines", doctrines, row, column)


_DILEMMA = ("cooperate", "defect")

CATALOGUE: dict[str, Callable[[], Game]] = {
    # Chang
    "prisoners_dilemma": partial(_symmetric, "Prisoner's dilemma", _DILEMMA, [[1, -2], [2, -1]]),
    "chicken": partial(_symmetric, "Chicken", ("swerve", "drive"), [[1, -2], [2, -5]]),
    "matching_pennies": _matching_pennies,
    "rock_paper_scissors": rock_paper_scissors,
    # Smyrnakis et al.
    "prisoners_dilemma_years": partial(
        _symmetric, "Prisoner's dilemma, in years", ("deny", "confess"), [[-1, -10], [0, -8]]
    ),
    "hawk_dove": partial(_symmetric, "Hawk-dove", ("hawk", "dove"), [[-1, 2], [0, 1]]),
    "ranked_coordination": partial(
        _symmetric, "Ranked coordination", ("large", "small"), [[2, -1], [-1, 1]]
    ),
    "pure_coordination": partial(_symmetric, "Pure coordination", "AB", [[1, 0], [0, 1]]),
    "follow_the_leader": _follow_the_leader,
    # Shamma
    "typewriter": partial(_symmetric, "Typewriter", "AB", [[4, 0], [0, 3]]),
    "stag_hunt": partial(_symmetric, "Stag hunt", ("stag", "hare"), [[1.5, 0.0], [1.0, 1.0]]),
    "shapley": partial(_symmetric, "Shapley's game", "ABC", [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    "jordan": _jordan,
    "merry_go_round": _merry_go_round,
    "doctrines": _doctrines,
    "perturbed_rock_paper_scissors": partial(rock_paper_scissors, 0.5, -0.5),
}
