"""Pictures of chains, dynamics and populations.

Each function draws on the `Axes` given, or on those of a new figure, and returns them.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch
from scipy.sparse.csgraph import dijkstra

from netgames.analysis.assembly import Assemblies
from netgames.analysis.chain import Chain
from netgames.analysis.dynamics import Dynamics
from netgames.analysis.stability import PerturbedChain
from netgames.analysis.trajectory import Trajectory
from netgames.core.arrays import Floats
from netgames.errors import InputError, LimitError
from netgames.games import GameLike, load_game
from netgames.games.text import printable
from netgames.solvers.payoffs import check_player

MAX_DRAWN_STATES = 40

_SIZE = (5.2, 4.6)
_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])
_REST_COLOURS = {"stable": "black", "neutral": "0.65", "unstable": "white"}
_KIND_COLOURS = {"settles": "#a1d99b", "cycles": "#fdae6b", "wanders": "#9ecae1"}
_PLAIN: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}


def plot_chain(chain: Chain, axes: Axes | None = None) -> Axes:
    """Each state by the joint action that leads to it, in columns by the round that first does."""
    _check_drawable(chain.states, "states")
    graph = chain.graph
    origins = np.flatnonzero(graph.start)
    columns = dijkstra(graph.moves, indices=origins, unweighted=True, min_only=True).astype(int)
    heights = np.bincount(columns)
    ranks = np.lexsort([graph.joints, columns]).argsort()
    rows = ranks - (heights.cumsum() - (heights + 1) / 2)[columns]
    labels = [chain.label(joint) for joint in np.ndindex(chain.game.action_counts)] + ["start"]
    names = [
        labels[joint] + f"\n{lost:.2g} unexplored" * bool(lost)
        for joint, lost in zip(graph.joints, graph.lost, strict=True)
    ]
    colours = ["white"] * chain.states
    for outcome, states in chain.outcome_states.items():
        for state in states:
            colours[state] = _KIND_COLOURS[outcome.kind]
    moves = graph.moves.tocoo()
    arrows = zip(*moves.coords, ("" if p == 1 else f"{p:.2g}" for p in moves.data), strict=True)
    width = max(1.6, 0.9 + 0.08 * max(map(len, labels))) * len(heights)
    axes = _axes(axes, (min(max(width, 4), 40), max(heights.max() + 0.6, 2.6)))
    _draw_graph(axes, np.column_stack([columns, np.negative(rows)]), names, colours, list(arrows))
    kinds = dict.fromkeys(x.kind for x in chain.outcomes)
    if keys := [Patch(color=_KIND_COLOURS[kind], label=kind) for kind in kinds]:
        axes.legend(handles=keys, loc="lower left", frameon=False, fontsize="small")
    return axes


def plot_tree(
    chain: PerturbedChain,
    root: int | None = None,
    label: Callable[[Any], object] = str,
    axes: Axes | None = None,
) -> Axes:
    """A minimum resistance tree, by default into a stable class. `label` names a first state."""
    _check_drawable(len(chain.classes), "classes")
    root = int(chain.potentials.argmin()) if root is None else root
    tree = chain.tree(root)
    members = [root, *tree]
    places = _tree_layout([-1, *(members.index(after) for after in tree.values())])
    names = [printable(str(label(chain.classes[member][0]))) for member in members]
    arrows = [
        (members.index(node), members.index(after), f"{chain.resistances[node, after]:.3g}")
        for node, after in tree.items()
    ]
    axes = _axes(axes, (max(np.ptp(places[:, 0]) * 0.9 + 1, 3), np.ptp(places[:, 1]) + 1.5))
    _draw_graph(axes, places, names, [_KIND_COLOURS["settles"]] + ["white"] * len(tree), arrows)
    return axes


def plot_phase_portrait(
    dynamics: Dynamics, paths: Sequence[Trajectory] = (), axes: Axes | None = None
) -> Axes:
    """The flow of a 2×2 game and `paths`. Stable rest points are black, and unstable ones white."""
    game = dynamics.game
    if game.action_counts != (2, 2):
        raise InputError(f"A phase portrait needs a 2×2 game, not {game!r}. Try plot_simplex.")
    _check_paths(paths, game.action_counts)
    field, grid = dynamics.replace(foresight=0.0).field(), np.linspace(0, 1, 41)
    flow = np.array([[field.velocity(np.array([x, 1 - x, y, 1 - y])) for x in grid] for y in grid])
    axes = _axes(axes)
    axes.streamplot(grid, grid, flow[..., 0], flow[..., 2], color="0.7", linewidth=0.7, density=0.9)
    for path in paths:
        _draw_path(axes, np.column_stack([strategy[:, 0] for strategy in path.strategies]))
    for point in dynamics.rest_points():
        place, colour = (x[0] for x in point.profile), _REST_COLOURS[point.stability]
        axes.plot(*place, "o", color=colour, mec="black", markersize=8, zorder=5)
    names = zip(game.player_names, game.action_names, strict=True)
    across, up = (printable(f"P({player} plays {actions[0]})") for player, actions in names)
    axes.set_xlabel(across, parse_math=False)
    axes.set_ylabel(up, parse_math=False)
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), aspect="equal")
    axes.set_title(printable(game.title), parse_math=False)
    return axes


def plot_simplex(
    game: GameLike, paths: Sequence[Trajectory], player: int = 0, axes: Axes | None = None
) -> Axes:
    """The paths of a player who has three actions. A dot marks where each begins."""
    game = load_game(game)
    check_player(game, player)
    if (count := game.action_counts[player]) != 3:
        raise InputError(f"A simplex needs three actions, but player {player} has {count}.")
    _check_paths(paths, game.action_counts)
    axes = _axes(axes)
    axes.fill(*_TRIANGLE.T, facecolor="none", edgecolor="0.4")
    for corner, name in zip(_TRIANGLE, game.action_names[player], strict=True):
        axes.text(corner[0], corner[1] + (0.04 if corner[1] else -0.05), printable(name), **_PLAIN)
    for path in paths:
        _draw_path(axes, path.strategies[player] @ _TRIANGLE)
    axes.set(xlim=(-0.1, 1.1), ylim=(-0.1, 0.96), aspect="equal")
    axes.set_axis_off()
    axes.set_title(printable(game.title), parse_math=False)
    return axes


def plot_poincare(
    sections: Sequence[Trajectory],
    x: tuple[int, int] = (0, 0),
    y: tuple[int, int] = (1, 1),
    axes: Axes | None = None,
) -> Axes:
    """Crossings from `poincare_section`. Each axis shows one (player, action) probability."""
    try:
        points = [[s.strategies[player][:, action] for player, action in (x, y)] for s in sections]
    except IndexError, TypeError, ValueError, AttributeError:
        raise InputError("Give a list of sections, and a (player, action) for x and y.") from None
    axes = _axes(axes)
    for crossings in points:
        axes.plot(*crossings, ".", markersize=1.2, markeredgewidth=0)
    axes.set_xlabel("P(player {} plays {})".format(*x))
    axes.set_ylabel("P(player {} plays {})".format(*y))
    return axes


def plot_assemblies(result: Assemblies, run: int = 0, axes: Axes | None = None) -> Axes:
    """Every assembly at the end of a run: whole ones green, and the others with their gaps."""
    parts, parents = result.parts(run), [-1, *result.target]
    shape = _tree_layout(parents)
    cell = np.ptp(shape, axis=0) + 1.3
    across = math.ceil(math.sqrt(len(parts) * cell[1] / cell[0] * 1.6))
    bonds, atoms, gaps, colours = [], [], [], []
    for index, part in enumerate(parts):
        places = shape + cell * (index % across, -(index // across))
        bonds += [places[[node, parents[node]]] for node in part[1:]]
        atoms.append(places[list(part)])
        gaps.append(np.delete(places, part, axis=0))
        colours += ["#31a354" if len(part) == len(parents) else "#e6550d"] * len(part)
    axes, size = _axes(axes, (5.2, 3.4)), min(60, 9000 / (across * cell[0]) ** 2 * 2)
    axes.add_collection(LineCollection(bonds, colors="0.35", linewidths=1, zorder=1))
    (gap_x, gap_y), (x, y) = np.vstack(gaps).T, np.vstack(atoms).T
    axes.scatter(gap_x, gap_y, s=size, facecolors="none", edgecolors="0.8")
    axes.scatter(x, y, s=size, c=colours)
    axes.set_title(f"{len(parts)} assemblies, {result.complete[run, -1]} whole")
    axes.set_aspect("equal")
    axes.set_axis_off()
    return axes


def _axes(axes: Axes | None, size: tuple[float, float] = _SIZE) -> Axes:
    return Figure(figsize=size, layout="constrained").add_subplot() if axes is None else axes


def _check_drawable(count: int, things: str) -> None:
    if count > MAX_DRAWN_STATES:
        raise LimitError(f"The chain has {count:,} {things}; {MAX_DRAWN_STATES} can be drawn.")


def _check_paths(paths: Sequence[Trajectory], counts: tuple[int, ...]) -> None:
    for path in paths:
        if not isinstance(path, Trajectory) or tuple(x.shape[1] for x in path.strategies) != counts:
            raise InputError("paths must be a list of trajectories in this game.")


def _draw_path(axes: Axes, points: Floats) -> None:
    (line,) = axes.plot(*points.T, linewidth=1)
    axes.plot(*points[:1].T, "o", color=line.get_color(), markersize=4)


def _tree_layout(parents: Sequence[int]) -> Floats:
    """Node 0 on top, the leaves side by side, and each parent over the middle of its children."""
    children: list[list[int]] = [[] for _ in parents]
    for node, parent in enumerate(parents[1:], start=1):
        children[parent].append(node)
    places, pending, order, leaves = np.zeros((len(parents), 2)), [0], [], 0
    while pending:
        order.append(node := pending.pop())
        places[children[node], 1] = places[node, 1] - 1
        places[node, 0], leaves = leaves, leaves + (not children[node])
        pending += reversed(children[node])
    for node in reversed(order):
        if children[node]:
            places[node, 0] = places[children[node], 0].mean()
    return places


def _draw_graph(
    axes: Axes,
    places: Floats,
    names: Sequence[str],
    colours: Sequence[str],
    arrows: Sequence[tuple[Any, Any, str]],
) -> None:
    boxes = [
        axes.text(x, y, name, size=9, bbox={"boxstyle": "round", "facecolor": colour}, **_PLAIN)
        for (x, y), name, colour in zip(places, names, colours, strict=True)
    ]
    style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 10, "color": "0.35"}
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
    pairs = {(source, target) for source, target, _ in arrows}
    for source, target, text in arrows:
        start, end = places[source], places[target]
        if source == target:
            ends, middle = (
                (start + np.array([x, 0.12]) for x in (-0.07, 0.07)),
                start + np.array([0, 0.34]),
            )
            axes.add_patch(
                FancyArrowPatch(*map(tuple, ends), connectionstyle="arc3,rad=-1.3", **style)
            )
        else:
            # Bend past the boxes in between, and away from an arrow that comes back.
            is_near = abs(end[0] - start[0]) == 1 or abs(end[1] - start[1]) == 1
            bend = 0.0 if is_near and (target, source) not in pairs else 0.3
            patches = {
                "patchA": boxes[source].get_bbox_patch(),
                "patchB": boxes[target].get_bbox_patch(),
            }
            arrow = style | patches | {"connectionstyle": f"arc3,rad={bend}"}
            axes.annotate("", tuple(end), tuple(start), arrowprops=arrow, zorder=4)
            gap = end - start
            middle = start + 0.55 * gap + bend / 3 * np.array([gap[1], -gap[0]])
        axes.text(
            middle[0], middle[1], text, size=8, bbox=backing if text else None, zorder=5, **_PLAIN
        )
    low, high = places.min(axis=0) - 0.5, places.max(axis=0) + 0.5
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
