"""Strategies that do not learn."""

from typing import Annotated, Self

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from netgames.agents.responses import Mixed, starting_strategy
from netgames.core.arrays import Floats
from netgames.core.information import Information
from netgames.core.learner import Interval, Learner, Rule
from netgames.core.seat import Seat


class Uniform(Learner):
    """Play uniformly at random."""

    action_kinds = ("discrete", "continuous")

    def bind(self, seat: Seat) -> Rule:
        if isinstance(space := seat.action_space, Box):
            return Rule(Interval(_constant(seat, space.low), _constant(seat, space.high)))
        return Rule(_constant(seat, np.full(seat.actions, 1 / seat.actions)))


class Fixed(Learner):
    """Always play one action, or one mixed strategy."""

    action_kinds = ("discrete", "continuous")

    action: Annotated[int, Field(ge=0)] | tuple[float, ...] | None = None
    """An index, or a point if actions are continuous. With no `strategy`, the default is 0."""

    strategy: Mixed | None = None
    """A probability for each action."""

    @model_validator(mode="after")
    def _is_one_distribution(self) -> Self:
        if self.strategy is not None and self.action is not None:
            raise ValueError("give an action or a strategy, not both.")
        return self

    def bind(self, seat: Seat) -> Rule:
        space, action = seat.action_space, self.action
        if self.strategy is not None:
            return Rule(_constant(seat, starting_strategy(seat, self.strategy)))
        if isinstance(space, Box):
            point = np.array(np.zeros(space.shape) if action is None else action, np.float32)
            if space.contains(point):
                return Rule(Interval(_constant(seat, point), _constant(seat, point)))
        elif not isinstance(action, tuple) and (action or 0) < seat.actions:
            return Rule(_constant(seat, np.arange(seat.actions) == (action or 0)))
        raise seat.refuse(f"its action {action} is not in {space}")


class DominantStrategy(Learner):
    """Play the action that is best whatever the others do: the informed bidder of Wu et al.

    It mixes evenly between several such actions, and refuses a game in which it has none.
    """

    needs = Information.OWN_PAYOFF_FUNCTION

    def bind(self, seat: Seat) -> Rule:
        if seat.game_changes:
            raise seat.refuse("the game changes from round to round")
        table, strategy = seat.payoff_table, seat.scratch(seat.actions)

        def find_dominant() -> None:
            is_dominant = (table >= table.max(axis=0) - seat.tolerance).all(axis=1)
            if not is_dominant.any(axis=0).all():
                raise seat.refuse("it has no dominant action")
            strategy[:] = is_dominant / is_dominant.sum(axis=0)

        return Rule(strategy, prepare=[find_dominant])


def _constant(seat: Seat, column: ArrayLike) -> Floats:
    return seat.state(*np.shape(column), initial=column)
