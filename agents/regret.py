"""Regret matching."""

from typing import Literal

from netgames.agents.responses import pick
from netgames.core.arrays import Floats, Ints
from netgames.core.information import COUNTERFACTUALS
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.seat import Seat
from netgames.games.classes import GameClass


class RegretMatching(Learner):
    """Play each action in proportion to the regret of not having always played it.

    The regret is equation 2 of Rose et al., of which only the positive part counts. The
    frequencies of joint actions approach the coarse correlated equilibria in every game.
    """

    needs = COUNTERFACTUALS
    converges_in = (GameClass.DOMINANCE_SOLVABLE, GameClass.ZERO_SUM)

    without_regret: Literal["uniform", "stay"] = "uniform"
    """The move when no regret is positive: a uniform one, or the last action again."""

    def bind(self, seat: Seat) -> Rule:
        regrets, strategy = seat.state(seat.actions), seat.scratch(seat.actions)
        stay, row = self.without_regret == "stay", seat.scratch()
        return Rule(
            strategy,
            decide=[_match(regrets, seat.tolerance, stay, seat.action, row, strategy)],
            update=[_add_regrets(seat.deviation_payoffs, seat.action, row, regrets)],
        )


@kernel
def _match(
    regrets: Floats, tolerance: float, stay: bool, last: Ints, row: Floats, strategy: Floats
) -> None:
    lanes, even = len(row), 1 / len(regrets)
    row[:] = 0
    for action in range(len(regrets)):
        for lane in range(lanes):
            row[lane] += max(regrets[action, lane], 0.0)
    for lane in range(lanes):
        row[lane] = 1 / row[lane] if row[lane] > tolerance else 0.0
    for action in range(len(regrets)):
        for lane in range(lanes):
            otherwise = 1.0 * (last[lane] == action) if stay & (last[lane] >= 0) else even
            matched = max(regrets[action, lane], 0.0) * row[lane]
            strategy[action, lane] = matched if row[lane] > 0 else otherwise


@kernel
def _add_regrets(payoffs: Floats, played: Ints, earned: Floats, regrets: Floats) -> None:
    pick(payoffs, played, earned)
    for action in range(len(regrets)):
        for lane in range(len(earned)):
            regrets[action, lane] += payoffs[action, lane] - earned[lane]
