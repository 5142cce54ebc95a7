"""Best-response dynamics."""

from gymnasium.spaces import Box

from netgames.agents.responses import Ties, best_reply, copy
from netgames.core.information import COUNTERFACTUALS
from netgames.core.learner import Interval, Learner, Rule
from netgames.core.seat import Seat
from netgames.games.classes import GameClass


class BestResponse(Learner):
    """Play a best reply to the others' last actions (Rose et al., IV-A1).

    The first move is uniform. With `revision="sequential"` one seat moves at a time, which
    convergence in potential and supermodular games needs. Where actions are powers, the best reply
    is water-filling.
    """

    needs = COUNTERFACTUALS
    converges_in = (GameClass.DOMINANCE_SOLVABLE, GameClass.POTENTIAL, GameClass.SUPERMODULAR)
    action_kinds = ("discrete", "continuous")

    ties: Ties = "stay"
    """Among tied best replies, keep the last action if possible, or draw at random."""

    def bind(self, seat: Seat) -> Rule:
        if isinstance(space := seat.action_space, Box):
            low = seat.state(*space.shape, initial=space.low)
            high = seat.state(*space.shape, initial=space.high)
            reply = seat.signal("best_reply")
            return Rule(Interval(low, high), update=[copy(reply, low), copy(reply, high)])
        values, strategy = seat.state(seat.actions), seat.scratch(seat.actions)
        return Rule(
            strategy,
            decide=[best_reply(seat, values, strategy, self.ties)],
            update=[copy(seat.deviation_payoffs, values)],
        )
