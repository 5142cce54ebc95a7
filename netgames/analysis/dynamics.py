"""Learning in continuous time: trajectories, rest points and chaos."""

import math
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BeforeValidator, Field, model_validator
from scipy.integrate import ODEintWarning, odeint
from scipy.optimize import root

from netgames.analysis import fields
from netgames.analysis.trajectory import Trajectory
from netgames.core.arrays import Floats
from netgames.core.checks import checked_count
from netgames.core.limits import check_bytes
from netgames.core.spec import Positive, Spec
from netgames.errors import InputError, LimitError
from netgames.games import Game, GameLike, load_game
from netgames.solvers import Profile, SolverError, nash
from netgames.solvers.payoffs import checked_distribution, checked_table

MAX_JOINT_ACTIONS, MAX_ACTIONS, MAX_SPECTRUM = 2**16, 512, 32

type RuleName = Literal["replicator", "smooth_fictitious_play", "gradient_ascent"]
type ProfileLike = Sequence[ArrayLike]

NEUTRAL = 1e-7
"""A real part within this share of the largest eigenvalue's size counts as zero."""

_MOST_FACES, _RANDOM_STARTS = 4096, 64
_EXTINCT = -1e30  # the logarithm of 0, for an integrator


class RestPoint(NamedTuple):
    profile: Profile
    eigenvalues: NDArray[np.complex128]
    """Of the linearisation, the largest real part first."""

    @property
    def stability(self) -> Literal["stable", "neutral", "unstable"]:
        """By the linearisation, which does not decide a neutral point."""
        growth = self.eigenvalues.real.max(initial=-math.inf)
        if abs(growth) <= NEUTRAL * np.abs(self.eigenvalues).max(initial=0):
            return "neutral"
        return "stable" if growth < 0 else "unstable"


