"""Digests of all that decides a result: parameters, arrays, weights and code."""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

import netgames
from netgames import agents, baselines, envs
from netgames.core.kernel import code_parts
from netgames.games import Game

_LIBRARIES = {"netgames", "numba", "numpy", "pydantic", "scipy", "torch", *sys.stdlib_module_names}


def fingerprint(value: Any) -> str:
    """Of rules or a learner, or of a collection of them."""
    return digest(_contents(value))


def digest(parts: Any) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part if isinstance(part, bytes) else repr(part).encode())
    return hashed.hexdigest()


def _contents(value: Any) -> Iterator[object]:
    """All of a value, defaults and whole arrays included, which its `repr` would leave out."""
    if isinstance(value, BaseModel):
        yield type(value).__qualname__
        yield from _users_code(type(value), set())
        yield from _contents({name: getattr(value, name) for name in type(value).model_fields})
    elif isinstance(value, Game) or is_dataclass(value):
        yield from _contents(vars(value))
    elif isinstance(value, np.ndarray):
        yield from (value.shape, value.tobytes())
    elif isinstance(value, dict | list | tuple):
        yield len(value)
        for item in value.items() if isinstance(value, dict) else value:
            yield from _contents(item)
    elif hasattr(value, "state_dict"):  # a torch module
        yield repr(value)
        yield from _users_code(type(value), set())
        yield from _contents([x.detach().cpu().numpy() for x in value.state_dict().values()])
    elif inspect.isfunction(value):
        yield from _users_code(value, set())
    else:
        yield value


def _users_code(value: Any, seen: set[int]) -> Iterator[object]:
    """What a user's class runs: its bases and methods, and what of the user's those refer to."""
    value = inspect.unwrap(value) if callable(value) else value  # a kernel's own function
    if isinstance(value, int | float | str | np.ndarray | np.generic):
        yield from _contents(value)
    elif isinstance(value, dict | list | tuple) and id(value) not in seen:
        seen.add(id(value))
        for item in value.values() if isinstance(value, dict) else value:
            yield from _users_code(item, seen)
    elif id(value) not in seen and _is_users(value):
        seen.add(id(value))
        for part in _parts_of(value):
            yield from _users_code(part, seen) if not isinstance(part, bytes) else [part]


def _parts_of(value: Any) -> list[Any]:
    module = value if inspect.ismodule(value) else sys.modules.get(value.__module__)
    # Workers import the file afresh. A script's or notebook's classes are sent as they are.
    file = Path(getattr(module, "__file__", None) or "")
    parts: list[Any] = (
        [file.read_bytes()] if file.is_file() and module is not sys.modules["__main__"] else []
    )
    if inspect.isclass(value):
        own = [getattr(x, "fget", x) for name, x in vars(value).items() if name[:2] != "__"]
        parts += [*value.__bases__, *own]
    elif inspect.isfunction(value):
        code = list(code_parts(value.__code__))
        parts += [repr(code), *(cell.cell_contents for cell in value.__closure__ or ())]
        parts += [value.__globals__.get(name) for _, names, _ in code for name in names]
    return parts


def _is_users(value: Any) -> bool:
    if not (inspect.ismodule(value) or inspect.isclass(value) or inspect.isfunction(value)):
        return False
    name = value.__name__ if inspect.ismodule(value) else value.__module__
    package = name.partition(".")[0]
    return package == "__main__" or package not in _LIBRARIES


@cache
def own_source() -> str:
    """A version number does not change when someone edits a checkout."""
    folders = (Path(package.__path__[0]) for package in (netgames, envs, agents, baselines))
    files = {file.resolve() for folder in folders for file in folder.rglob("*.py")}
    return digest(sorted(digest([file.read_bytes()]) for file in files))
