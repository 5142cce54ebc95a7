"""What the registries hold, as tables for `netgames list` and the manual."""

import inspect
from collections.abc import Iterable

from netgames.core.learner import Learner
from netgames.core.spec import Spec
from netgames.engine.lineup import as_contender
from netgames.errors import unknown_name
from netgames.experiments.table import Table
from netgames.games import CATALOGUE, GameLike, load_game
from netgames.registry import ENVS, LEARNERS, TRAINERS
from netgames.solvers import game_classes


def envs_table() -> Table:
    return Table(
        "Environments", ["name", "what it is"], [[x, summary(ENVS[x])] for x in sorted(ENVS)]
    )


def learners_table() -> Table:
    classical = [[x, summary(cls), str(cls.needs)] for x, cls in sorted(LEARNERS.items())]
    deep = [[x, summary(cls), f"{cls.needs}; trains first"] for x, cls in sorted(TRAINERS.items())]
    return Table("Learners", ["name", "what it does", "needs"], classical + deep)


def games_table() -> Table:
    games = {name: build() for name, build in CATALOGUE.items()}
    rows = [[name, x.title, "×".join(map(str, x.action_counts))] for name, x in games.items()]
    return Table("Games", ["name", "title", "actions"], rows)


def convergence_table(game: GameLike) -> Table:
    """The learners whose self-play is known to converge in a game, and by which of its classes."""
    loaded = load_game(game)
    classes = game_classes(loaded)
    reasons = {name: classes & set(cls.converges_in) for name, cls in sorted(LEARNERS.items())}
    return Table(
        f"Known to converge in {loaded.title or game}",
        ["learner", "because the game is"],
        [[name, _joined(shared)] for name, shared in reasons.items() if shared],
        f"Classes of this game: {_joined(classes) or 'none'}. The conditions are sufficient, not "
        "necessary; `netgames list LEARNER` gives the sense in which each converges.",
    )


def find(name: str) -> type[Spec]:
    for registry in (ENVS, LEARNERS, TRAINERS):
        if name in registry:
            return registry[name]
    if ":" in name:
        return type(as_contender(name))
    topics = ["envs", "learners", "games", *ENVS, *LEARNERS, *TRAINERS]
    raise unknown_name("topic, environment or learner", name, topics)


def summary(cls: type) -> str:
    return " ".join(description(cls).partition("\n\n")[0].split())


def description(cls: type) -> str:
    return inspect.cleandoc(cls.__doc__ or "")


def parameters_table(cls: type[Spec]) -> Table:
    rows = [
        [
            name,
            "required"
            if field.is_required()
            else str(field.get_default(call_default_factory=True)),
            " ".join((field.description or "").split()),
        ]
        for name, field in cls.model_fields.items()
    ]
    rows.sort(key=lambda row: row[0] == "revision")  # every learner's, so last
    facts = []
    if needs := getattr(cls, "needs", None):
        facts.append(f"Needs: {needs}.")
    if issubclass(cls, Learner) and cls.converges_in:
        facts.append(f"Known to converge in games that are: {_joined(cls.converges_in)}.")
    if issubclass(cls, Learner) and cls.chang_class:
        facts.append(f"Chang's class: {' × '.join(cls.chang_class)}.")
    return Table(
        f"Parameters of {cls.name()}", ["parameter", "default", "meaning"], rows, " ".join(facts)
    )


def _joined(classes: Iterable[str]) -> str:
    return ", ".join(sorted(classes))
