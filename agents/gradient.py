"""Gradient ascent on the expected payoff, given the others' strategies."""

from netgames.agents.beliefs import payoffs_against_strategies
from netgames.agents.known_game import WHOLE_GAME, equilibrium_strategy
from netgames.agents.q_learning import win_or_learn_fast
from netgames.agents.responses import Mixed, project, starting_strategy
from netgames.core.arrays import Floats
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.seat import Seat
from netgames.core.spec import Rate


class GradientAscent(Learner):
    """Iterated gradient ascent (Chang, slide 22): π ← the strategy nearest to π + step · v.

    v holds each action's expected payoff, scaled to [0, 1]. With two actions the probability of the
    first therefore moves by step · (v₁ - v₂) / 2. Around a mixed equilibrium it circles.
    """

    needs = Information.OWN_PAYOFF_FUNCTION | Information.OTHERS_STRATEGIES
    chang_class = ("H∞", "B0")

    step: Rate = 0.05
    """η."""

    start: Mixed | None = None
    """The first strategy. By default uniform."""

    def bind(self, seat: Seat) -> Rule:
        strategy = seat.state(seat.actions, initial=starting_strategy(seat, self.start))
        (values, evaluate), step = payoffs_against_strategies(seat), seat.scratch()
        step[:] = self.step
        ascend = _ascend(values, seat.low, seat.span, step, strategy)
        return Rule(strategy, update=[*evaluate, ascend, project(seat, strategy)])


class WolfGradientAscent(Learner):
    """Gradient ascent that learns fast when it loses, and so spirals in to a mixed equilibrium.

    It is winning if its strategy earns more against the others' than its equilibrium one would.
    """

    needs = WHOLE_GAME | Information.OTHERS_STRATEGIES
    chang_class = ("H∞", "B0")

    winning_step: Rate = 0.02
    """The step, as in `gradient_ascent`, while it is winning."""

    losing_step: Rate = 0.08
    """The step otherwise. It should be the larger."""

    start: Mixed | None = None
    """The first strategy. By default uniform."""

    def bind(self, seat: Seat) -> Rule:
        strategy = seat.state(seat.actions, initial=starting_strategy(seat, self.start))
        (values, evaluate), step = payoffs_against_strategies(seat), seat.scratch()
        equilibrium, solve = equilibrium_strategy(seat)
        steps = self.winning_step, self.losing_step
        return Rule(
            strategy,
            update=[
                *evaluate,
                win_or_learn_fast(strategy, equilibrium, values, seat.tolerance, *steps, step),
                _ascend(values, seat.low, seat.span, step, strategy),
                project(seat, strategy),
            ],
            prepare=[solve],
        )


@kernel
def _ascend(values: Floats, low: float, span: float, step: Floats, strategy: Floats) -> None:
    for action in range(len(strategy)):
        for lane in range(len(step)):
            strategy[action, lane] += step[lane] * (values[action, lane] - low) * (1 / span)
