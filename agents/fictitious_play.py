"""Fictitious play: reply to how the others have played so far."""

from netgames.agents.beliefs import empirical_beliefs, move_mean
from netgames.agents.responses import Ties, best_reply, logit
from netgames.core.arrays import Floats
from netgames.core.information import COUNTERFACTUALS
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.limits import count_joint_actions
from netgames.core.seat import Seat
from netgames.core.spec import NonNegative, Positive
from netgames.games.classes import GameClass


class FictitiousPlay(Learner):
    """Play a best reply to the others' action frequencies, taken as independent.

    This is the form of Rose et al., IV-A2. With more than two players, a round costs time in
    proportion to the number of joint actions.
    """

    needs = COUNTERFACTUALS
    converges_in = (
        GameClass.DOMINANCE_SOLVABLE,
        GameClass.POTENTIAL,
        GameClass.TWO_BY_N,
        GameClass.ZERO_SUM,
    )
    chang_class = ("H∞", "B0")

    prior: NonNegative = 1.0
    """The weight, in rounds, of an initial uniform belief. At 0 the first move is uniform."""

    ties: Ties = "random"
    """Among tied best replies, draw at random, or keep the last action if possible."""

    def bind(self, seat: Seat) -> Rule:
        advice = "joint_fictitious_play has no such limit."
        count_joint_actions([seat.actions, *seat.others_counts], self.name(), advice)
        beliefs, strategy = empirical_beliefs(seat, self.prior), seat.scratch(seat.actions)
        reply = best_reply(seat, beliefs.values, strategy, self.ties)
        return Rule(strategy, [*beliefs.decide, reply], beliefs.update, prepare=beliefs.prepare)


class SmoothFictitiousPlay(Learner):
    """Play the logit reply to the others' action frequencies (Rose et al., IV-A3)."""

    needs = COUNTERFACTUALS
    converges_in = (GameClass.DOMINANCE_SOLVABLE, GameClass.POTENTIAL, GameClass.ZERO_SUM)

    temperature: Positive | None = None
    """In units of payoff. By default 1% of the reward range."""

    prior: NonNegative = 1.0
    """The weight, in rounds, of an initial uniform belief. At 0 the first move is uniform."""

    def bind(self, seat: Seat) -> Rule:
        beliefs, strategy = empirical_beliefs(seat, self.prior), seat.scratch(seat.actions)
        reply = logit(seat, beliefs.values, self.temperature or seat.span / 100, strategy)
        return Rule(strategy, [*beliefs.decide, reply], beliefs.update, prepare=beliefs.prepare)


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
            update=[_count(rounds), move_mean(seat.deviation_payoffs, 1.0, rounds, values)],
        )


@kernel
def _count(rounds: Floats) -> None:
    for lane in range(len(rounds)):
        rounds[lane] += 1
