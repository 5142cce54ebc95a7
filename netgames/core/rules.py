"""An environment's rules: its parameters, its seats and what it can tell them."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from gymnasium.spaces import Box, Discrete

from netgames.core.information import Information
from netgames.core.spec import Spec
from netgames.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from netgames.core.world import World


class Role(NamedTuple):
    """Neighbouring seats that are alike in all that a learner is told beforehand."""

    name: str
    seats: range
    action_space: Discrete[Any] | Box
    observation_space: Box
    reward_range: tuple[float, float]
    """Nominal: it does not depend on a run's random draws, and a reward may fall outside it."""
    is_masked: bool = False
    """Whether the world has an `action_mask` for it. A masked action must be harmless to play."""
    resolution: float = math.inf
    """The least real difference between two payoffs that a seat chooses between, if known."""


def stretches(values: Iterable[Any]) -> Iterable[tuple[Any, range]]:
    """Each value with the range of neighbouring positions that hold it."""
    start = 0
    for value, repeats in groupby(values):
        stop = start + len(list(repeats))
        yield value, range(start, stop)
        start = stop


class Rules(Spec):
    """Subclass this, and `World`, to add an environment."""

    reports: ClassVar[tuple[str, ...]] = ()
    """Names of figures about the whole system, which reach infos and results but not learners."""

    headline: ClassVar[str] = "welfare"
    """What a benchmark ranks by: the sum of rewards, or a report of which more is better."""

    reward_unit: ClassVar[str] = ""
    """For the axes of figures."""

    @property
    @abstractmethod
    def roles(self) -> Sequence[Role]:
        """The roles in seat order. Together they cover every seat."""

    @property
    @abstractmethod
    def state_space(self) -> Box: ...

    @property
    def offers(self) -> Information:
        return Information.OWN_PAYOFF | Information.OBSERVATIONS

    @property
    def headline_bound(self) -> float:
        """The most that the `headline` can be, if it is a report."""
        return 1.0

    @abstractmethod
    def world(self, runs: int) -> "World":
        """The arrays and steps that simulate `runs` independent runs."""

    def text(self, world: Any) -> str:
        """The first run of `world`, for the "ansi" render mode."""
        rewards = (
            f"{agent}: {x:.3g}" for agent, x in zip(self.agents, world.rewards[:, 0], strict=True)
        )
        return "\n".join([f"round {world.round[0]}", *rewards])

    def draw(self, world: Any, figure: "Figure") -> None:
        """Draw the first run of `world` on an empty figure."""
        figure.text(0.05, 0.95, self.text(world), family="monospace", va="top", parse_math=False)

    def seat_label(self, seat: int) -> str:
        """What tables call a seat."""
        return self.agents[seat]

    def action_label(self, seat: int, action: int) -> str:
        """What tables call a discrete action."""
        return str(action)

    @cached_property
    def agents(self) -> tuple[str, ...]:
        """The seats' PettingZoo names, numbered within each kind: link_0, link_1, ..."""
        taken: Counter[str] = Counter()
        names = []
        for role in self.roles:
            names += [f"{role.name}_{taken[role.name] + i}" for i in range(len(role.seats))]
            taken[role.name] += len(role.seats)
        return tuple(names)

    @cached_property
    def seat_roles(self) -> tuple[Role, ...]:
        """Each seat's role."""
        return tuple(role for role in self.roles for _ in role.seats)

    @cached_property
    def action_counts(self) -> tuple[int, ...]:
        """Each seat's number of actions, or 0 where they are continuous."""
        spaces = (role.action_space for role in self.seat_roles)
        return tuple(int(space.n) if isinstance(space, Discrete) else 0 for space in spaces)

    def check_applies(self, applies: bool, needs: str, *parameters: str) -> None:
        """Refuse parameters that were set but would have no effect."""
        for parameter in () if applies else parameters:
            if parameter in self.changed_parameters():
                raise InputError(f"{self.name()}: {parameter} has an effect only with {needs}.")
