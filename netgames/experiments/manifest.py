"""The manifest: what a folder of results holds, and a fingerprint of all that decided them."""

import hashlib
import inspect
import platform
import sys
from collections.abc import Iterator
from dataclasses import is_dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

import netgames
from netgames import agents, baselines, envs
from netgames.core.kernel import code_parts
from netgames.experiments.grid import Grid
from netgames.games import Game

FORMAT_VERSION = 1


def build_manifest(grid: Grid) -> dict[str, Any]:
    packages = ["netgames", "numpy", "numba", "scipy"]
    if any(entry.trains for entry in grid.entries):
        packages += ["torch", "stable-baselines3"]
    versions = {"python": platform.python_version(), **{x: metadata.version(x) for x in packages}}
    spec = {"title": grid.study.title, "seeds": list(grid.study.seeds), "tasks": grid.tasks}
    digests: dict[int, str] = {}  # entries share their rules and learners

    def digest_of(part: Any) -> str:
        if id(part) not in digests:
            digests[id(part)] = _digest(_contents(part))
        return digests[id(part)]

    parts = (x for entry in grid.entries for x in (entry.setting.rules, *entry.lineup))
    fingerprints = {
        "the study": _digest([spec]),
        "a game, learner or checkpoint": _digest(map(digest_of, parts)),
        "the code of netgames or the version of a library": _digest([versions, _own_source()]),
    }
    return {
        "format_version": FORMAT_VERSION,
        **spec,
        "versions": versions,
        "fingerprints": fingerprints,
    }


def short_id(manifest: dict[str, Any]) -> str:
    return _digest(manifest["fingerprints"].values())[:8]


def _digest(parts: Any) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part if isinstance(part, bytes) else repr(part).encode())
    return hashed.hexdigest()


def _contents(value: Any) -> Iterator[object]:
    """All of a value, defaults and whole arrays included, which its `repr` would leave out."""
    if isinstance(value, BaseModel):
        yield type(value).__qualname__, _class_source(type(value))
        yield from _contents({name: getattr(value, name) for name in type(value).model_fields})
    elif isinstance(value, Game) or is_dataclass(value):
        yield from _contents(vars(value))
    elif isinstance(value, np.ndarray):
        yield from (value.shape, value.tobytes())
    elif isinstance(value, dict | list | tuple):
        yield len(value)
        for item in value.items() if isinstance(value, dict) else value:
            yield from _contents(item)
    else:
        yield value


@cache
def _class_source(cls: type) -> str:
    """The source of a user's module, or in a notebook the bytecode of the class's methods."""
    if cls.__module__.startswith("netgames."):
        return ""
    try:
        return inspect.getsource(sys.modules[cls.__module__])
    except (OSError, TypeError, KeyError):
        methods = filter(inspect.isfunction, vars(cls).values())
        return _digest(part for method in methods for part in code_parts(method.__code__))


@cache
def _own_source() -> str:
    """A version number does not change when someone edits a checkout."""
    folders = (Path(package.__path__[0]) for package in (netgames, envs, agents, baselines))
    files = {file.resolve() for folder in folders for file in folder.rglob("*.py")}
    return _digest(sorted(_digest([file.read_bytes()]) for file in files))
