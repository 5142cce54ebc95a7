"""A trainer: the settings of a deep learner, which becomes a frozen `Learner` by training."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Annotated, ClassVar

from pydantic import Field

from netgames.core.information import Information
from netgames.core.learner import Learner
from netgames.core.rules import Rules
from netgames.core.spec import Spec


class Trainer(Spec):
    needs: ClassVar[Information] = Information.OWN_PAYOFF | Information.OBSERVATIONS

    steps: Annotated[int, Field(ge=1)]
    """The training budget: rounds, summed over the seats that it trains in."""

    @abstractmethod
    def train(
        self,
        rules: Rules,
        *,
        rounds: int,
        seed: int,
        opponents: Mapping[str, Learner] = {},
        progress: Callable[[float], object] | None = None,
    ) -> Learner:
        """Train one policy for every seat that has no opponent, in episodes of `rounds` rounds.

        `progress` is told what fraction of the budget is spent.
        """
