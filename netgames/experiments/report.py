"""The report: one self-contained HTML page, with each figure and table also in files of its own."""

import base64
import re
from html import escape
from itertools import chain, count
from pathlib import Path
from string import Template

from matplotlib.figure import Figure

from netgames.core.atomic import write_atomically
from netgames.experiments import figures
from netgames.experiments.plotting import as_bytes, paper_style
from netgames.experiments.results import Results, write_csv
from netgames.experiments.summaries import cross_play_table, group_table, setup_table, task_table
from netgames.experiments.table import Table

DETAILED_TASKS = 40
"""Tasks past this many have no section of their own, but still count in sweeps and scores."""

_PAGE = Template("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>$title</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: white;
  max-width: 76rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dae1; }
img { display: block; max-width: 100%; max-height: 36rem; margin: 1rem 0; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; text-align: left; white-space: nowrap; }
td.wrap { white-space: normal; }
th { border-bottom: 2px solid #1c2430; }
tbody tr:nth-child(even) { background: #f2f5f8; }
.note { color: #566170; font-size: 13px; }
nav { columns: 18rem; }
nav a { display: block; }
</style>
<h1>$title</h1>
<nav>$contents</nav>
$sections
<p class=note>$versions</p>
</html>
""")


def write_report(results: Results) -> Path:
    for name in ("leaderboard", "aggregates", "comparisons"):
        write_csv(results.folder / f"{name}.csv", getattr(results, name))
    page = _Page(results.folder)
    with paper_style():
        for group in results.groups:
            if table := group_table(results, group):
                page.begin(table.title)
                page.add_table(table, group_table(results, group, brief=True))
                if len(results.tasks) > 1:
                    page.add_figure("profiles", figures.profiles(results, group))
        for family, labels in list(_sweeps(results).items())[:DETAILED_TASKS]:
            page.begin(f"Sweep: {family}")
            page.add_figure("sweep", figures.sweep(results, labels))
        for label in list(results.tasks)[:DETAILED_TASKS]:
            page.begin(label)
            page.add_table(task_table(results, label), task_table(results, label, brief=True))
            page.add_figure("curves", figures.learning_curves(results, label))
            if results.tasks[label]["mode"] == "cross_play":
                page.add_table(cross_play_table(results, label), name="_cross_play")
                page.add_figure("cross_play", figures.cross_play(results, label))
    if (hidden := len(results.tasks) - DETAILED_TASKS) > 0:
        page.begin(f"{hidden:,} more tasks are in leaderboard.csv")
    page.begin("Set-up")
    page.add_table(setup_table(results, list(results.tasks)[:DETAILED_TASKS]))
    versions = ", ".join(f"{name} {x}" for name, x in results.manifest["versions"].items())
    html = _PAGE.substitute(
        title=escape(results.manifest["title"]),
        contents="\n".join(page.links) if len(page.links) > 3 else "",
        sections="\n".join(page.parts),
        versions=escape(f"Made with {versions}."),
    )
    write_atomically(results.folder / "report.html", html)
    return results.folder / "report.html"


def _sweeps(results: Results) -> dict[str, list[str]]:
    """The tasks of each family that sweeps exactly one parameter."""
    families: dict[str, list[str]] = {}
    for label, task in results.tasks.items():
        if len(task["swept"]) == 1:
            families.setdefault(f"{task['family']}, by {next(iter(task['swept']))}", []).append(
                label
            )
    return families


class _Page:
    def __init__(self, folder: Path) -> None:
        self.links: list[str] = []
        self.parts: list[str] = []
        self._figures, self._tables = folder / "figures", folder / "tables"
        self._figures.mkdir(exist_ok=True)
        self._tables.mkdir(exist_ok=True)
        self._heading = self._stem = ""
        self._stems: set[str] = set()

    def begin(self, heading: str) -> None:
        words = "_".join(re.findall("[a-z0-9]+", heading.lower()))[:60]
        # Named by heading, not by place, so that a study that grows replaces its earlier files.
        names = (f"{words}-{number}" for number in count(2))
        self._stem = next(x for x in chain([words or "task"], names) if x not in self._stems)
        self._stems.add(self._stem)
        self._heading = heading
        self.links.append(f'<a href="#{self._stem}">{escape(heading)}</a>')
        self.parts.append(f'<h2 id="{self._stem}">{escape(heading)}</h2>')

    def add_table(self, table: Table, brief: Table | None = None, name: str = "") -> None:
        self.parts.append(table.html())
        write_atomically(self._tables / f"{self._stem}{name}.md", table.markdown())
        write_atomically(self._tables / f"{self._stem}{name}.tex", (brief or table).latex())

    def add_figure(self, name: str, figure: Figure) -> None:
        files = {kind: as_bytes(figure, kind) for kind in ("png", "pdf")}
        for kind, content in files.items():
            write_atomically(self._figures / f"{self._stem}_{name}.{kind}", content)
        description = escape(f"{name.replace('_', ' ')}: {self._heading}")
        source = base64.b64encode(files["png"]).decode()
        self.parts.append(f'<img alt="{description}" src="data:image/png;base64,{source}">')
