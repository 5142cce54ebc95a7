"""Multi-agent reinforcement learning in games and wireless networks.

Importing this registers the environments. Everything else loads when it is first used.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from netgames.errors import InputError, LimitError, NetgamesError, StateError
from netgames.registry import register_env, register_learner

if TYPE_CHECKING:
    from netgames import agents, analysis, baselines, envs, games, solvers
    from netgames.core.information import Information
    from netgames.core.kernel import kernel
    from netgames.core.learner import Learner, Rule
    from netgames.core.seat import Seat
    from netgames.engine.agent import Agent, make_agent
    from netgames.engine.play import play
    from netgames.engine.result import Result
    from netgames.envs.checker import check_env
    from netgames.envs.parallel import make
    from netgames.experiments.benchmark import benchmark
    from netgames.experiments.results import Results, load_results
    from netgames.games import Game, load_game, save_game

__all__ = [
    "Agent",
    "Game",
    "Information",
    "InputError",
    "Learner",
    "LimitError",
    "NetgamesError",
    "Result",
    "Results",
    "Rule",
    "Seat",
    "StateError",
    "agents",
    "analysis",
    "baselines",
    "benchmark",
    "check_env",
    "envs",
    "games",
    "kernel",
    "load_game",
    "load_results",
    "make",
    "make_agent",
    "play",
    "register_env",
    "register_learner",
    "save_game",
    "solvers",
]

_HOMES = {
    "Agent": "engine.agent",
    "Game": "games",
    "Information": "core.information",
    "Learner": "core.learner",
    "Result": "engine.result",
    "Results": "experiments.results",
    "Rule": "core.learner",
    "Seat": "core.seat",
    "benchmark": "experiments.benchmark",
    "check_env": "envs.checker",
    "kernel": "core.kernel",
    "load_game": "games",
    "load_results": "experiments.results",
    "make": "envs.parallel",
    "make_agent": "engine.agent",
    "play": "engine.play",
    "save_game": "games",
}

if not TYPE_CHECKING:  # so that type checkers still catch a misspelled name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'netgames' has no attribute {name!r}")
        path = f"{_HOMES[name]}:{name}" if name in _HOMES else f"{name}:"
        globals()[name] = resolve_name(f"netgames.{path}")
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
