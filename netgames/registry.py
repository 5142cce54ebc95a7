"""Names for environments and learners. Entries are imported only when they are first used."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pettingzoo

from netgames.errors import InputError, unknown_name

if TYPE_CHECKING:
    from netgames.core.learner import Learner
    from netgames.core.rules import Rules
    from netgames.core.trainer import Trainer

T = TypeVar("T")


class Registry(Mapping[str, type[T]], Generic[T]):
    """Classes by name. An entry is the class, or "module:Class" so that it loads lazily."""

    def __init__(self, kind: str, entries: dict[str, str | type[T]]) -> None:
        self._kind, self._entries = kind, entries

    def add(self, name: str, entry: str | type[T]) -> None:
        if self._entries.get(name, entry) != entry and _is_built_in(self._entries[name]):
            raise InputError(f"{name!r} is a built-in {self._kind}; choose another name.")
        self._entries[name] = entry

    def __getitem__(self, name: str) -> type[T]:
        if name not in self:
            raise unknown_name(self._kind, name, self)
        entry = self._entries[name]
        found: type[T] = resolve_name(entry) if isinstance(entry, str) else entry
        return found

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def _is_built_in(entry: object) -> bool:
    return isinstance(entry, str) and entry.startswith("netgames.")


ENVS: Registry[Rules] = Registry("environment", {})

LEARNERS: Registry[Learner] = Registry(
    "learner",
    {
        "best_response": "netgames.agents.best_response:BestResponse",
        "dominant_strategy": "netgames.agents.stationary:DominantStrategy",
        "fictitious_play": "netgames.agents.fictitious_play:FictitiousPlay",
        "fixed": "netgames.agents.stationary:Fixed",
        "joint_fictitious_play": "netgames.agents.fictitious_play:JointFictitiousPlay",
        "juste": "netgames.agents.reinforcement:Juste",
        "regret_matching": "netgames.agents.regret:RegretMatching",
        "reward_inaction": "netgames.agents.reinforcement:RewardInaction",
        "smooth_fictitious_play": "netgames.agents.fictitious_play:SmoothFictitiousPlay",
        "ucb1": "netgames.agents.bandits:Ucb1",
        "uniform": "netgames.agents.stationary:Uniform",
    },
)

TRAINERS: Registry[Trainer] = Registry("deep learner", {"ppo": "netgames.baselines.ppo:Ppo"})


def register_env(name: str, rules: str | type[Rules], *, version: int = 0) -> None:
    """Add an environment, here and as "netgames/<name>-v<version>" in PettingZoo's registries."""
    ENVS.add(name, rules)
    adapters: dict[Any, str] = {"parallel": "parallel:make", "aec": "aec:make"}
    for api, adapter in adapters.items():
        pettingzoo.register(
            api, f"netgames/{name}-v{version}", f"netgames.envs.{adapter}", kwargs={"name": name}
        )


def register_learner(name: str, learner: str | type[Learner]) -> None:
    """Add a learner, so that its name works wherever a built-in one's does."""
    LEARNERS.add(name, learner)


register_env("interference_channel", "netgames.envs.interference_channel:InterferenceChannel")
register_env("matrix_game", "netgames.envs.matrix_game:MatrixGame")
register_env("rate_allocation", "netgames.envs.rate_allocation:RateAllocation")
