"""Nash equilibria: which method suits a game, and how much its answer covers."""

from collections.abc import Iterable

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.games import GameLike, load_game
from netgames.solvers import bimatrix
from netgames.solvers.dominance import pure_survivors
from netgames.solvers.logit import limiting_equilibrium
from netgames.solvers.payoffs import JointAction, Profile, losses, unit_losses

MAX_LISTED_PURE = 1000
"""Pure equilibria that `nash` lists for a game that it cannot enumerate."""


class Equilibria(list[Profile]):
    """A list of profiles that says whether it holds every extreme equilibrium of its game."""

    def __init__(self, profiles: Iterable[Profile], *, complete: bool) -> None:
        super().__init__(profiles)
        self.complete = complete

    def __repr__(self) -> str:
        return f"Equilibria({super().__repr__()}, complete={self.complete})"


def nash(game: GameLike) -> Equilibria:
    """Nash equilibria, at least one, each checked by its regret.

    With two players these are all the extreme equilibria, and `complete` is true. If more players,
    or too many actions, are left once dominated actions are removed, they are the pure equilibria
    or else one mixed one, and `complete` is false.
    """
    payoffs = load_game(game).payoffs
    counts = payoffs.shape[1:]
    kept = pure_survivors(payoffs)
    if tuple(map(len, kept)) != counts:
        payoffs = payoffs[np.ix_(np.arange(len(counts)), *kept)]
    unit = unit_losses(payoffs)

    found = bimatrix.extreme_equilibria(payoffs, unit) if len(counts) == 2 else None
    complete = found is not None
    if found is None:
        pure = _pure(unit)
        found = [_as_profile(unit, actions) for actions in pure[:MAX_LISTED_PURE]] or [_mixed(unit)]
        choosers = sum(len(actions) > 1 for actions in kept)
        complete = choosers <= 1 and len(pure) <= MAX_LISTED_PURE
    if unit.shape[1:] != counts:
        found = [tuple(map(_widen, profile, kept, counts)) for profile in found]
    return Equilibria(found, complete=complete)


def one_nash(game: GameLike) -> Profile:
    """One Nash equilibrium, pure if there is one, without the cost of looking for them all."""
    unit = unit_losses(load_game(game).payoffs)
    pure = _pure(unit)
    return _as_profile(unit, pure[0]) if len(pure) else _mixed(unit)


def pure_nash(game: GameLike) -> list[JointAction]:
    """The joint actions from which no player gains by deviating, in index order."""
    return list(map(tuple, _pure(losses(load_game(game).payoffs)).tolist()))


def _pure(shortfall: Floats) -> Ints:
    return np.argwhere(~shortfall.any(axis=0))


def _mixed(unit: Floats) -> Profile:
    return (bimatrix.lemke_howson(unit) if len(unit) == 2 else None) or limiting_equilibrium(unit)


def _as_profile(unit: Floats, actions: Ints) -> Profile:
    return tuple(_widen(1.0, action, n) for action, n in zip(actions, unit.shape[1:], strict=True))


def _widen(probabilities: Floats | float, actions: Ints, count: int) -> Floats:
    strategy = np.zeros(count)
    strategy[actions] = probabilities
    return strategy
