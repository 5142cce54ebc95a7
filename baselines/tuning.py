"""Defaults tuned for each environment, by the class of trainer that they apply to."""

from typing import Any

from netgames.core.rules import Rules

type Table = dict[str, dict[str, Any]]

_ANYWHERE: Table = {
    "_OffPolicy": {"steps": 100_000, "lanes": 64},
    "RecurrentPpo": {"steps": 100_000, "lanes": 64, "rollout": 2048, "batch_size": 512},
}

_SHARED: Table = {"DeepTrainer": {"shared": True}}

_ADHOC: Table = _SHARED | {
    "_Networks": {"gamma": 0.95},
    "PpoSettings": {
        "steps": 6_000_000,
        "lanes": 896,
        "rollout": 28_672,
        "batch_size": 2048,
        "epochs": 2,
    },
}

_BY_ENVIRONMENT: dict[str, Table] = {
    "adhoc_connectivity": _ADHOC,
    "adhoc_routing": _ADHOC,
    "interference_channel": _SHARED
    | {
        "_Networks": {"gamma": 0.7, "team": 1.0},
        "_OnPolicy": {"gae_lambda": 0.5},
        "_OffPolicy": {"steps": 500_000, "lanes": 512, "steps_per_update": 128, "gamma": 0.5},
        "A2c": {"steps": 1_000_000},
        "RecurrentPpo": {"steps": 200_000, "lanes": 256},
        "PpoSettings": {
            "steps": 1_500_000,
            "lanes": 2048,
            "rollout": 8192,
            "batch_size": 1024,
            "epochs": 2,
            "learning_rate": 0.01,
        },
    },
    "language_game": _SHARED,
    # Near a threshold a bid's worth is 1% of its noise, which only large batches average out.
    "rate_allocation": {
        "_Networks": {"gamma": 0.0},
        "PpoSettings": {
            "steps": 1_000_000,
            "lanes": 512,
            "rollout": 8192,
            "batch_size": 2048,
            "epochs": 2,
        },
    },
}


def tuned_settings(trainer: type, rules: Rules) -> dict[str, Any]:
    """A subclass overrides its bases, and for one class the environment's entry comes last."""
    settings: dict[str, Any] = {}
    for cls in reversed(trainer.__mro__):
        for table in (_ANYWHERE, _BY_ENVIRONMENT.get(rules.name(), {})):
            settings |= table.get(cls.__name__, {})
    return settings
