"""Expand a study into its cells, and prove that each can run before any does."""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from netgames.baselines import require_deep
from netgames.baselines.plan import plan_training
from netgames.baselines.trainers import DeepTrainer
from netgames.core.information import Information
from netgames.core.learner import Learner
from netgames.core.limits import check_bytes
from netgames.core.rules import Rules
from netgames.core.stage import StageWorld
from netgames.core.streams import seed_key
from netgames.engine.lineup import as_contender, as_learner, as_rules, assign_seats
from netgames.engine.match import Match
from netgames.engine.recorders import window_ends
from netgames.errors import InputError, LimitError
from netgames.experiments.cell import ANCHOR, Cell, Contender, Entry, Setting
from netgames.experiments.fingerprints import fingerprint
from netgames.experiments.study import Study, Task

MAX_CELLS = 1_000_000

_REGRETS = ("external_regret", "cce_gap", "ce_gap")
_GAPS = ("nash_gap", "average_nash_gap")
_ANCHORS = ("optimal_welfare", "best_equilibrium_welfare", "worst_equilibrium_welfare")
_AFFORDABLE_JOINT_ACTIONS = 2**14  # each run's table is built, so this bounds a cell's extra time


@dataclass
class Grid:
    """Every entry of a study, and the plain description of it that results carry."""

    study: Study
    entries: list[Entry] = field(default_factory=list)
    tasks: list[dict[str, Any]] = field(default_factory=list)

    @property
    def cells(self) -> list[Cell]:
        return [Cell(entry, seed) for entry in self.entries for seed in self.study.seeds]


def expand(study: Study, refused: Callable[[str], object] | None = None) -> Grid:
    """Raises an `InputError` for the first thing that cannot run.

    With `refused`, a learner that cannot play a task is reported to it and left out there instead.
    """
    _check_size(study)
    grid = Grid(study)
    for task in study.tasks:
        contenders = {x: as_contender(y) for x, y in (task.learners or study.learners).items()}
        if ANCHOR in contenders:
            raise InputError("A learner's label cannot be empty.")
        fingerprints = {label: fingerprint(x) for label, x in contenders.items()}
        for given in product(*task.sweep.values()):
            values = (x.item() if isinstance(x, np.generic) else x for x in given)
            swept = dict(zip(task.sweep, values, strict=True))
            _add_task(grid, task, swept, contenders, fingerprints, refused)
    labels: set[str] = set()
    for described in grid.tasks:
        if described["label"] in labels:
            raise InputError(f"Two tasks are called {described['label']!r}: give each a label.")
        labels.add(described["label"])
    if not grid.tasks:
        raise InputError("None of the learners can play any of the tasks.")
    return grid


def _check_size(study: Study) -> None:
    cells = 0
    for task in study.tasks:
        lineups = len(task.learners or study.learners)
        lineups **= 2 if (task.mode or study.mode) == "cross_play" else 1
        cells += math.prod(map(len, task.sweep.values())) * lineups * len(study.seeds)
    if cells > MAX_CELLS:
        raise LimitError(f"The study has {cells:,} cells; the limit is {MAX_CELLS:,}.")


