"""Fictitious play: reply to how the others have played so far."""

from typing import Self

from pydantic import model_validator

from netgames.agents.beliefs import (
    Tally,
    beliefs_from,
    expected_payoffs,
    initial_belief,
    move_mean,
    tally,
)
from netgames.agents.responses import Ties, best_reply, count_round, logit
from netgames.core.arrays import Floats
from netgames.core.information import COUNTERFACTUALS
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.limits import count_joint_actions
from netgames.core.seat import Seat
from netgames.core.spec import NonNegative, Positive, Rate
from netgames.games.classes import GameClass

_LONGEST_LEAD = 1e6  # beyond it the forecast magnifies rounding errors


class _BestReplyToBeliefs(Learner):
    needs = COUNTERFACTUALS
    chang_class = ("H∞", "B0")

    ties: Ties = "random"
    """Among tied best replies, draw at random, or keep the last action if possible."""

    belief: tuple[NonNegative, ...] | None = None
    """The initial belief: weights on the others' actions, seat after seat. By default uniform."""

    first_temperature: Positive | None = None
    """If given, the first move is the logit reply at this temperature, in units of payoff."""

    def _reply_to(self, seat: Seat, seen: Tally) -> Rule:
        advice = "joint_fictitious_play has no such limit."
        count_joint_actions([seat.actions, *seat.others_counts], self.name(), advice)
        beliefs, strategy = beliefs_from(seat, seen), seat.scratch(seat.actions)
        decide = [*beliefs.decide, best_reply(seat, beliefs.values, strategy, self.ties)]
        remember = []
        if self.first_temperature is not None:
            opening, is_new = seat.scratch(seat.actions), seat.state(initial=1)
            decide.append(logit(seat, beliefs.values, self.first_temperature, opening))
            decide.append(_open_with(opening, is_new, strategy))
            remember.append(_clear(is_new))
        return Rule(strategy, decide, beliefs.update, remember, beliefs.prepare)


class FictitiousPlay(_BestReplyToBeliefs):
    """Play a best reply to the others' action frequencies, taken as independent.

    This is the form of Rose et al., IV-A2. With more than two players, a round costs time in
    proportion to the number of joint actions.
    """

    converges_in = (
        GameClass.DOMINANCE_SOLVABLE,
        GameClass.POTENTIAL,
        GameClass.TWO_BY_N,
        GameClass.ZERO_SUM,
    )

    prior: NonNegative = 1.0
    """The weight, in rounds, of the initial belief. At 0 the first move is uniform."""

    @model_validator(mode="after")
    def _belief_has_weight(self) -> Self:
        if self.belief is not None and not self.prior:
            raise ValueError("a belief has an effect only with a prior above 0.")
        return self

    def bind(self, seat: Seat) -> Rule:
        return self._reply_to(seat, tally(seat, self.prior, self.belief))


class GeometricFictitiousPlay(_BestReplyToBeliefs):
    """Play a best reply to beliefs that forget: σ ← (1 - rate) σ + rate · (the action seen).

    It is one of the four learners of Smyrnakis et al., and follows an opponent who changes.
    """

    rate: Rate = 0.1
    """The weight of the latest round. At 1 this is best-response dynamics."""

    def bind(self, seat: Seat) -> Rule:
        return self._reply_to(seat, tally(seat, 1.0, self.belief, 1 - self.rate, self.rate))


class SmoothFictitiousPlay(Learner):
    """Play the logit reply to the others' action frequencies (Rose et al., IV-A3)."""

    needs = COUNTERFACTUALS
    converges_in = (GameClass.DOMINANCE_SOLVABLE, GameClass.POTENTIAL, GameClass.ZERO_SUM)

    temperature: Positive | None = None
    """In units of payoff. By default 1% of the reward range."""

    prior: NonNegative = 1.0
    """The weight, in rounds, of an initial uniform belief. At 0 the first move is uniform."""

    def bind(self, seat: Seat) -> Rule:
        beliefs, strategy = beliefs_from(seat, tally(seat, self.prior)), seat.scratch(seat.actions)
        reply = logit(seat, beliefs.values, self.temperature or seat.span / 100, strategy)
        return Rule(strategy, [*beliefs.decide, reply], beliefs.update, prepare=beliefs.prepare)


class ForesightFictitiousPlay(Learner):
    """Shamma's marginal foresight: the logit reply to a forecast of the others' frequencies.

    The forecast is f + γ λ (f - r). The frequencies f move by 1/n in round n, and r trails them
    by λ/n, so λ (f - r) estimates their trend. This settles at the mixed equilibria of Shapley's
    and Jordan's games, around which fictitious play cycles.
    """

    needs = COUNTERFACTUALS

    foresight: NonNegative = 0.1
    """γ: how far ahead it looks. At 0 this is smooth fictitious play; too much destabilises."""

    tracking: Positive = 100.0
    """λ: how closely r trails the frequencies."""

    temperature: Positive | None = None
    """In units of payoff. By default 5% of the reward range."""

    def bind(self, seat: Seat) -> Rule:
        seen = tally(seat, 1.0)
        trailing = seat.state(len(seen.weights), initial=initial_belief(seat))
        forecast = seat.scratch(len(trailing))
        values, strategy = seat.scratch(seat.actions), seat.scratch(seat.actions)
        lead = self.foresight * self.tracking
        if lead > _LONGEST_LEAD:
            raise seat.refuse(f"its foresight × tracking must be at most {_LONGEST_LEAD:g}")
        return Rule(
            strategy,
            decide=[
                _forecast(seen.weights, seen.total, trailing, lead, forecast),
                expected_payoffs(seat, seat.payoff_table, forecast, values),
                logit(seat, values, self.temperature or seat.span / 20, strategy),
            ],
            update=[_trail(seen.weights, seen.total, self.tracking, trailing), seen.update],
        )


class JointFictitiousPlay(Learner):
    """Play a best reply to the frequencies of the others' joint actions.

    That is the action that would have paid most on average so far, so it needs no payoff table and
    suits any number of players. The first move is uniform.
    """

    needs = COUNTERFACTUALS

    ties: Ties = "random"
    """Among tied best replies, draw at random, or keep the last action if possible."""

    def bind(self, seat: Seat) -> Rule:
        values, rounds = seat.state(seat.actions), seat.state()
        strategy = seat.scratch(seat.actions)
        return Rule(
            strategy,
            decide=[best_reply(seat, values, strategy, self.ties)],
            update=[count_round(rounds), move_mean(seat.deviation_payoffs, 1.0, rounds, values)],
        )


@kernel
def _open_with(opening: Floats, is_new: Floats, strategy: Floats) -> None:
    for action in range(len(strategy)):
        for lane in range(len(is_new)):
            first, later = opening[action, lane], strategy[action, lane]
            strategy[action, lane] = first if is_new[lane] else later


@kernel
def _clear(flags: Floats) -> None:
    flags[:] = 0


@kernel
def _forecast(
    weights: Floats, total: Floats, trailing: Floats, lead: float, forecast: Floats
) -> None:
    for row in range(len(weights)):
        for lane in range(len(total)):
            frequency = weights[row, lane] / total[lane]
            forecast[row, lane] = frequency + lead * (frequency - trailing[row, lane])


@kernel
def _trail(weights: Floats, total: Floats, tracking: float, trailing: Floats) -> None:
    for row in range(len(weights)):
        for lane in range(len(total)):
            gap = weights[row, lane] / total[lane] - trailing[row, lane]
            trailing[row, lane] += min(tracking / (total[lane] + 1), 1.0) * gap
