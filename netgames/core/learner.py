"""A learner: parameters, and a rule that they give once bound to a batch of seats."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from netgames.core.arrays import Floats
from netgames.core.information import Information
from netgames.core.program import Step
from netgames.core.spec import Spec
from netgames.errors import InputError
from netgames.games.classes import GameClass

if TYPE_CHECKING:
    from netgames.core.seat import Seat

Revision = Literal["simultaneous", "sequential", "random"]

PARAMETERS_ADVICE = "Write each parameter as an annotated attribute, such as rate: float = 0.1."


class Normal(NamedTuple):
    """A continuous strategy: a Gaussian, clipped to the action space. Both are (size, lanes)."""

    mean: Floats
    deviation: Floats


class Interval(NamedTuple):
    """A continuous strategy: uniform between bounds, which may coincide. Both are (size, lanes)."""

    low: Floats
    high: Floats


@dataclass(frozen=True)
class Rule:
    """What a learner does, as lists of steps over the arrays that it got from its `Seat`."""

    strategy: Floats | Normal | Interval
    """What the engine draws actions from: for discrete ones, (actions, lanes) probabilities."""

    decide: Sequence[Step] = ()
    """Before each round: set `strategy` from the state, without changing the state."""

    update: Sequence[Step] = ()
    """After each round: learn from its feedback. A frozen learner skips this."""

    remember: Sequence[Step] = ()
    """After `update`, frozen or not: keep what the learner reacts to, such as the last actions."""

    prepare: Sequence[Step] = ()
    """Before each episode and after a copy: derive scratch arrays from the state and the game."""


class Learner(Spec):
    """Subclass this to add a learner. An instance holds no state, so one can fill many seats."""

    needs: ClassVar[Information] = Information.NOTHING
    """All that it may read from its seat."""

    action_kinds: ClassVar[tuple[Literal["discrete", "continuous"], ...]] = ("discrete",)

    converges_in: ClassVar[tuple[GameClass, ...]] = ()
    """The games in which its self-play is known to converge (Rose et al., Table I)."""

    chang_class: ClassVar[tuple[str, str] | None] = None
    """The history that it uses and that it believes others to use, as in Chang's slide 14."""

    revision: Revision = "simultaneous"
    """When it may change its action: every round, in turn, or when drawn at random among seats."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "__init__" in vars(cls):
            raise InputError(f"{cls.__name__} must have no __init__. {PARAMETERS_ADVICE}")

    @abstractmethod
    def bind(self, seat: "Seat") -> Rule:
        """Allocate state from `seat`, and return the steps that use it."""
