"""The `verify` command."""

from pathlib import Path


def verify(
    game: str,
    *learners: str,
    round: int | None = None,
    max_states: int = 100_000,
    max_rounds: int = 1000,
    resolution: float | None = None,
    random_beliefs: int | None = None,
    seed: int = 0,
    json: bool = False,
    export: Path | None = None,
    plot: Path | None = None,
) -> None:
    """Compute how likely some learners are to end in each equilibrium or cycle of a game.

    Parameters
    ----------
    game
        A name from the catalogue, or a .nfg, .csv or .npy file.
    learners
        One for all players or one for each, as name or name:key=value,key=value.
    round
        Also give the distribution of joint actions in this round.
    max_states
        The budget, which bounds time and memory.
    max_rounds
        Leave a path unexplored if it has not closed after this many rounds.
    resolution
        Merge beliefs of geometric fictitious play that are this close; 0 forbids it. By default
        0.001 if the exact search does not fit the budget.
    random_beliefs
        Average over this many random initial beliefs of the two fictitious plays.
    seed
        Of those beliefs.
    json
        Print JSON instead of tables.
    export
        Write the chain here, for PRISM and Storm (.pm, .prism) or for Storm alone (.drn).
    plot
        Save a picture of a small chain here, such as chain.png.
    """
    from json import dumps

    from rich.console import Console, Group

    from netgames.analysis import verification
    from netgames.analysis.chain import MAX_STEPPED_ROUNDS
    from netgames.analysis.export import checked_path, export_chain
    from netgames.analysis.report import build_report, render_chain
    from netgames.core.checks import checked_count

    if round is not None:
        max_rounds = max(max_rounds, checked_count("round", round, MAX_STEPPED_ROUNDS))
    if export is not None:
        checked_path(export)
    chain = verification.verify(
        game,
        learners,
        max_states=max_states,
        max_rounds=max_rounds,
        resolution=resolution,
        random_beliefs=random_beliefs,
        seed=seed,
    )
    if json:
        print(dumps(build_report(chain, round)))
    else:
        Console().print(Group(*render_chain(chain, round)))
    if export is not None:
        export_chain(chain, export)
    if plot is not None:
        from netgames.analysis.plot import plot_chain
        from netgames.core.pictures import save_picture

        save_picture(plot_chain(chain), plot)
