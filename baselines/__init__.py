"""Deep learners. Importing this loads no torch; calling anything in it needs the `deep` extra."""

from netgames.baselines.api import as_policy, train, train_seeds, vec_env
from netgames.baselines.checkpoints import load_policy, save_policy
from netgames.baselines.extra import require_deep
from netgames.baselines.policy import FrozenPolicy, Policy
from netgames.baselines.trainers import (
    A2c,
    Dqn,
    Ippo,
    Mappo,
    MaskablePpo,
    OwnModel,
    Ppo,
    RecurrentPpo,
    Sac,
    Sb3Trainer,
)

__all__ = [
    "A2c",
    "Dqn",
    "FrozenPolicy",
    "Ippo",
    "Mappo",
    "MaskablePpo",
    "OwnModel",
    "Policy",
    "Ppo",
    "RecurrentPpo",
    "Sac",
    "Sb3Trainer",
    "as_policy",
    "load_policy",
    "require_deep",
    "save_policy",
    "train",
    "train_seeds",
    "vec_env",
]
