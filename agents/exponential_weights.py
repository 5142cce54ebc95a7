"""Learners whose regret vanishes against any opponent, by weights exponential in past payoffs."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from netgames.agents.beliefs import payoffs_against_strategies
from netgames.agents.responses import Mixed, count_round, explore_by_lane, logit, pick, unit_reward
from netgames.agents.situations import Depth, Situations, by_parameters
from netgames.core.arrays import Floats, Ints
from netgames.core.information import COUNTERFACTUALS, Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.core.spec import Positive
from netgames.games.classes import GameClass

Exploration = Annotated[float, Field(ge=1e-100, le=1)]


class MultiplicativeWeights(Learner):
    """Play each action in proportion to exp(rate × all that it would have paid so far).

    Payoffs are scaled to [0, 1]. This is also known as Hedge.
    """

    converges_in = (GameClass.DOMINANCE_SOLVABLE, GameClass.ZERO_SUM)
    chang_class = ("H∞", "B∞")

    rate: Positive | None = None
    """By default √(8 ln(actions) / n) in round n, which needs no horizon."""

    against: Literal["actions", "strategies"] = "actions"
    """Whether payoffs are those against the others' actions, or expected under their strategies."""

    @by_parameters
    def needs(self) -> Information:
        by_strategy = Information.OWN_PAYOFF_FUNCTION | Information.OTHERS_STRATEGIES
        return COUNTERFACTUALS if self.against == "actions" else by_strategy

    def bind(self, seat: Seat) -> Rule:
        payoffs, evaluate = (
            (seat.deviation_payoffs, [])
            if self.against == "actions"
            else payoffs_against_strategies(seat)
        )
        totals, clock = seat.state(seat.actions), seat.state(initial=1)
        rate, strategy = seat.scratch(), seat.scratch(seat.actions)
        schedule = _schedule(self.rate or 0.0, 8 * math.log(seat.actions), math.inf, clock, rate)
        return Rule(
            strategy,
            decide=[schedule, *_exponential_weights(seat, totals, rate, 1, strategy)],
            update=[*evaluate, _add(payoffs, seat.low, seat.span, totals), count_round(clock)],
        )


class Exp3(Learner):
    """Exponential weights from its own payoffs alone: π = (1 - g) softmax(g G / K) + g / K.

    K counts actions. G totals each action's payoffs, scaled to [0, 1] and divided by the
    probability with which it was played.
    """

    needs = Information.OWN_PAYOFF
    chang_class = ("H∞", "B∞")

    exploration: Exploration | None = None
    """g. By default min(1, √(K ln K / ((e - 1) n))) in round n, which needs no horizon."""

    def bind(self, seat: Seat) -> Rule:
        return _exp4(seat, Situations(seat, 0, "others"), self.exploration)


class Exp4(Learner):
    """Exp3 over policies that react to the others' last actions (Chang, slide 35).

    It comes to earn what the best of them would have against the actions that the others in fact
    played. By default they are all the deterministic ones. Their weights are a product over
    situations, so it never lists them.
    """

    needs = Information.OWN_PAYOFF | Information.OTHERS_ACTIONS
    chang_class = ("H∞", "B∞")

    memory: Depth = 1
    """How many of the last rounds a policy reacts to."""

    policies: Annotated[tuple[tuple[Mixed, ...], ...], Field(min_length=1)] | None = None
    """Probabilities by (policy, situation, action). Situations count through the others' actions,
    with the latest round and the last seat fastest. The first `memory` moves are uniform."""

    exploration: Exploration | None = None
    """g. By default min(1, √(actions × ln(policies) / ((e - 1) n))) in round n."""

    def bind(self, seat: Seat) -> Rule:
        situations = Situations(seat, self.memory, "others")
        if self.policies is None:
            return _exp4(seat, situations, self.exploration)
        full = situations.count - situations.openings
        if any(list(map(len, policy)) != [seat.actions] * full for policy in self.policies):
            raise seat.refuse(
                f"each policy needs {seat.actions} probabilities in {full} situations"
            )
        advice = np.ones((len(self.policies), situations.count, seat.actions))
        advice[:, situations.openings :] = self.policies
        return _exp4(seat, situations, self.exploration, advice / advice.sum(2, keepdims=True))


