"""What a learner may know, after Table I of Rose et al."""

import re
from enum import Flag, auto


class Information(Flag):
    """A learner declares what it needs, and an environment what it offers."""

    NOTHING = 0
    OWN_PAYOFF = auto()
    OBSERVATIONS = auto()
    OTHERS_ACTIONS = auto()
    OWN_PAYOFF_FUNCTION = auto()
    OTHERS_PAYOFFS = auto()
    OTHERS_PAYOFF_FUNCTIONS = auto()
    OTHERS_STRATEGIES = auto()
    NEIGHBOURS_MESSAGES = auto()
    GLOBAL_STATE = auto()

    def __str__(self) -> str:
        names = (str(member.name).lower().replace("_", " ") for member in self)
        return re.sub("others|neighbours", r"\g<0>'", ", ".join(names)) or "nothing"


COUNTERFACTUALS = Information.OWN_PAYOFF_FUNCTION | Information.OTHERS_ACTIONS
"""What it takes to know what each action would have paid."""

STAGE_GAME = (
    COUNTERFACTUALS
    | Information.OWN_PAYOFF
    | Information.OBSERVATIONS
    | Information.OTHERS_PAYOFFS
    | Information.OTHERS_PAYOFF_FUNCTIONS
    | Information.OTHERS_STRATEGIES
)
"""What an environment with a finite stage game can offer."""
