"""A trainer: the settings of a deep learner, which `netgames.baselines.train` turns into a policy."""

from typing import ClassVar

from netgames.core.information import Information
from netgames.core.spec import Spec


class Trainer(Spec):
    needs: ClassVar[Information] = Information.OWN_PAYOFF | Information.OBSERVATIONS
