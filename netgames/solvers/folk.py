"""The payoffs that patient players can sustain in a repeated two-player game."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from netgames.core.arrays import Floats
from netgames.games import GameLike, load_game
from netgames.solvers.minimax import security
from netgames.solvers.payoffs import TOLERANCE, check_two_players


class FolkRegion(NamedTuple):
    """Polygons are their corners, anticlockwise; a segment has two, and a point one."""

    feasible: Floats
    security: Floats
    sustainable: Floats


def folk_region(game: GameLike) -> FolkRegion:
    """The feasible payoffs, and those among them that give each player its security value."""
    game = load_game(game)
    check_two_players(game, "The folk-theorem region")
    points = game.payoffs.reshape(2, -1).T
    floor = np.array([security(game, player).value for player in (0, 1)])
    scale = np.ptp(points, axis=0)
    scale[scale == 0] = 1
    # In these coordinates the players' scales are alike, and the region is a quadrant's part.
    surplus = (points - floor) / scale
    corners = _hull(surplus)
    sustainable = _clip(_clip(surplus[corners], axis=0), axis=1)
    return FolkRegion(points[corners], floor, floor + scale * sustainable[_hull(sustainable)])


def _hull(points: Floats) -> list[int]:
    """The indices of the corners of the points' convex hull."""
    along = points[:, np.ptp(points, axis=0).argmax()]
    if np.ptp(along) <= TOLERANCE:
        return [0]
    try:
        return [int(i) for i in ConvexHull(points, qhull_options=f"E{TOLERANCE / 100}").vertices]
    except QhullError:  # the points lie on a line
        return [int(along.argmin()), int(along.argmax())]


def _clip(polygon: Floats, axis: int) -> Floats:
    """The part of a convex polygon where coordinate `axis` is not negative."""
    kept = []
    for here, there in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        if here[axis] >= -TOLERANCE:
            kept.append(here)
        if min(here[axis], there[axis]) < -TOLERANCE and max(here[axis], there[axis]) > 0:
            crossing = here + (there - here) * here[axis] / (here[axis] - there[axis])
            crossing[axis] = 0
            kept.append(crossing)
    return np.array(kept)
