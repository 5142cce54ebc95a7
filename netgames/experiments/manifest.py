"""The manifest: what a folder of results holds, and fingerprints of all that decided them."""

import platform
from collections.abc import Iterator
from importlib import metadata
from typing import Any

from netgames.experiments.fingerprints import digest, own_source
from netgames.experiments.grid import Grid

FORMAT_VERSION = 1

type Manifest = dict[str, Any]

_CLASSICAL, _DEEP = ("netgames", "numpy", "numba", "scipy"), ("torch", "stable-baselines3")


def build_manifest(grid: Grid) -> Manifest:
    packages = _CLASSICAL + _DEEP * any(entry.trains for entry in grid.entries)
    versions = {"python": platform.python_version(), **{x: metadata.version(x) for x in packages}}
    return {
        "format_version": FORMAT_VERSION,
        "title": grid.study.title,
        "seeds": list(grid.study.seeds),
        "tasks": grid.tasks,
        "versions": versions,
        "source": own_source(),
    }


def short_id(manifest: Manifest) -> str:
    return digest(value for key, value in manifest.items() if key != "title")[:8]


def conflicts(stored: Manifest, new: Manifest) -> Iterator[str]:
    """Why stored cells are not cells of the new study, which may add seeds, tasks and learners."""
    for seed in sorted({*stored["seeds"]} - {*new["seeds"]}):
        yield f"seed {seed} is no longer in the study"
    tasks = {task["label"]: task for task in new["tasks"]}
    for task in stored["tasks"]:
        if task["label"] in tasks:
            yield from _task_conflicts(task, tasks[task["label"]])
        else:
            yield f"the task {task['label']} is no longer in the study"
    for package, version in stored["versions"].items():
        if (now := new["versions"].get(package)) != version:
            yield f"{package} has changed from {version} to {now}"
    if stored["source"] != new["source"]:
        yield "the code of netgames has changed"


def _task_conflicts(stored: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    where = f"in {stored['label']},"
    for key in ("env", "mode", "rounds", "runs"):
        if stored[key] != new[key]:
            yield f"{where} {key} has changed from {stored[key]} to {new[key]}"
    if stored["fingerprint"] != new["fingerprint"]:
        yield f"{where} the game or an opponent has changed"
    for label, learner in stored["learners"].items():
        if label not in new["learners"]:
            yield f"{where} the learner {label} is no longer there"
        elif learner["fingerprint"] != new["learners"][label]["fingerprint"]:
            yield f"{where} the parameters, weights or code of {label} have changed"
