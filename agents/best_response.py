"""Replies to the last round alone."""

from gymnasium.spaces import Box

from netgames.agents.responses import Ties, best_reply, copy, logit
from netgames.core.information import COUNTERFACTUALS
from netgames.core.learner import Interval, Learner, Revision, Rule
from netgames.core.seat import Seat
from netgames.core.spec import Positive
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


class SpatialAdaptivePlay(Learner):
    """Play the logit reply to the others' last actions (Smyrnakis et al.). The first is uniform.

    In an exact potential game, joint actions are then visited in proportion to
    exp(potential / temperature), provided that one seat revises at a time.
    """

    needs = COUNTERFACTUALS

    revision: Revision = "random"
    """When it may change its action: when drawn at random among seats, in turn, or every round."""

    temperature: Positive | None = None
    """In units of payoff. By default 5% of the reward range."""

    def bind(self, seat: Seat) -> Rule:
        values, strategy = seat.state(seat.actions), seat.scratch(seat.actions)
        return Rule(
            strategy,
            decide=[logit(seat, values, self.temperature or seat.span / 20, strategy)],
            update=[copy(seat.deviation_payoffs, values)],
        )
