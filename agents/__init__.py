"""The classical learners, one module per family.

Each registered learner's class is an attribute that loads on first use: `regret_matching` is
`netgames.agents.RegretMatching`.
"""

from typing import Any

from netgames.registry import LEARNERS


def _names_by_class() -> dict[str, str]:
    return {name.title().replace("_", ""): name for name in LEARNERS}


def __getattr__(name: str) -> Any:
    if name not in (names := _names_by_class()):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return LEARNERS[names[name]]


def __dir__() -> list[str]:
    return list(_names_by_class())
