"""Learners that reinforce actions by their own payoffs, and know nothing else."""

from netgames.agents.responses import logit, pick, unit_reward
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

    def bind(self, seat: Seat) -> Rule:
        estimates = seat.state(seat.actions, initial=seat.low + self.optimism * seat.span)
        strategy = seat.state(seat.actions, initial=1 / seat.actions)
        visits, rounds = seat.state(seat.actions), seat.state()
        target, row = seat.scratch(seat.actions), seat.scratch()
        return Rule(
            strategy,
            update=[
                _estimate(seat.reward, seat.action, self.estimate_decay, row, visits, estimates),
                logit(seat, estimates, self.temperature or seat.span / 50, target),
                _approach(target, self.strategy_decay, row, rounds, strategy),
            ],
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
def _approach(target: Floats, decay: float, step: Floats, rounds: Floats, strategy: Floats) -> None:
    for lane in range(len(rounds)):
        rounds[lane] += 1
        step[lane] = power(rounds[lane] + 1, -decay)
    for action in range(len(strategy)):
        for lane in range(len(rounds)):
            share = strategy[action, lane]
            strategy[action, lane] = flush(share + step[lane] * (target[action, lane] - share))
