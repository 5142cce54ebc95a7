"""Learners that treat their actions as the arms of a bandit."""

import math

from netgames.agents.responses import best_reply, unit_reward
from netgames.core.arrays import Floats, Ints
from netgames.core.fastmath import log
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.seat import Seat
from netgames.core.spec import NonNegative


class Ucb1(Learner):
    """Play the action with the highest mean + √(exploration · ln n / visits).

    Rewards are scaled to [0, 1], n counts rounds, and each action is first tried once
    (Wu et al., Algorithm 1).
    """

    needs = Information.OWN_PAYOFF

    exploration: NonNegative = 2.0
    """The weight of the confidence bonus."""

    def bind(self, seat: Seat) -> Rule:
        totals, visits, rounds = seat.state(seat.actions), seat.state(seat.actions), seat.state()
        bounds, strategy = seat.scratch(seat.actions), seat.scratch(seat.actions)
        scale = seat.low, seat.span
        return Rule(
            strategy,
            decide=[
                _bound(totals, visits, rounds, self.exploration, seat.span, seat.scratch(), bounds),
                best_reply(seat, bounds, strategy),
            ],
            update=[_record(seat.reward, *scale, seat.action, totals, visits, rounds)],
        )


@kernel
def _bound(
    totals: Floats,
    visits: Floats,
    rounds: Floats,
    exploration: float,
    span: float,
    bonus: Floats,
    bounds: Floats,
) -> None:
    """The bounds are scaled by `span`, since ties are judged in units of payoff."""
    for lane in range(len(rounds)):
        bonus[lane] = exploration * log(max(rounds[lane], 1.0))
    for action in range(len(bounds)):
        for lane in range(len(rounds)):
            weight = 1 / visits[action, lane]
            bound = totals[action, lane] * weight + math.sqrt(bonus[lane] * weight)
            bounds[action, lane] = span * bound if visits[action, lane] else math.inf


@kernel
def _record(
    rewards: Floats,
    low: float,
    span: float,
    played: Ints,
    totals: Floats,
    visits: Floats,
    rounds: Floats,
) -> None:
    for action in range(len(totals)):
        for lane in range(len(rounds)):
            is_played = played[lane] == action
            visits[action, lane] += is_played
            totals[action, lane] += is_played * unit_reward(rewards[lane], low, span)
    for lane in range(len(rounds)):
        rounds[lane] += 1
