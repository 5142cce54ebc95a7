"""An ad-hoc network as text and as a picture."""

from typing import TYPE_CHECKING, Any

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.envs.adhoc.forest import name_components
from netgames.envs.adhoc.network import Network

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INK, _FAINT, _MOBILE, _FLOW, _JAMMER = "#22303c", "#7b8794", "#e8590c", "#ffd43b", "#c92a2a"
_LARGEST = "#1c7ed6"
_OTHERS = ("#2f9e44", "#9c36b5", "#0c8599", "#d6336c", "#846358", "#74b816", "#5f3dc4", "#495057")
_FORMATS = {"connectivity": ".0%", "delivery_ratio": ".0%", "mean_hop": ".2f", "delay": ".1f"}


def _figures(world: Network) -> dict[str, str]:
    return {"step": f"{world.round[0]:,}"} | {
        name.replace("_", " "): format(value, _FORMATS.get(name, ",.0f"))
        for name, value in zip(world.rules.reports, world.reports[:, 0], strict=True)
    }


def text(world: Network) -> str:
    lines = [", ".join(f"{name} {value}" for name, value in _figures(world).items())]
    places = world.places[0, world.rules.static_nodes :]
    return "\n".join(lines + [f"mover_{i}: ({x:.2f}, {y:.2f})" for i, (x, y) in enumerate(places)])


def draw(world: Network, figure: "Figure") -> None:
    """Static nodes and links in the colour of their component, over the paths of the flows."""
    from matplotlib.collections import LineCollection, PathCollection
    from matplotlib.patches import Circle

    rules, places, scene = world.rules, world.places[0], world.scene()
    static, edge = rules.static_nodes, 1.06 * rules.radius
    axes = figure.add_axes((0, 0, 0.75, 1), aspect=1, xlim=(-edge, edge), ylim=(-edge, edge))
    axes.set_axis_off()
    axes.add_patch(Circle((0, 0), rules.radius, facecolor="#f5f7fa", edgecolor="#dde3ea", zorder=0))
    names = name_components(len(places), scene.links)
    is_largest = names == np.bincount(names[:static]).argmax()
    colours = np.where(is_largest, _LARGEST, np.array(_OTHERS)[names % len(_OTHERS)])
    scale = min(1.3, max(0.15, 9 / len(places) ** 0.5))

    def lines(ends: Ints, width: float, **style: Any) -> None:
        segments = list(places[ends])
        axes.add_collection(LineCollection(segments, linewidths=width * scale, zorder=1, **style))

    def dots(points: Floats, size: float | Floats, label: str, **style: Any) -> None:
        if len(points):
            x, y = points.T
            axes.scatter(x, y, size * scale**2, label=label, linewidths=scale, **style)

    is_relayed = scene.links.max(axis=1, initial=0) >= static
    if len(rules.flow_pairs) or scene.backlogs is not None:
        lines(scene.hops, 6, color=_FLOW, capstyle="round", label="traffic")
    lines(scene.links[~is_relayed], 1.2, colors=colours[scene.links[~is_relayed, 0]], alpha=0.55)
    lines(scene.links[is_relayed], 1.2, color=_MOBILE, alpha=0.7)
    if scene.backlogs is not None:
        dots(
            places, 900 * scene.backlogs**0.5, "queue", color=_FAINT, alpha=0.35, edgecolors="none"
        )
    dots(places[:static], 45, "static", c=colours[:static], edgecolors="white")
    dots(places[static:], 55, "mobile", color=_MOBILE, marker="D", edgecolors="white")
    for column, (label, marker) in enumerate([("source", "o"), ("receiver", "s")]):
        ends = places[np.unique(rules.flow_pairs[:, column])]
        dots(ends, 130, label, marker=marker, facecolors="none", edgecolors=_INK)
    dots(places[scene.jammed], 160, "jammer", color=_JAMMER, marker="x")

    figures = _figures(world)
    pitch = min(0.12, 0.62 / len(figures))
    for row, (name, value) in enumerate(figures.items()):
        figure.text(0.78, 0.95 - row * pitch, name, size=min(10, 120 * pitch), color=_FAINT)
        figure.text(0.78, 0.94 - row * pitch, value, size=150 * pitch, color=_INK, va="top")
    key = figure.legend(loc="lower left", bbox_to_anchor=(0.76, 0.01), frameon=False, fontsize=9)
    for handle in key.legend_handles:
        if isinstance(handle, PathCollection):
            handle.set_sizes([50])
            if handle.get_label() == "static":  # or it would follow node 0 from frame to frame
                handle.set_facecolor(_LARGEST)
