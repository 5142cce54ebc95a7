"""Regret matching."""

from typing import Annotated, Literal

from pydantic import Field

from netgames.agents.responses import count_round, pick
from netgames.core.arrays import Floats, Ints
from netgames.core.information import COUNTERFACTUALS
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.games.classes import GameClass

Inertia = Annotated[float, Field(gt=0, lt=1)]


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


class OneStepRegretMatching(Learner):
    """Switch to actions that would have paid more in the last round (Smyrnakis et al.).

    It plays them in proportion to how much more, and repeats its action if there is none. The first
    move is uniform. With two actions and no inertia this is best-response dynamics.
    """

    needs = COUNTERFACTUALS

    inertia: Inertia | None = None
    """If given, the least probability of repeating an action: it switches with probability
    regret / μ, where μ = (actions - 1) × reward range / (1 - inertia)."""

    def bind(self, seat: Seat) -> Rule:
        strategy = seat.state(seat.actions, initial=1 / seat.actions)
        regrets = seat.scratch(seat.actions)
        return Rule(
            strategy,
            update=[
                _last_regrets(seat.deviation_payoffs, seat.action, seat.scratch(), regrets),
                _switch_from_last(seat, regrets, self.inertia, strategy),
            ],
        )


class InternalRegretMatching(Learner):
    """Hart and Mas-Colell's rule: switch from the last action j to k with probability R(j, k) / μ.

    R(j, k) is what playing k whenever it played j would have added per round. The frequencies of
    joint actions approach the correlated equilibria in every game. The first move is uniform.
    """

    needs = COUNTERFACTUALS
    converges_in = (GameClass.DOMINANCE_SOLVABLE, GameClass.ZERO_SUM)

    inertia: Inertia = 0.1
    """The least probability of repeating an action: μ = (actions - 1) × reward range / (1 - it)."""

    def bind(self, seat: Seat) -> Rule:
        strategy = seat.state(seat.actions, initial=1 / seat.actions)
        totals, rounds = seat.state(seat.actions, seat.actions), seat.state()
        regrets = seat.scratch(seat.actions)
        return Rule(
            strategy,
            update=[
                count_round(rounds),
                _last_regrets(seat.deviation_payoffs, seat.action, seat.scratch(), regrets),
                _average_by_action(seat.action, rounds, totals, regrets),
                _switch_from_last(seat, regrets, self.inertia, strategy),
            ],
        )


def _switch_from_last(seat: Seat, regrets: Floats, inertia: float | None, strategy: Floats) -> Step:
    mu = 0.0 if inertia is None else (seat.actions - 1) * seat.span / (1 - inertia)
    return _switch(regrets, seat.tolerance, mu, seat.action, seat.scratch(2), strategy)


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


@kernel
def _last_regrets(payoffs: Floats, played: Ints, earned: Floats, regrets: Floats) -> None:
    pick(payoffs, played, earned)
    for action in range(len(regrets)):
        for lane in range(len(earned)):
            regrets[action, lane] = payoffs[action, lane] - earned[lane]


@kernel
def _average_by_action(played: Ints, rounds: Floats, totals: Floats, regrets: Floats) -> None:
    """Add `regrets` to the played action's totals, and replace them by those totals per round."""
    for action in range(len(regrets)):
        for lane in range(len(played)):
            totals[played[lane], action, lane] += regrets[action, lane]
            regrets[action, lane] = totals[played[lane], action, lane]
        for lane in range(len(played)):
            regrets[action, lane] /= rounds[lane]


@kernel
def _switch(
    regrets: Floats, tolerance: float, mu: float, last: Ints, rows: Floats, strategy: Floats
) -> None:
    total, divisor = rows[0], rows[1]
    total[:] = 0
    for action in range(len(regrets)):
        for lane in range(len(last)):
            regret = regrets[action, lane]
            strategy[action, lane] = regret if regret > tolerance else 0.0
            total[lane] += strategy[action, lane]
    for lane in range(len(last)):
        divisor[lane] = max(total[lane], mu) if total[lane] > 0 else 1.0
    for action in range(len(regrets)):
        for lane in range(len(last)):
            staying, switching = divisor[lane] - total[lane], strategy[action, lane]
            weight = staying if last[lane] == action else switching
            strategy[action, lane] = weight / divisor[lane]
