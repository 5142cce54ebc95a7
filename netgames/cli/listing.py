"""The `list` command."""

from netgames.cli.terminal import show


def listing(topic: str | None = None, /, *, game: str | None = None) -> None:
    """List the environments, learners and games, or describe one of them.

    Parameters
    ----------
    topic
        envs, learners or games; or the name of an environment or learner, for its parameters.
    game
        Show which learners are known to converge in this game: a name or a file.
    """
    from netgames.experiments import reference

    tables = {
        "envs": reference.envs_table,
        "learners": reference.learners_table,
        "games": reference.games_table,
    }
    if topic in tables:
        show(tables[topic]())
    elif topic is not None:
        found = reference.find(topic)
        show(reference.description(found), "", reference.parameters_table(found))
    elif game is None:
        show(*(table() for table in tables.values()))
    if game is not None:
        show(reference.convergence_table(game))
