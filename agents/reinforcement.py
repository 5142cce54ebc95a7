"""Learners that reinforce actions by their own payoffs, and know nothing else."""

import math
from typing import Annotated

from pydantic import Field

from netgames.agents.responses import (
    Mixed,
    explore,
    explore_by_lane,
    logit,
    pick,
    project,
    starting_strategy,
    unit_reward,
)
from netgames.core.arrays import Floats, Ints
from netgames.core.fastmath import flush, power
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.seat import Seat
from netgames.core.spec import Positive, Probability, Rate
from netgames.games.classes import GameClass


class RewardInaction(Learner):
    """Linear reward-inaction: π ← π + rate · r · (e_a - π), with r scaled to [0, 1].

    This is the reinforcement learning of Rose et al., IV-A5. Every pure strategy absorbs it, so the
    larger the rate, the likelier it is to lock on to one that is no equilibrium.
    """

    needs = Information.OWN_PAYOFF

    rate: Rate = 0.4
    """The step towards an action that paid the most possible."""

    def bind(self, seat: Seat) -> Rule:
        strategy = seat.state(seat.actions, initial=1 / seat.actions)
        scale = seat.low, seat.span
        return Rule(
            strategy, update=[_reinforce(seat.reward, *scale, self.rate, seat.action, strategy)]
        )


class Juste(Learner):
    """Joint utility and strategy estimation (Rose et al., IV-A6). Rest points are logit equilibria.

    The played action's estimate moves towards its payoff by visits^-estimate_decay. In round n the
    strategy then moves towards the logit reply to the estimates by (n + 1)^-strategy_decay.
    """

    needs = Information.OWN_PAYOFF
    converges_in = (GameClass.DOMINANCE_SOLVABLE, GameClass.POTENTIAL, GameClass.ZERO_SUM)

    temperature: Positive | None = None
    """In units of payoff. By default 2% of the reward range."""

    estimate_decay: Probability = 0.55
    """Convergence needs 1/2 < estimate_decay < strategy_decay."""

    strategy_decay: Probability = 0.8
    """See `estimate_decay`."""

    optimism: Probability = 0.7
    """The estimate of an action not yet tried, as a fraction of the reward range."""

    exploration: Probability = 0.02
    """The share of that reply that is uniform, over √(1 + n/1000). Without it an action that once
    paid badly is hardly ever tried again, and keeps a wrong estimate."""

    def bind(self, seat: Seat) -> Rule:
        estimates = seat.state(seat.actions, initial=seat.low + self.optimism * seat.span)
        strategy = seat.state(seat.actions, initial=1 / seat.actions)
        visits, clock = seat.state(seat.actions), seat.state(initial=2)
        target, row = seat.scratch(seat.actions), seat.scratch()
        return Rule(
            strategy,
            update=[
                _estimate(seat.reward, seat.action, self.estimate_decay, row, visits, estimates),
                logit(seat, estimates, self.temperature or seat.span / 50, target),
                _fade(self.exploration, clock, row),
                explore_by_lane(row, target),
                _tick(self.strategy_decay, clock, row),
                _follow(target, row, strategy),
            ],
        )


