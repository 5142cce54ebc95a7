"""Defaults tuned for each environment, by the class of trainer that they apply to."""

from typing import Any

from netgames.core.rules import Rules

_ANYWHERE: dict[str, dict[str, Any]] = {
    "_OffPolicy": {"steps": 100_000, "lanes": 64},
    "RecurrentPpo": {"lanes": 64, "steps": 100_000, "rollout": 2048},
}

_BY_ENVIRONMENT: dict[str, dict[str, dict[str, Any]]] = {
    "interference_channel": {
        "DeepTrainer": {"shared": True},
        "_Networks": {"gamma": 0.5},
        "PpoSettings": {"steps": 400_000, "lanes": 1024, "rollout": 8192, "batch_size": 1024},
    },
}


def tuned_settings(trainer: type, rules: Rules) -> dict[str, Any]:
    """A subclass overrides its bases, and for one class the environment's entry comes last."""
    settings: dict[str, Any] = {}
    for cls in reversed(trainer.__mro__):
        for table in (_ANYWHERE, _BY_ENVIRONMENT.get(rules.name(), {})):
            settings |= table.get(cls.__name__, {})
    return settings