class Dynamics(Spec):
    """How strategies x move, given the payoffs u of each action against the others' strategies.

    The replicator is x' = x (u - x·u), and smooth fictitious play x' = softmax(u / τ) - x. Gradient
    ascent follows u, projected so as to stay among probability vectors. With foresight, u is taken
    against the forecast x + γ r', where r' = λ (x - r) (Shamma's marginal foresight).
    """

    game: Annotated[Game, BeforeValidator(load_game)]
    """A catalogue name, a path, a payoff array or a `Game`, with any number of players."""

    rule: RuleName = "replicator"
    """The dynamics that every player follows."""

    temperature: Positive | None = None
    """τ of smooth fictitious play, in units of payoff. By default 5% of the payoff range."""

    foresight: Annotated[float, Field(ge=0, le=1e3)] = 0.0
    """The gain γ."""

    tracking: Annotated[float, Field(ge=1e-6, le=1e6)] = 100.0
    """λ: how closely r trails x. It starts at x."""

    def __init__(self, game: GameLike, rule: RuleName = "replicator", **parameters: Any) -> None:
        super().__init__(game=game, rule=rule, **parameters)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.temperature is not None and self.rule != "smooth_fictitious_play":
            raise ValueError("temperature has an effect only on smooth_fictitious_play.")
        counts = self.game.action_counts
        if math.prod(counts) > MAX_JOINT_ACTIONS or sum(counts) > MAX_ACTIONS:
            raise LimitError(
                f"Dynamics allow {MAX_JOINT_ACTIONS:,} joint actions and {MAX_ACTIONS} actions in "
                f"all, but the game is {'×'.join(map(str, counts))}."
            )
        return self

    def velocity(self, profile: ProfileLike) -> Profile:
        """How fast each player's strategy moves, when the forecasts have no trend."""
        return tuple(self._split(self.field().velocity(self.point(profile))))

    def trajectory(self, start: ProfileLike, duration: float, points: int = 2001) -> Trajectory:
        """The path from `start`, a strategy for each player, at evenly spaced times."""
        points = checked_count("points", points)
        check_bytes(32 * points * sum(self.game.action_counts), f"A path of {points:,} points")
        times = np.linspace(0, _checked_duration(duration), max(points, 2))
        states = _integrate(self.field(), self._state(start), times, 1e-11)
        strategies = self._split(states)
        if self.rule == "replicator":
            strategies = [np.exp(x - x.max(axis=1, keepdims=True)) for x in strategies]
        strategies = [x.clip(0) for x in strategies]
        return Trajectory(times, [x / x.sum(axis=1, keepdims=True) for x in strategies])

    def linearise(self, profile: ProfileLike) -> RestPoint:
        """The eigenvalues at a rest point."""
        field, point = self.field(), self.point(profile)
        if (speed := np.abs(field.velocity(point)).max()) > 1e-6 * self._speed:
            raise InputError(f"That is not a rest point: it moves at a speed of {speed:.3g}.")
        eigenvalues = np.linalg.eigvals(field.jacobian(point)).astype(np.complex128)
        return RestPoint(tuple(self._split(point)), -np.sort(-eigenvalues))

    def rest_points(self) -> list[RestPoint]:
        """Those that Newton's method finds from equilibria, faces' centres and random points.

        Of a continuum it gives some members. Foresight does not move rest points.
        """
        field, found = (
            self.replace(foresight=0.0).field(),
            np.empty((0, sum(self.game.action_counts))),
        )
        for start in self._starts():
            point = _settle(field, start)
            is_rest = np.abs(field.velocity(point)).max() <= 1e-10 * self._speed
            if is_rest and point.min() > -1e-9 and (np.abs(found - point).max(axis=1) > 1e-5).all():
                found = np.vstack([found, np.where(point < 1e-14, 0, point)])
        return [self.linearise(self._split(x)) for x in found[np.lexsort(-found.T[::-1].round(9))]]

    def lyapunov_exponents(self, start: ProfileLike, duration: float) -> Floats:
        """The whole spectrum, largest first. One well above ln(duration) / duration means chaos."""
        field = self.field()
        size, free = field.basis.shape
        if free > MAX_SPECTRUM:
            raise LimitError(f"The spectrum has {free} exponents; the limit is {MAX_SPECTRUM}.")
        # A frame in general position, since the axes may lie in invariant subspaces.
        frame = np.linalg.qr(np.random.default_rng(0).normal(size=(free, free)))[0]
        state = np.concatenate([self._state(start), np.zeros(free), frame.ravel()])
        accuracy = np.where(np.arange(len(state)) < size, 1e-11, 1e-7)
        end = _integrate(field, state, np.array([0, _checked_duration(duration)]), accuracy)[-1]
        exponents: Floats = end[size : size + free] / duration
        return np.sort(exponents)[::-1]

    def poincare_section(
        self, start: ProfileLike, duration: float, normal: ArrayLike, offset: float = 0.0
    ) -> Trajectory:
        """Where the path crosses the plane normal · x = offset, in either direction.

        `normal` has a weight for each action, player after player.
        """
        normal = checked_table(normal, (sum(self.game.action_counts),), "normal")
        points = math.ceil(_checked_duration(duration) * self._speed * 20) + 1
        path = self.trajectory(start, duration, points)
        states = np.column_stack([*path.strategies, path.times])
        height = states[:, :-1] @ normal - checked_table(offset, (), "offset")
        before = np.flatnonzero((height[:-1] > 0) != (height[1:] > 0))
        share = (height[before] / (height[before] - height[before + 1]))[:, np.newaxis]
        crossings = (1 - share) * states[before] + share * states[before + 1]
        return Trajectory(crossings[:, -1], self._split(crossings))

    def field(self) -> fields.Field:
        scale = self.temperature or self._span / 20
        if self.rule == "gradient_ascent":
            scale = 0.01 / self._span
        rule = fields.RULES.index(self.rule)
        return fields.Field(self.game, rule, scale, self.foresight, self.tracking)

    def point(self, profile: ProfileLike) -> Floats:
        """A profile as a point of the `field`."""
        counts = self.game.action_counts
        if not hasattr(profile, "__len__") or len(profile) != len(counts):
            raise InputError(f"A profile needs a strategy for each of {len(counts)} players.")
        strategies = [
            checked_distribution(strategy, (count,), f"The strategy of player {player}")
            for player, (strategy, count) in enumerate(zip(profile, counts, strict=True))
        ]
        return np.concatenate([x / x.sum() for x in strategies] * (2 if self.foresight else 1))

    @property
    def _span(self) -> float:
        return float(np.ptp(self.game.payoffs.reshape(self.game.players, -1), axis=1).max()) or 1.0

    @property
    def _speed(self) -> float:
        return 1.0 if self.rule == "smooth_fictitious_play" else self._span

    def _state(self, profile: ProfileLike) -> Floats:
        state = self.point(profile)
        if self.rule == "replicator":
            shares = state[: sum(self.game.action_counts)]
            shares[:] = np.log(shares, where=shares > 0, out=np.full_like(shares, _EXTINCT))
        return state

    def _split(self, points: Floats) -> list[Floats]:
        return np.split(points, np.cumsum(self.game.action_counts), axis=-1)[:-1]

    def _starts(self) -> Iterator[Floats]:
        counts, generator = self.game.action_counts, np.random.default_rng(0)
        yield from map(np.concatenate, nash(self.game))
        faces = [list(islice(product((0, 1), repeat=n), 1, _MOST_FACES)) for n in counts]
        for supports in islice(product(*faces), _MOST_FACES):
            yield np.concatenate([np.divide(x, sum(x)) for x in supports])
        for _ in range(_RANDOM_STARTS):
            yield np.concatenate([generator.dirichlet(np.ones(n)) for n in counts])


def _settle(field: fields.Field, start: Floats) -> Floats:
    basis = field.basis
    if not np.abs(field.velocity(start)).max():
        return start
    shift = root(  # type: ignore[call-overload]
        lambda x: field.velocity(start + basis @ x) @ basis,
        np.zeros(basis.shape[1]),
        jac=lambda x: field.jacobian(start + basis @ x),
        method="lm",
        tol=1e-15,
    )
    return np.asarray(start + basis @ shift.x)


def _checked_duration(duration: float) -> float:
    if not (isinstance(duration, int | float | np.integer) and 0 < duration <= 1e12):
        raise InputError(f"duration must be a positive number up to 1e12, not {duration!r}.")
    return float(duration)


def _integrate(field: fields.Field, state: Floats, times: Floats, accuracy: Any) -> Floats:
    # LSODA copes with the stiffness of foresight, and odeint steps it without returning to Python.
    try:
        with warnings.catch_warnings(action="error", category=ODEintWarning):
            return odeint(field.flow, state, times, rtol=accuracy, atol=accuracy, mxstep=2**31 - 1)
    except ODEintWarning as warning:
        raise SolverError(f"The integration failed: {str(warning).partition('.')[0]}.") from None