class PropensityReinforcement(Learner):
    """Shamma's reinforcement of propensities, x ← x + δ u (e_a - x), with optional foresight.

    The step is δ = (delay + rounds played)^-step_decay, and δ u is capped at 1. With foresight γ it
    plays the strategy nearest to x + γ (x - y), where y ← y + δ (x - y) is a running average. A
    strict equilibrium that pays u* then stays stable only if γ < (u* - u + 1) / u for the payoff u
    of every deviation, so foresight selects among equilibria.
    """

    needs = Information.OWN_PAYOFF

    foresight: Annotated[float, Field(ge=0, le=1e6)] = 0.0
    """γ. Above 0 this is dynamic reinforcement."""

    exploration: Probability = 0.01
    """The probability of a uniform move."""

    raw_payoffs: bool = False
    """Use payoffs as they are, as the bound on γ does, and not scaled to [0, 1]."""

    delay: Annotated[float, Field(ge=1, le=1e100)] = 5.0
    """The larger, the smaller the first steps."""

    step_decay: Probability = 1.0
    """The slides use 1. Down to 1/2, learning is faster and has the same mean dynamics."""

    start: Mixed | None = None
    """The initial propensities. By default uniform."""

    def bind(self, seat: Seat) -> Rule:
        if self.raw_payoffs and seat.low < 0:
            raise seat.refuse(f"raw payoffs must not be negative, and these reach {seat.low:g}")
        start = starting_strategy(seat, self.start)
        propensities, clock = (
            seat.state(seat.actions, initial=start),
            seat.state(initial=self.delay),
        )
        strategy, step = seat.scratch(seat.actions), seat.scratch()
        scale = (0.0, 1.0) if self.raw_payoffs else (seat.low, seat.span)
        tick = _tick(self.step_decay, clock, step)
        reinforce = _reinforce_by(seat.reward, *scale, step, seat.action, propensities)
        if not self.foresight:
            return Rule(
                strategy, [explore(propensities, self.exploration, strategy)], [tick, reinforce]
            )
        average, forecast = seat.state(seat.actions, initial=start), seat.scratch(seat.actions)
        return Rule(
            strategy,
            decide=[
                _extrapolate(propensities, average, self.foresight, forecast),
                project(seat, forecast),
                explore(forecast, self.exploration, strategy),
            ],
            update=[tick, _follow(propensities, step, average), reinforce],
        )


@kernel
def _reinforce(
    rewards: Floats, low: float, span: float, rate: float, played: Ints, strategy: Floats
) -> None:
    for action in range(len(strategy)):
        for lane in range(len(played)):
            step = rate * unit_reward(rewards[lane], low, span)
            share = strategy[action, lane]
            strategy[action, lane] = flush(share + step * ((played[lane] == action) - share))


@kernel
def _estimate(
    rewards: Floats, played: Ints, decay: float, step: Floats, visits: Floats, estimates: Floats
) -> None:
    pick(visits, played, step)
    for lane in range(len(played)):
        step[lane] = power(step[lane] + 1, -decay)
    for action in range(len(estimates)):
        for lane in range(len(played)):
            is_played = played[lane] == action
            visits[action, lane] += is_played
            error = rewards[lane] - estimates[action, lane]
            estimates[action, lane] += is_played * step[lane] * error


@kernel
def _fade(exploration: float, clock: Floats, faded: Floats) -> None:
    for lane in range(len(clock)):
        faded[lane] = exploration / math.sqrt(1 + (clock[lane] - 1) * 0.001)


@kernel
def _tick(decay: float, clock: Floats, step: Floats) -> None:
    for lane in range(len(clock)):
        step[lane] = power(clock[lane], -decay)
        clock[lane] += 1


@kernel
def _follow(target: Floats, step: Floats, shares: Floats) -> None:
    for action in range(len(shares)):
        for lane in range(len(step)):
            share = shares[action, lane]
            shares[action, lane] = flush(share + step[lane] * (target[action, lane] - share))


@kernel
def _reinforce_by(
    rewards: Floats, low: float, span: float, step: Floats, played: Ints, shares: Floats
) -> None:
    for action in range(len(shares)):
        for lane in range(len(played)):
            size = unit_reward(step[lane] * (rewards[lane] - low), 0.0, span)
            share = shares[action, lane]
            shares[action, lane] = flush(share + size * ((played[lane] == action) - share))


@kernel
def _extrapolate(shares: Floats, average: Floats, foresight: float, forecast: Floats) -> None:
    for action in range(shares.shape[0]):
        for lane in range(shares.shape[1]):
            trend = shares[action, lane] - average[action, lane]
            forecast[action, lane] = shares[action, lane] + foresight * trend
