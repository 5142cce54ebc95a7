"""A finite game in normal form."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netgames.core.arrays import Floats
from netgames.core.limits import MAX_PAYOFF, MAX_TABLE_PLAYERS, count_joint_actions
from netgames.errors import InputError, LimitError


class Game:
    """A payoff table with labels.

    `payoffs[i, a_1, ..., a_K]` is what player i earns when the players take actions a_1 to a_K.
    The table is copied and read-only.
    """

    def __init__(
        self,
        payoffs: ArrayLike,
        *,
        title: str = "",
        player_names: Sequence[str] | None = None,
        action_names: Sequence[Sequence[str]] | None = None,
    ) -> None:
        self.payoffs = _checked_table(payoffs)
        self.title = title
        self.player_names = _labels(player_names, self.players, "player", "player_names")
        if action_names is not None and len(action_names) != self.players:
            raise InputError(
                f"action_names needs a list for each of {self.players} players, "
                f"but has {len(action_names)}."
            )
        self.action_names = tuple(
            _labels(
                None if action_names is None else action_names[player],
                count,
                "action",
                f"action_names[{player}]",
            )
            for player, count in enumerate(self.action_counts)
        )

    @property
    def players(self) -> int:
        return len(self.payoffs)

    @property
    def action_counts(self) -> tuple[int, ...]:
        return self.payoffs.shape[1:]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Game)
            and self._labelling() == other._labelling()
            and np.array_equal(self.payoffs, other.payoffs)
        )

    def __hash__(self) -> int:
        return hash(self._labelling())

    def __repr__(self) -> str:
        return f"Game({self.title!r}, {'×'.join(map(str, self.action_counts))})"

    def __str__(self) -> str:
        return self.title or f"<{'×'.join(map(str, self.action_counts))} game>"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.payoffs.flags.writeable = False  # copying and pickling drop the flag

    def _labelling(self) -> tuple[object, ...]:
        return self.title, self.player_names, self.action_names


def check_size(action_counts: Sequence[int]) -> int:
    """The number of joint actions, or a `LimitError` if a table cannot hold the game."""
    if (players := len(action_counts)) > MAX_TABLE_PLAYERS:
        raise LimitError(f"The game has {players} players; the limit is {MAX_TABLE_PLAYERS}.")
    return count_joint_actions(action_counts, "The game")


def _checked_table(payoffs: ArrayLike) -> Floats:
    try:
        given = np.asarray(payoffs)
    except ValueError as error:
        raise InputError(f"Payoffs must form a rectangular array: {error}") from None
    if given.ndim < 2 or len(given) != given.ndim - 1 or given.size == 0:
        raise InputError(
            "Payoffs must have shape (players, n_1, ..., n_K), with one axis of actions for each "
            f"player, such as (2, 3, 3); got {given.shape}."
        )
    check_size(given.shape[1:])
    try:
        if given.dtype.kind == "c":
            raise TypeError("they are complex")
        table = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Payoffs must be real numbers: {error}") from None
    invalid = ~(np.abs(table) <= MAX_PAYOFF)
    if invalid.any():
        player, *actions = map(int, np.unravel_index(invalid.argmax(), table.shape))
        raise InputError(
            f"The payoff of player {player} at actions {tuple(actions)} is "
            f"{table[player, *actions]}; payoffs must be finite and within ±{MAX_PAYOFF:g}."
        )
    table.flags.writeable = False
    return table


def _labels(given: Iterable[str] | None, count: int, stem: str, argument: str) -> tuple[str, ...]:
    if given is None:
        return tuple(f"{stem}_{index}" for index in range(count))
    labels = tuple(map(str, given))
    if len(labels) != count:
        raise InputError(f"{argument} needs {count} labels, but has {len(labels)}.")
    return labels
