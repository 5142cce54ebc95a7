"""What foresight stabilises, and which equilibria survive it (Shamma)."""

import math

import numpy as np
from scipy.optimize import bisect

from netgames.analysis.dynamics import NEUTRAL, Dynamics, ProfileLike
from netgames.core.arrays import Floats
from netgames.errors import InputError
from netgames.games import GameLike, load_game
from netgames.solvers import pure_nash
from netgames.solvers.payoffs import JointAction

_GAINS = np.append(0, np.geomspace(1e-4, 100, 2000))


def stabilising_gains(
    dynamics: Dynamics, profile: ProfileLike, tracking: float | None = None
) -> list[tuple[float, float]]:
    """The intervals of the foresight gain, up to 100, in which a rest point is stable.

    `tracking` replaces that of `dynamics`, and may be `math.inf`. An interval narrower than 1% of
    its gain can be missed.
    """
    if tracking != math.inf:
        tracking = dynamics.replace(
            tracking=dynamics.tracking if tracking is None else tracking
        ).tracking
    probe = dynamics.replace(foresight=1.0, tracking=1.0)
    jacobian = probe.field().jacobian(probe.point(probe.linearise(profile).profile))
    free = len(jacobian) // 2
    to_forecast, identity = -jacobian[:free, free:], np.eye(free)
    plain = jacobian[:free, :free] - to_forecast
    margin = NEUTRAL * np.abs(plain).max(initial=0)

    def growth(gain: float) -> float:
        if tracking == math.inf:  # the averages' own fast modes, and the slow ones that remain
            fast = gain * to_forecast - identity
            systems = [fast, -np.linalg.lstsq(fast, plain)[0]]
        else:
            lead, trail = gain * tracking * to_forecast, tracking * identity
            systems = [np.block([[plain + lead, -lead], [trail, -trail]])]
        return float(np.linalg.eigvals(systems).real.max(initial=-math.inf) + margin)

    is_stable = np.array([growth(gain) < 0 for gain in _GAINS])
    inner = [bisect(growth, *_GAINS[i : i + 2]) for i in np.flatnonzero(np.diff(is_stable))]
    ends = [*_GAINS[:1][is_stable[:1]], *inner, *_GAINS[-1:][is_stable[-1:]]]
    return [(float(low), float(high)) for low, high in zip(ends[::2], ends[1::2], strict=True)]


def foresight_bounds(game: GameLike) -> dict[JointAction, Floats]:
    """For each pure equilibrium, the foresight above which each player destabilises it.

    This is for `propensity_reinforcement` on raw payoffs: the least (u* - u + 1) / u over the
    payoffs u of deviations. It changes if payoffs are shifted or scaled.
    """
    payoffs = load_game(game).payoffs
    if payoffs.min() < 0:
        raise InputError(
            f"Foresight bounds need payoffs of at least 0, but one is {payoffs.min():g}."
        )
    bounds = {}
    for joint in pure_nash(payoffs):
        bounds[joint] = np.full(len(joint), math.inf)
        for player, table in enumerate(payoffs):
            own = table[*joint[:player], :, *joint[player + 1 :]]
            if rival := np.delete(own, joint[player]).max(initial=0):
                bounds[joint][player] = (table[joint] - rival + 1) / rival
    return bounds


def foresight_dominant(game: GameLike) -> list[JointAction]:
    """The pure equilibria that withstand the most foresight, if every player has it."""
    least = {joint: bounds.min() for joint, bounds in foresight_bounds(game).items()}
    most = max(least.values(), default=0)
    return [joint for joint, bound in least.items() if math.isclose(bound, most)]