def _exp4(
    seat: Seat, situations: Situations, exploration: float | None, advice: Floats | None = None
) -> Rule:
    clock, share = seat.state(initial=1), seat.scratch()
    strategy, estimate = seat.scratch(seat.actions), seat.scratch()
    credit: list[Step]
    if advice is None:
        log_policies = situations.count * math.log(seat.actions)
        rows = situations.rows(seat.actions, 0)
        weigh = _exponential_weights(seat, rows.current, share, seat.actions, strategy)
        advise = [*rows.load, *weigh]
        credit = [_credit_action(estimate, seat.action, rows.current), *rows.store]
    else:
        log_policies = math.log(len(advice))
        totals, weights = seat.state(len(advice)), seat.scratch(len(advice))
        weigh = _exponential_weights(seat, totals, share, seat.actions, weights)
        advise = [*weigh, _mix_advice(advice, situations.now, weights, strategy)]
        credit = [_credit_advice(advice, situations.now, estimate, seat.action, totals)]
    square = seat.actions * log_policies / (math.e - 1)
    return Rule(
        strategy,
        decide=[
            _schedule(exploration or 0.0, square, 1.0, clock, share),
            *advise,
            explore_by_lane(share, strategy),
        ],
        update=[
            _estimate(seat.reward, seat.low, seat.span, seat.action, strategy, estimate),
            *credit,
            count_round(clock),
        ],
        remember=situations.remember,
    )


def _exponential_weights(
    seat: Seat, totals: Floats, rate: Floats, temperature: float, weights: Floats
) -> list[Step]:
    exponents = seat.scratch(len(totals))
    return [_scale(totals, rate, exponents), logit(seat, exponents, temperature, weights)]


@kernel
def _schedule(fixed: float, square: float, most: float, clock: Floats, rate: Floats) -> None:
    rate[:] = fixed or min(math.sqrt(square / clock[0]), most)  # lanes keep time together


@kernel
def _scale(totals: Floats, rate: Floats, exponents: Floats) -> None:
    for row in range(len(totals)):
        for lane in range(len(rate)):
            exponents[row, lane] = totals[row, lane] * rate[lane]


@kernel
def _add(payoffs: Floats, low: float, span: float, totals: Floats) -> None:
    for action in range(totals.shape[0]):
        for lane in range(totals.shape[1]):
            totals[action, lane] += (payoffs[action, lane] - low) * (1 / span)


@kernel
def _estimate(
    rewards: Floats, low: float, span: float, played: Ints, strategy: Floats, estimate: Floats
) -> None:
    pick(strategy, played, estimate)
    for lane in range(len(played)):
        # Only a move that was forced on it can have had no chance.
        chance = estimate[lane]
        estimate[lane] = unit_reward(rewards[lane], low, span) / chance if chance > 0 else 0.0


@kernel
def _credit_action(estimate: Floats, played: Ints, totals: Floats) -> None:
    for action in range(len(totals)):
        for lane in range(len(played)):
            totals[action, lane] += estimate[lane] * (played[lane] == action)


@kernel
def _mix_advice(advice: Floats, situation: Ints, weights: Floats, strategy: Floats) -> None:
    strategy[:] = 0
    for policy in range(len(advice)):
        for action in range(len(strategy)):
            for lane in range(len(situation)):
                advised = advice[policy, situation[lane], action]
                strategy[action, lane] += weights[policy, lane] * advised


@kernel
def _credit_advice(
    advice: Floats, situation: Ints, estimate: Floats, played: Ints, totals: Floats
) -> None:
    for policy in range(len(advice)):
        for lane in range(len(played)):
            totals[policy, lane] += estimate[lane] * advice[policy, situation[lane], played[lane]]
