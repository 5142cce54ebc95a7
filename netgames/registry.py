"""Names for environments and learners. Entries are imported only when they are first used."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import gymnasium
import pettingzoo

from netgames.errors import InputError, unknown_name

if TYPE_CHECKING:
    from netgames.core.learner import Learner
    from netgames.core.rules import Rules
    from netgames.core.trainer import Trainer


class Registry[T](Mapping[str, type[T]]):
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
        "adaptive_play": "netgames.agents.adaptive_play:AdaptivePlay",
        "baiting_exploiter": "netgames.agents.exploiters:BaitingExploiter",
        "best_response": "netgames.agents.best_response:BestResponse",
        "bully": "netgames.agents.leaders:Bully",
        "correlated_q": "netgames.agents.joint_action:CorrelatedQ",
        "dominant_strategy": "netgames.agents.stationary:DominantStrategy",
        "exp3": "netgames.agents.exponential_weights:Exp3",
        "exp4": "netgames.agents.exponential_weights:Exp4",
        "fictitious_play": "netgames.agents.fictitious_play:FictitiousPlay",
        "fixed": "netgames.agents.stationary:Fixed",
        "foresight_fictitious_play": "netgames.agents.fictitious_play:ForesightFictitiousPlay",
        "geographic_router": "netgames.agents.routers:GeographicRouter",
        "geometric_fictitious_play": "netgames.agents.fictitious_play:GeometricFictitiousPlay",
        "global_imitation": "netgames.agents.imitation:GlobalImitation",
        "godfather": "netgames.agents.leaders:Godfather",
        "gradient_ascent": "netgames.agents.gradient:GradientAscent",
        "internal_regret_matching": "netgames.agents.regret:InternalRegretMatching",
        "joint_action_learner": "netgames.agents.joint_action:JointActionLearner",
        "joint_fictitious_play": "netgames.agents.fictitious_play:JointFictitiousPlay",
        "juste": "netgames.agents.reinforcement:Juste",
        "local_imitation": "netgames.agents.imitation:LocalImitation",
        "minimax_q": "netgames.agents.joint_action:MinimaxQ",
        "multiplicative_weights": "netgames.agents.exponential_weights:MultiplicativeWeights",
        "nash_q": "netgames.agents.joint_action:NashQ",
        "one_step_regret_matching": "netgames.agents.regret:OneStepRegretMatching",
        "phc": "netgames.agents.q_learning:Phc",
        "phc_exploiter": "netgames.agents.exploiters:PhcExploiter",
        "plug_and_explore": "netgames.agents.movers:PlugAndExplore",
        "propensity_reinforcement": "netgames.agents.reinforcement:PropensityReinforcement",
        "q_learning": "netgames.agents.q_learning:QLearning",
        "q_mover": "netgames.agents.q_mover:QMover",
        "q_routing": "netgames.agents.q_routing:QRouting",
        "random_mover": "netgames.agents.movers:RandomMover",
        "regret_matching": "netgames.agents.regret:RegretMatching",
        "relay_planner": "netgames.agents.relay_planner:RelayPlanner",
        "reward_inaction": "netgames.agents.reinforcement:RewardInaction",
        "shortest_path_router": "netgames.agents.routers:ShortestPathRouter",
        "smooth_fictitious_play": "netgames.agents.fictitious_play:SmoothFictitiousPlay",
        "spatial_adaptive_play": "netgames.agents.best_response:SpatialAdaptivePlay",
        "still_mover": "netgames.agents.movers:StillMover",
        "tit_for_tat": "netgames.agents.leaders:TitForTat",
        "ucb1": "netgames.agents.bandits:Ucb1",
        "uniform": "netgames.agents.stationary:Uniform",
        "wolf_gradient_ascent": "netgames.agents.gradient:WolfGradientAscent",
        "wolf_phc": "netgames.agents.q_learning:WolfPhc",
    },
)

TRAINERS: Registry[Trainer] = Registry(
    "deep learner",
    {
        "a2c": "netgames.baselines.trainers:A2c",
        "dqn": "netgames.baselines.trainers:Dqn",
        "ippo": "netgames.baselines.trainers:Ippo",
        "mappo": "netgames.baselines.trainers:Mappo",
        "maskable_ppo": "netgames.baselines.trainers:MaskablePpo",
        "ppo": "netgames.baselines.trainers:Ppo",
        "recurrent_ppo": "netgames.baselines.trainers:RecurrentPpo",
        "sac": "netgames.baselines.trainers:Sac",
    },
)

CHECKPOINT_SUFFIX, CHECKPOINT_LOADER = ".pt", "netgames.baselines.checkpoints:load_policy"
MODEL_FREEZER = "netgames.baselines:as_policy"


def register_env(name: str, rules: "str | type[Rules]", *, version: int = 0) -> None:
    """Add an environment, also to PettingZoo and Gymnasium as "netgames/<name>-v<version>"."""
    ENVS.add(name, rules)
    env_id = f"netgames/{name}-v{version}"
    for api in ("parallel", "aec"):
        pettingzoo.register(api, env_id, f"netgames.envs.{api}:make", kwargs={"name": name})
    gymnasium.register(
        env_id,
        entry_point="netgames.engine.gym:SeatEnv",
        vector_entry_point="netgames.engine.gym:SeatVectorEnv",
        kwargs={"name": name},
    )


def register_learner(name: str, learner: "str | type[Learner]") -> None:
    """Add a learner, so that its name works wherever a built-in one's does."""
    LEARNERS.add(name, learner)


register_env("adhoc_connectivity", "netgames.envs.adhoc:AdhocConnectivity")
register_env("adhoc_routing", "netgames.envs.adhoc:AdhocRouting")
register_env("language_game", "netgames.envs.language_game:LanguageGame")
register_env("interference_channel", "netgames.envs.interference_channel:InterferenceChannel")
register_env("matrix_game", "netgames.envs.matrix_game:MatrixGame")
register_env("network_formation", "netgames.envs.network_formation:NetworkFormation")
register_env("rate_allocation", "netgames.envs.rate_allocation:RateAllocation")
