"""Logit equilibria (McKelvey and Palfrey), and the Nash equilibrium that they lead to.

At precision λ each strategy is proportional to prior × exp(λ × expected payoff). The solutions form
a path from the prior at λ = 0 towards a Nash equilibrium. The path can turn back in λ, so it is
followed by arc length, in the coordinates (log probabilities, log(1 + λ)).
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.errors import InputError, LimitError
from netgames.games import GameLike, load_game
from netgames.solvers.compiling import compiled
from netgames.solvers.payoffs import Profile, SolverError, average, is_nash, losses

MAX_ACTIONS = 2000
"""Actions of all players together, each of which is an equation on the path."""

_MAX_PRECISION = 1e10  # for losses of at most 1; past it rounding hides the path
_MAX_STEPS = 5000
_NUDGES = (0, 1e-13, 1e-12, 1e-11, 1e-10, 1e-9, 1e-9, 1e-8, 1e-8)  # as shares of the stake


def logit_equilibrium(game: GameLike, temperature: float) -> Profile:
    """The profile in which each strategy is softmax(expected payoffs / temperature).

    Where there are several, this is the first on the path that starts from uniform play.
    """
    shortfall = losses(load_game(game).payoffs)
    stake = float(shortfall.max())
    if not 0 < temperature < math.inf or stake / temperature > _MAX_PRECISION:
        raise InputError(
            f"The temperature must be positive, finite and at least {stake / _MAX_PRECISION:g} "
            f"in this game, but is {temperature}. The limit at zero is a Nash equilibrium."
        )
    precision, rng = stake / temperature, np.random.default_rng(0)
    end = math.log1p(precision)
    # Exact ties can make the path fork, or blur it in rounding. A tiny random bonus for each action
    # breaks them, and at the path's end is the same as a prior.
    for nudge in _NUDGES:
        bonus = nudge * rng.random(sum(shortfall.shape[1:]))
        path = _Path(shortfall / (stake or 1), precision * bonus)
        for point in path.follow(end):
            if point[-1] >= end:
                return path.profile(np.exp(point[:-1]))
    raise SolverError(f"The path of logit equilibria was lost above temperature {temperature}.")


def limiting_equilibrium(unit: Floats) -> Profile:
    """A Nash equilibrium of the game with these `unit_losses`."""
    # Symmetry can make the path from uniform play fork. That from a random prior does not.
    rng = np.random.default_rng(0)
    for attempt in range(8):
        path = _Path(unit, rng.normal(size=sum(unit.shape[1:])) * min(attempt, 1))
        next_try = 1.0
        for point in path.follow(math.log1p(_MAX_PRECISION)):
            if point[-1] >= next_try:
                next_try = point[-1] + 1
                if (profile := path.nearby_nash(np.exp(point[:-1]))) is not None:
                    return profile
    raise SolverError("No path of logit equilibria led to a profile that passes the regret check.")


class _Path:
    """The equations of one game and prior. All players' actions lie along one axis."""

    def __init__(self, shortfall: Floats, log_prior: Floats | float = 0.0) -> None:
        counts = shortfall.shape[1:]
        if sum(counts) > MAX_ACTIONS:
            raise LimitError(
                f"Logit equilibria take up to {MAX_ACTIONS:,} actions over all players, "
                f"but the game has {sum(counts):,}."
            )
        self._shortfall = shortfall
        self._starts = np.cumsum((0, *counts[:-1]))
        self._spans = [slice(s, s + n) for s, n in zip(self._starts, counts, strict=True)]
        self._owner = np.repeat(np.arange(len(counts)), counts)
        self._upward = np.append(np.zeros(sum(counts)), 1.0)
        self._log_prior = log_prior + np.zeros(sum(counts))

    def profile(self, weights: Floats) -> Profile:
        return tuple(weights[span] / weights[span].sum() for span in self._spans)

    def follow(self, end: float) -> Iterator[Floats]:
        """Points along the path until the last coordinate is `end`, unless it is lost first."""
        totals = np.logaddexp.reduceat(self._log_prior, self._starts)
        start = np.append(self._log_prior - totals[self._owner], 0.0)
        reached, step = self._correct(start, self._upward), 0.1
        for _ in range(_MAX_STEPS):
            if reached is not None:
                point, tangent = reached
                yield point
            step = step * 0.4 if reached is None else min(step * 1.5, 0.3)
            if not 0 <= point[-1] < end or step < 1e-12:
                return
            reached = self._advance(point, tangent, step, end)

    def nearby_nash(self, weights: Floats) -> Profile | None:
        """Newton's method on min(probability, excess loss) = 0, which also finds the support."""
        last_move = math.inf
        for turn in range(10):
            weights = weights / np.add.reduceat(weights, self._starts)[self._owner]
            loss, slopes = self._losses(weights)
            least = np.minimum.reduceat(loss, self._starts)[self._owner]
            played = (weights > loss - least) | (loss == least)
            # Played actions lose the same as each other, and the unknown amount takes a column.
            (actions,), players = played.nonzero(), len(self._spans)
            rows, columns = np.arange(len(actions)), len(actions) + self._owner[actions]
            system = np.zeros((len(actions) + players,) * 2)
            system[:-players, :-players] = slopes[actions[:, None], actions]
            system[rows, columns], system[columns, rows] = -1, 1
            kept = weights * played
            gaps = least - loss + slopes @ (weights - kept)
            misses = np.concatenate((gaps[played], 1 - np.add.reduceat(kept, self._starts)))
            change = np.linalg.lstsq(system, misses)[0][:-players]
            kept[played] += change
            weights = np.where(kept > 1e-13, kept, 0)
            if not np.add.reduceat(weights, self._starts).all():
                return None
            move = np.abs(change).max()
            if move < 1e-12 or (turn > 1 and move >= last_move):  # there, or not getting closer
                break
            last_move = move
        profile = self.profile(weights)
        return profile if is_nash(self._shortfall, profile) else None

    def _advance(
        self, point: Floats, tangent: Floats, step: float, end: float
    ) -> tuple[Floats, Floats] | None:
        """The next point and direction, or None if `step` is too long to trust."""
        # Log probabilities fall in proportion to λ, so distance is relative to their size.
        metric = np.append(1 + np.abs(point[:-1]), 1.0) ** -2
        tangent = tangent / math.sqrt(tangent**2 @ metric)
        guess, normal = point + step * tangent, tangent * metric
        if is_last := guess[-1] >= end:
            guess, normal = point + (end - point[-1]) / tangent[-1] * tangent, self._upward
        if (corrected := self._correct(guess, normal)) is None:
            return None
        landed, onward = corrected
        if is_last:
            landed[-1] = end
        # A sharp turn or a long correction may be a jump to another branch.
        alignment = onward @ (tangent * metric) / math.sqrt(onward**2 @ metric)
        is_smooth = alignment > 0.95 and (landed - guess) ** 2 @ metric < 0.05 * step**2
        return corrected if is_smooth and landed[-1] <= end else None

    def _correct(self, point: Floats, normal: Floats) -> tuple[Floats, Floats] | None:
        """The point of the path in the plane through `point`, and the path's direction there."""
        jacobian, sides = np.empty((len(point), len(point))), np.zeros((len(point), 2))
        jacobian[-1], sides[-1, 1] = normal, 1  # the second solution is the tangent
        with (
            suppress(np.linalg.LinAlgError, ArithmeticError),
            np.errstate(over="raise", invalid="raise"),
        ):
            for _ in range(8):
                loss, slopes = self._losses(np.exp(point[:-1]))
                _linearise(point, loss, slopes, self._log_prior, self._starts, jacobian, sides)
                change, tangent = np.linalg.solve(jacobian, sides).T
                point = point - change
                noise = 1e-14 * math.exp(point[-1])
                if np.abs(change / (1 + np.abs(point))).max() < 1e-7 + noise:
                    return point, tangent
        return None

    def _losses(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each action's expected loss, and its derivative in each of the others' weights."""
        profile, spans = [weights[span] for span in self._spans], self._spans
        slopes = np.zeros((len(weights),) * 2)
        for i, j in combinations(range(len(spans)), 2):
            slopes[spans[i], spans[j]] = average(self._shortfall[i], profile, (i, j))
            slopes[spans[j], spans[i]] = average(self._shortfall[j], profile, (i, j)).T
        if len(spans) == 1:
            return self._shortfall[0], slopes
        return slopes @ weights / (len(spans) - 1), slopes  # linear in each other player's weights


@compiled
def _linearise(
    point: Floats,
    loss: Floats,
    slopes: Floats,
    log_prior: Floats,
    starts: Ints,
    jacobian: Floats,
    sides: Floats,
) -> None:
    """Write how far each log probability is from its logit reply, and the Jacobian of that."""
    size, precision = len(loss), math.expm1(point[-1])
    scores, mean = np.empty(size), np.empty(size + 1)
    for player, start in enumerate(starts):
        stop = starts[player + 1] if player + 1 < len(starts) else size
        # Measured from the best action, or the precision would magnify rounding twice over.
        best, total = start, 0.0
        for i in range(start, stop):
            best = i if loss[i] < loss[best] else best
        for i in range(start, stop):
            scores[i] = log_prior[i] - precision * (loss[i] - loss[best])
            total += math.exp(scores[i])
        mean[:] = 0
        for i in range(start, stop):
            sides[i, 0] = point[i] - scores[i] + math.log(total)
            reply = math.exp(scores[i]) / total
            for j in range(size):
                jacobian[i, j] = precision * (slopes[i, j] - slopes[best, j])
                mean[j] += reply * jacobian[i, j]
            jacobian[i, size] = (1 + precision) * (loss[i] - loss[best])
            mean[size] += reply * jacobian[i, size]
        for j in range(size + 1):
            weight = math.exp(point[j]) if j < size else 1.0
            for i in range(start, stop):
                jacobian[i, j] = (jacobian[i, j] - mean[j]) * weight + (i == j)