def _add_task(
    grid: Grid,
    task: Task,
    swept: dict[str, Any],
    contenders: Mapping[str, Contender],
    fingerprints: Mapping[str, str],
    refused: Callable[[str], object] | None,
) -> None:
    study = grid.study
    if twice := task.parameters.keys() & swept.keys():
        raise InputError(f"{twice.pop()} is both a parameter and swept.")
    rules = as_rules(task.env, task.parameters | swept)
    env = task.env if isinstance(task.env, str) else str(as_rules(task.env))
    family = task.label or _with_settings(env, task.parameters)
    opponents: dict[int, Any] = assign_seats(rules, task.opponents)
    fixed = {seat: as_contender(x) for seat, x in opponents.items()}
    free = tuple(seat for seat in range(len(rules.agents)) if seat not in fixed)
    is_cross = (task.mode or study.mode) == "cross_play"
    if len(free) < 1 + is_cross:
        raise InputError(f"{family} leaves {len(free)} seats free, too few for its mode.")
    setting = Setting(
        label=_with_settings(family, swept),
        group=task.group,
        rules=rules,
        rounds=task.rounds or study.rounds,
        runs=task.runs or study.runs,
        seats=free[:1] if is_cross else free,
        opponent_seats=free[1:] if is_cross else tuple(sorted(fixed)),
        metrics=_affordable_metrics(rules),
    )

    def entry(label: str, own: Contender, rival_label: str, rival: Contender) -> Entry:
        seated = dict.fromkeys(free, rival) | dict.fromkeys(setting.seats, own) | fixed
        return Entry(setting, label, rival_label, [seated[seat] for seat in sorted(seated)])

    def entries(learners: Mapping[str, Contender]) -> Iterator[Entry]:
        for label, own in learners.items():
            for rival_label, rival in learners.items() if is_cross else [("", own)]:
                yield entry(label, own, rival_label, rival)

    per_run = 16 * (len(rules.agents) + sum(rules.action_counts))
    check_bytes(setting.runs * per_run, f"{setting.runs:,} runs of {setting.label}")
    admitted = dict(contenders)
    # Self-play first, so that a learner is not blamed for an opponent that cannot play at all.
    for candidate in sorted(entries(contenders), key=lambda x: x.opponent not in ("", x.learner)):
        try:
            if candidate.learner in admitted and candidate.opponent in ("", *admitted):
                _rehearse(candidate)
        except InputError as error:
            if refused is None:
                raise type(error)(f"In {setting.label}: {error}") from None
            refused(f"Left out of {setting.label}: {error}")
            del admitted[candidate.learner]
    if admitted:
        uniform = as_learner("uniform")
        rivals = admitted if is_cross else {"": uniform}
        grid.entries += [entry(ANCHOR, uniform, *rival) for rival in rivals.items()]
        grid.entries += entries(admitted)
        grid.tasks.append(
            _describe(setting, family, swept, is_cross, fixed, admitted, fingerprints)
        )


def _rehearse(entry: Entry) -> None:
    """Seat the lineup in a world of one run, which raises whatever a real one would."""
    rules = entry.setting.rules
    if entry.trains:
        require_deep()
        plan_training(rules, list(entry.lineup), entry.setting.rounds, "forget")
    learners = {seat: x for seat, x in enumerate(entry.lineup) if isinstance(x, Learner)}
    Match(rules, learners, 1).reset(seed_key(0), 0)


def _affordable_metrics(rules: Rules) -> tuple[str, ...]:
    if not isinstance(world := rules.world(1), StageWorld):
        return ()
    if math.prod(rules.action_counts) > _AFFORDABLE_JOINT_ACTIONS:
        return _REGRETS
    # Anchors come from uniform play, whose game would not be that of the other learners.
    return _REGRETS + _GAPS + (() if world.play_changes_game else _ANCHORS)


def _with_settings(name: str, settings: Mapping[str, Any]) -> str:
    shown = ", ".join(f"{key}={_short(value)}" for key, value in settings.items())
    return f"{name} ({shown})" if shown else name


def _short(value: Any) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= 60 else f"{text[:50]}…{zlib.crc32(text.encode()):08x}"


def _describe(
    setting: Setting,
    family: str,
    swept: Mapping[str, Any],
    is_cross: bool,
    fixed: Mapping[int, Contender],
    contenders: Mapping[str, Contender],
    fingerprints: Mapping[str, str],
) -> dict[str, Any]:
    return {
        "label": setting.label,
        "group": setting.group,
        "family": family,
        "swept": {key: x if isinstance(x, int | float) else _short(x) for key, x in swept.items()},
        "env": str(setting.rules),
        "mode": "cross_play" if is_cross else "self_play",
        "rounds": setting.rounds,
        "runs": setting.runs,
        "measure": setting.measure,
        "unit": setting.rules.reward_unit if setting.measure in ("welfare", "reward") else "",
        "range": list(setting.range),
        "scale": sum(max(map(abs, role.reward_range)) for role in setting.rules.seat_roles),
        "curve_rounds": window_ends(setting.rounds).tolist(),
        "fingerprint": fingerprint([setting.rules, fixed]),
        "learners": {
            label: {
                "spec": str(x),
                "information": str(_information(x, setting)),
                "fingerprint": fingerprints[label],
            }
            for label, x in contenders.items()
        },
    }


def _information(contender: Contender, setting: Setting) -> Information:
    if isinstance(contender, DeepTrainer):
        return contender.sees(setting.rules, len(setting.seats))
    return contender.needs
