"""A chain's findings as plain data, and as tables for the terminal."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from netgames.analysis.chain import Bounds, Chain
from netgames.games.text import printable

_MAX_ROWS, _MAX_LISTED, _LEAST_SHOWN = 30, 8, 5e-7


def build_report(chain: Chain, round: int | None) -> dict[str, Any]:
    tables = {"long_run": chain.long_run} | ({"round": chain.distribution(round)} if round else {})
    return {
        "game": chain.game.title,
        "actions": chain.game.action_names,
        "learners": list(map(str, chain.learners)),
        "states": chain.states,
        "unexplored": chain.unexplored,
        "obstacles": chain.obstacles,
        "approximations": chain.approximations,
        "outcomes": [
            x._asdict() | {"expected_rounds": chain.expected_rounds(x)} for x in chain.outcomes
        ],
        **{
            name: {"lower": x.lower.tolist(), "upper": x.upper.tolist()}
            for name, x in tables.items()
        },
    }


def render_chain(chain: Chain, round: int | None) -> Iterator[RenderableType]:
    """Every cell is `Text`, so no label is read as markup."""
    lineup = " and ".join(dict.fromkeys(map(str, chain.learners)))
    yield Text(printable(f"{chain.game.title or 'Game'}: {lineup}"), style="bold")
    yield Text(f"{chain.states:,} states")
    rows = [
        [
            " ".join([x.kind, *map(chain.label, x.actions[:_MAX_LISTED])])
            + " ..." * (len(x.actions) > _MAX_LISTED),
            _interval(x.probability, min(x.probability + chain.unexplored, 1)),
            f"{chain.expected_rounds(x):.4g}",
        ]
        for x in chain.outcomes[:_MAX_ROWS]
    ]
    if rows:
        yield _table(["Outcome", "Probability", "Expected from round"], rows, len(chain.outcomes))

    columns = {f"In round {round:,}": chain.distribution(round)} if round else {}
    if chain.outcomes:
        columns["In the long run"] = chain.long_run
    if columns:
        yield _distributions(chain, columns)
    if chain.obstacles:
        advice = "--round gives the distribution in an early round." * (not round)
        yield Text(" ".join([f"Unexplored: {chain.unexplored:.6g}.", *chain.obstacles, advice]))
    yield from (Text(f"Approximate: {sentence}") for sentence in chain.approximations)


def _distributions(chain: Chain, columns: dict[str, Bounds]) -> Table:
    most = np.stack([bounds.lower for bounds in columns.values()]).max(axis=0)
    joints = sorted(map(tuple, np.argwhere(most >= _LEAST_SHOWN).tolist()), key=lambda x: -most[x])
    rows = [
        [chain.label(joint), *(_interval(x.lower[joint], x.upper[joint]) for x in columns.values())]
        for joint in joints[:_MAX_ROWS]
    ]
    return _table(["Joint action", *columns], rows, len(joints))


def _interval(lower: float, upper: float) -> str:
    return f"{lower:.6f}" if upper - lower < _LEAST_SHOWN else f"{lower:.6f} to {upper:.6f}"


def _table(header: list[str], rows: list[list[str]], count: int) -> Table:
    caption = f"and {count - len(rows):,} more" if count > len(rows) else None
    table = Table(*header, box=box.SIMPLE_HEAD, caption=caption)
    for row in rows:
        table.add_row(*map(Text, row))
    return table
