"""The `reproduce` command."""

from collections import Counter
from pathlib import Path
from typing import Literal

from netgames.cli.terminal import progress_bar, show


def reproduce(
    paper: Literal["rose", "wu", "smyrnakis", "chang", "shamma", "all"],
    /,
    *,
    quick: bool = False,
    out: Path | None = None,
) -> None:
    """Regenerate a paper's figures and tables, and test its claims.

    Parameters
    ----------
    paper
        By its first author, or all five.
    quick
        Take few samples, as a smoke test. Its verdicts on random quantities are rough.
    out
        Each paper gets a folder in this one. [default: under results/]
    """
    from netgames.experiments.reproduce import PAPERS, Verdict
    from netgames.experiments.reproduce import reproduce as run

    for name in PAPERS if paper == "all" else [paper]:
        with progress_bar(f"Reproducing {name}") as progress:
            found = run(name, quick=quick, out=out, progress=progress)
        counts = Counter(claim.verdict for claim in found.claims)
        tally = "; ".join(f"{verdict}: {counts[verdict]}" for verdict in Verdict).capitalize()
        show(found.table, f"{tally}. Figures and tables: {found.folder}\n")
