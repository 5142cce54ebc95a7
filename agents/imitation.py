"""Learners that copy fitter agents, as in Shamma's language game."""

import numpy as np

from netgames.agents.responses import copy
from netgames.core.arrays import Floats, Ints
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Revision, Rule
from netgames.core.seat import Seat
from netgames.core.spec import Probability
from netgames.core.world import NO_ACTION


class _Imitation(Learner):
    mutation: Probability = 0.01
    """The probability of taking a uniform action instead of copying."""

    def _follow(self, seat: Seat, signal: str) -> Rule:
        seen = seat.signal(signal)
        model = seat.state(1, initial=NO_ACTION, dtype=np.int64, episodic=True)
        strategy = seat.scratch(seat.actions)
        return Rule(
            strategy,
            decide=[_imitate(model[0], seat.action, self.mutation, seat.scratch(3), strategy)],
            remember=[copy(seen, model)],
        )


class GlobalImitation(_Imitation):
    """Copy an agent drawn among the fittest of the whole population. The first move is uniform."""

    needs = Information.OTHERS_ACTIONS | Information.OTHERS_PAYOFFS

    revision: Revision = "random"
    """When it may change its action: when drawn at random among seats, in turn, or every round."""

    def bind(self, seat: Seat) -> Rule:
        return self._follow(seat, "fittest_action")


class LocalImitation(_Imitation):
    """Each round, the less fit end of one random edge of the graph copies the other end.

    In a tie, either end is as likely to copy. The first move is uniform.
    """

    needs = Information.OTHERS_ACTIONS | Information.OTHERS_PAYOFFS | Information.OWN_PAYOFF

    def bind(self, seat: Seat) -> Rule:
        return self._follow(seat, "fitter_neighbours_action")


@kernel
def _imitate(model: Ints, last: Ints, mutation: float, rows: Floats, strategy: Floats) -> None:
    chosen, floor, peak = rows[0], rows[1], rows[2]
    for lane in range(len(last)):
        noise = 1.0 if last[lane] < 0 else mutation * (model[lane] >= 0)
        chosen[lane] = model[lane] if model[lane] >= 0 else last[lane]
        floor[lane] = noise / len(strategy)
        peak[lane] = 1 - noise
    for action in range(len(strategy)):
        for lane in range(len(last)):
            strategy[action, lane] = floor[lane] + peak[lane] * (chosen[lane] == action)
