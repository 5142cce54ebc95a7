"""What a study compares, as its author writes it: in a TOML file, or in Python."""

import tomllib
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from netgames.core.limits import MAX_ROUNDS
from netgames.core.spec import Spec, parse_spec
from netgames.errors import InputError, unknown_name
from netgames.registry import TRAINERS

SUITE_SIZES = ("quick", "full")

_SHARED_KEYS = ("env", "parameters", "sweep", "opponents")

ROSE_LEARNERS = (
    "best_response",
    "fictitious_play",
    "smooth_fictitious_play",
    "regret_matching",
    "reward_inaction",
    "juste",
)


def _labelled(learners: Any) -> Any:
    """A list of learners as a dict, each under its own name."""
    if isinstance(learners, dict):
        return learners
    entries = learners if isinstance(learners, list | tuple) else [learners]
    labels = list(map(str, entries))
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise ValueError(f"{repeated[0]} is there twice")
    return dict(zip(labels, entries, strict=True))


def _as_seeds(seeds: Any) -> Any:
    if isinstance(seeds, Integral) and not 1 <= int(seeds) <= 100_000:
        raise ValueError("there must be between 1 and 100,000")
    return tuple(range(seeds)) if isinstance(seeds, Integral) else seeds


def _by_name(opponents: Any) -> Any:
    if not isinstance(opponents, dict):
        raise ValueError("name each one's agent or role, as in player_1=tit_for_tat")
    return opponents


_Learners = Annotated[dict[str, Any], BeforeValidator(_labelled), Field(min_length=1)]
_Rounds = Annotated[int, Field(ge=1, le=MAX_ROUNDS)]
_Runs = Annotated[int, Field(ge=1)]
Mode = Literal["self_play", "cross_play"]


class Task(Spec):
    """An environment to compare learners in. What it leaves unset is taken from the study."""

    env: Any
    """A name, with or without ":key=value,key=value", or an environment."""

    label: str | None = None
    """Its name in results. By default the environment with its parameters."""

    group: str = "main"
    """Scores are aggregated over the tasks of each group."""

    parameters: dict[str, Any] = Field(default_factory=dict)
    """More parameters of the environment."""

    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    """Values to try for some parameters. Each combination is a task of its own."""

    opponents: Annotated[dict[str, Any], BeforeValidator(_by_name)] = Field(default_factory=dict)
    """Learners that always hold some seats, by agent or role name."""

    learners: _Learners | None = None
    rounds: _Rounds | None = None
    runs: _Runs | None = None
    mode: Mode | None = None


class Study(Spec):
    """A grid of tasks, learners and seeds."""

    title: str = "Benchmark"
    """Heads the report."""

    tasks: Annotated[tuple[Task, ...], Field(min_length=1)] = (Task(env="interference_channel"),)
    """Their `env`, `parameters`, `sweep` and `opponents` may stand at the top instead."""

    learners: _Learners = _labelled([*ROSE_LEARNERS, "ppo"])
    """A list, or a table by label, of names, checkpoints or "module:Class"."""

    seeds: Annotated[
        tuple[Annotated[int, Field(ge=0)], ...], BeforeValidator(_as_seeds), Field(min_length=1)
    ] = tuple(range(10))
    """How many, or which. A deep learner is trained once for each."""

    runs: _Runs = 1000
    """Episodes played for each seed."""

    rounds: _Rounds = 40
    """The length of an episode, in training too."""

    mode: Mode = "self_play"
    """Each learner in all free seats, or in the first of them against each learner in turn."""

    @model_validator(mode="before")
    @classmethod
    def _read_tasks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The keys of a task that stand at the top go to every task that lacks them."""
        if unknown := given.keys() - {*cls.model_fields, *_SHARED_KEYS}:
            raise unknown_name("study key", unknown.pop(), [*cls.model_fields, *_SHARED_KEYS])
        shared = {key: given[key] for key in _SHARED_KEYS if key in given}
        written = given.get("tasks", [{"env": shared.get("env", "interference_channel")}])
        if not isinstance(written, list | tuple):
            raise InputError("tasks must be a list: in TOML, head each task with [[tasks]].")
        tasks = []
        for number, task in enumerate(written, 1):
            try:
                if isinstance(task, dict) and "seeds" in task:
                    raise InputError("seeds belong at the top, since all tasks share them.")
                tasks.append(Task(**shared | task) if isinstance(task, dict) else task)
            except InputError as error:
                raise InputError(f"Task {number}: {error}") from None
        return {key: x for key, x in given.items() if key not in shared} | {"tasks": tasks}

    @model_validator(mode="after")
    def _seeds_differ(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is there twice.")
        return self


def standard_suite(size: str) -> dict[str, Any]:
    """The quick size has the same tasks, with 3 seeds, an eighth of the runs and no training."""
    suite = read_study(Path(__file__).with_name("suite.toml"))
    if size == "quick":
        suite |= {"title": f"{suite['title']}, quick", "seeds": 3}
        for level in (suite, *suite["tasks"]):
            if "runs" in level:
                level["runs"] //= 8
            if "learners" in level:
                level["learners"] = [
                    x for x in level["learners"] if parse_spec(x)[0] not in TRAINERS
                ]
    return suite


def read_study(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the study {path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
