"""Regenerate the figures and tables of the five papers, and test what each one claims."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path

from netgames.core.atomic import write_atomically
from netgames.errors import unknown_name
from netgames.experiments.plotting import as_bytes, paper_style
from netgames.experiments.reproduce.claims import Claim, Exhibit, Verdict, claims_table
from netgames.experiments.table import Table

__all__ = ["PAPERS", "Claim", "Reproduction", "Verdict", "reproduce"]

PAPERS = ("rose", "wu", "smyrnakis", "chang", "shamma")
"""Each is a module with a `TITLE`, and `PARTS` that take `quick` and yield claims and exhibits."""


@dataclass(frozen=True)
class Reproduction:
    """What was found for one paper."""

    title: str
    claims: list[Claim]
    folder: Path
    """Holds each figure as PDF and PNG, and each table as Markdown and LaTeX."""

    @property
    def table(self) -> Table:
        return claims_table(self.title, self.claims)


def reproduce(
    paper: str,
    *,
    quick: bool = False,
    out: str | PathLike[str] | None = None,
    progress: Callable[[float], object] | None = None,
) -> Reproduction:
    """Run one paper's experiments. Seeds are fixed, so the results are the same each time.

    Args:
        paper: One of `PAPERS`.
        quick: Take few samples, as a smoke test. Its verdicts on random quantities are rough.
        out: The files go to a folder in this one, named after the paper. By default
            results/papers, or results/papers-quick.
        progress: Called now and then with the fraction done.
    """
    if paper not in PAPERS:
        raise unknown_name("paper", paper, PAPERS)
    module = import_module(f"{__name__}.{paper}")
    folder = Path(out or ("results/papers-quick" if quick else "results/papers"), paper)
    folder.mkdir(parents=True, exist_ok=True)
    claims = []
    with paper_style():
        for done, part in enumerate(module.PARTS, 1):
            for finding in part(quick):
                if isinstance(finding, Claim):
                    claims.append(finding)
                else:
                    _save(finding, folder)
            if progress is not None:
                progress(done / len(module.PARTS))
    found = Reproduction(module.TITLE, claims, folder)
    _save(Exhibit("claims", found.table), folder)
    return found


def _save(exhibit: Exhibit, folder: Path) -> None:
    name, content = exhibit
    if isinstance(content, Table):
        write_atomically(folder / f"{name}.md", content.markdown())
        write_atomically(folder / f"{name}.tex", content.latex())
    else:
        for kind in ("pdf", "png"):
            write_atomically(folder / f"{name}.{kind}", as_bytes(content, kind))
