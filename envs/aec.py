"""The turn-by-turn (AEC) face of every environment."""

from typing import Any

from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from netgames.envs import parallel
from netgames.errors import InputError


def make(name: str, **parameters: Any) -> RulesAecEnv:
    return RulesAecEnv(parallel.make(name, **parameters))


class RulesAecEnv(parallel_to_aec_wrapper):  # type: ignore[misc]
    """PettingZoo's conversion, except that a bad action is refused on its own agent's turn."""

    def __init__(self, env: parallel.RulesEnv) -> None:
        super().__init__(env)
        self.rules = env.rules
        self.agents: list[str] = []

    def step(self, action: Any) -> None:
        if not self.agents:
            raise self.env.outside_episode()
        if self.env.agents:
            action = self.env.checked_action(self.agent_selection, action)
        elif action is not None:
            raise InputError(f"The episode is over, so {self.agent_selection} must pass None.")
        super().step(action)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        if not self.env.episodes:
            raise self.env.outside_episode()
        return super().agent_iter(max_iter)
