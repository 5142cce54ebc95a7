"""A report as tables for the terminal. Every cell is `Text`, so no label is read as markup."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from rich import box
from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from netgames.games.text import printable
from netgames.solvers.report import Report

MAX_ROWS = 100


def render_report(report: Report) -> Iterator[RenderableType]:
    players, actions = report["players"], report["actions"]
    size = "×".join(str(len(names)) for names in actions)
    yield Text(printable(f"{report['title'] or 'Game'} ({size})"), style="bold")

    equilibria = report["nash"]["equilibria"]
    scope = f"all {len(equilibria):,} extreme ones" if len(equilibria) > 1 else "there is only one"
    if not report["nash"]["complete"]:
        scope = f"{len(equilibria):,} verified, and there may be others"
    yield from _profiles(f"Nash equilibria: {scope}", equilibria, report)
    if logit := report.get("logit"):
        heading = f"Logit equilibrium at temperature {logit['temperature']:g}"
        yield from _profiles(heading, [logit], report)

    for key in ("correlated", "coarse_correlated"):
        if found := report.get(key):
            heading = f"{_name(key)} equilibrium, {found['objective']}"
            advice = zip(found["joint_actions"], found["probabilities"], strict=True)
            yield from _table(
                f"{heading}: payoffs {_numbers(found['payoffs'])}",
                [*players, "probability"],
                [[*_labels(joint, actions), _number(p)] for joint, p in advice],
            )
    if "security" in report:
        guarantees = zip(players, report["security"], actions, strict=True)
        yield from _table(
            "Security",
            ["player", "value", "strategy"],
            [[p, _number(s["value"]), _mix(s["strategy"], names)] for p, s, names in guarantees],
        )
    yield from _table("Properties", [], list(_properties(report)))


def _properties(report: Report) -> Iterator[tuple[str, str]]:
    actions = report["actions"]
    if "classes" in report:
        yield "Classes", ", ".join(report["classes"]) or "none"
    if "undominated" in report:
        for player, kept, names in zip(
            report["players"], report["undominated"], actions, strict=True
        ):
            survivors = ", ".join(names[action] for action in kept)
            yield f"Undominated, {player}", "all" if len(kept) == len(names) else survivors
    for key in ("payoff_dominant", "risk_dominant"):
        if key in report:
            yield _name(key), ", ".join(_labels(report[key], actions)) if report[key] else "none"
    if "price_of_anarchy" in report:
        yield "Price of anarchy", f"{float(report['price_of_anarchy']):.6g}"
    if "folk_region" in report:
        yield "Folk region", " ".join(f"({_numbers(corner)})" for corner in report["folk_region"])
    for key, reason in report["skipped"].items():
        yield _name(key), f"Not given. {reason}"


def _profiles(heading: str, profiles: list[Report], report: Report) -> Iterator[RenderableType]:
    rows = [
        [
            *map(_mix, profile["strategies"], report["actions"], strict=True),
            _numbers(profile["payoffs"]),
            f"{profile['regret']:.2g}",
        ]
        for profile in profiles
    ]
    return _table(heading, [*report["players"], "payoffs", "regret"], rows)


def _table(
    heading: str, columns: list[str], rows: Sequence[Sequence[str]]
) -> Iterator[RenderableType]:
    headers = (Column(Text(printable(column)), overflow="fold") for column in columns)
    table = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False, show_header=bool(columns))
    for row in rows[:MAX_ROWS]:
        table.add_row(*(Text(printable(cell)) for cell in row))
    yield Text(f"\n{heading}", style="bold")
    yield table
    if len(rows) > MAX_ROWS:
        yield Text(f" and {len(rows) - MAX_ROWS:,} more, which --json lists")


def _name(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _labels(joint: Sequence[int], actions: Sequence[Sequence[str]]) -> list[str]:
    return [names[action] for action, names in zip(joint, actions, strict=True)]


def _mix(strategy: list[float], names: Sequence[str]) -> str:
    played = [(name, p) for name, p in zip(names, strategy, strict=True) if p > 0]
    if len(played) == 1:
        return played[0][0]
    return ", ".join(f"{name}={_number(p)}" for name, p in played)


def _numbers(values: Iterable[float]) -> str:
    return ", ".join(map(_number, values))


def _number(value: float) -> str:
    """A small fraction where the value is one, and otherwise six digits."""
    fraction = Fraction(value).limit_denominator(99)
    is_fraction = abs(value) < 100 and abs(fraction - value) <= 1e-12 * abs(value)
    return str(fraction) if is_fraction else f"{value:.6g}"
