"""The `solve` command."""

from pathlib import Path
from typing import Literal


def solve(
    game: str,
    *,
    json: bool = False,
    objective: Literal["utilitarian", "egalitarian", "republican"] = "utilitarian",
    temperature: float | None = None,
    plot: Path | None = None,
) -> None:
    """Show a game's equilibria, security values, classes and price of anarchy.

    Parameters
    ----------
    game
        A name from the catalogue, or a .nfg, .csv or .npy file.
    json
        Print JSON instead of tables.
    objective
        What the correlated equilibria maximise: the sum, the least or the greatest of the payoffs.
    temperature
        Also show the logit equilibrium at this temperature, in units of payoff.
    plot
        Save a picture of a two-player game's folk-theorem region here, such as region.png.
    """
    from json import dumps

    from rich.console import Console, Group

    from netgames.games import load_game
    from netgames.solvers.display import render_report
    from netgames.solvers.report import build_report

    loaded = load_game(game)
    if plot is not None:
        from netgames.solvers.plot import save_folk_region

        save_folk_region(loaded, plot)
    report = build_report(loaded, objective, temperature)
    if json:
        print(dumps(report))
    else:
        Console().print(Group(*render_report(report)))
