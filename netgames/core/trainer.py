"""A trainer: the settings of a deep learner, which `baselines.train` turns into a policy."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from netgames.core.information import Information
from netgames.core.spec import Spec


class Trainer(Spec):
    """A parameter that is left unset may take a value tuned for the environment."""

    needs: ClassVar[Information] = Information.OWN_PAYOFF | Information.OBSERVATIONS
    """All that it sees in training."""

    steps: Annotated[int, Field(ge=1, le=10**12)] = 200_000
    """A policy's budget: rounds, summed over its seats and rounded up to whole rollouts."""

    def changed_parameters(self) -> dict[str, Any]:
        """All that were set, since a value that equals the default still overrides a tuned one."""
        given = self.model_fields_set
        return {key: getattr(self, key) for key in type(self).model_fields if key in given}
