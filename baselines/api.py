"""The functions that users call. Each checks for the `deep` extra before it imports torch."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netgames.baselines.extra import require_deep
from netgames.baselines.plan import plan_training
from netgames.baselines.policy import FrozenPolicy
from netgames.core.checks import checked_count
from netgames.core.learner import Learner
from netgames.core.streams import TRAINING_RUNS, seed_key
from netgames.engine.arena import Arena, OpponentMode, Opponents, split_seats
from netgames.engine.lineup import rules_of
from netgames.errors import InputError

if TYPE_CHECKING:
    from netgames.baselines.vector import ArenaVecEnv

_DEFAULT_ROUNDS = 100


def vec_env(
    env: Any,
    num_envs: int = 64,
    opponents: Opponents | None = None,
    *,
    agents: str | Sequence[str] | None = None,
    opponent_mode: OpponentMode = "forget",
    rounds: int | None = None,
) -> "ArenaVecEnv":
    """Copies of an environment as a stable-baselines3 `VecEnv`, on the batched kernels.

    Args:
        env: An environment from `make`. Only its parameters are used.
        num_envs: Copies. SB3 sees one environment for each seat that it plays in each copy.
        opponents: One learner for all other seats, a list of them, or a dict by agent or role.
            Without any, one policy plays all seats.
        agents: The agents or roles that SB3 plays. By default those that a dict of opponents
            leaves, or else the first.
        opponent_mode: At each episode they "forget" or "persist"; "frozen" ones never learn.
        rounds: The length of an episode. By default the environment's `max_cycles`.
    """
    require_deep()
    from netgames.baselines.vector import ArenaVecEnv

    rules = rules_of(env)
    seats, others = split_seats(rules, agents, opponents)
    length = _episode_length(env, rounds)
    return ArenaVecEnv(
        Arena(rules, [seats], others, num_envs, length, opponent_mode, TRAINING_RUNS)
    )


def train(env: Any, lineup: Any, *, seed: int = 0, **options: Any) -> list[Learner]:
    """Train the deep learners of a lineup, all at the same time, among its classical ones.

    Returns the lineup by seat, ready for `play`, with frozen policies in the deep seats. The
    options are those of `train_seeds`.
    """
    return train_seeds(env, lineup, [seed], **options)[0]


def train_seeds(
    env: Any,
    lineup: Any,
    seeds: Iterable[int],
    *,
    rounds: int | None = None,
    opponent_mode: OpponentMode = "forget",
    threads: int = 1,
    progress: Callable[[float], object] | None = None,
    folder: str | PathLike[str] | None = None,
    resume: bool = False,
    tensorboard: bool = False,
) -> list[list[Learner]]:
    """`train` for each seed. With only `ippo` and `mappo`, the seeds train together, stacked.

    Args:
        env: An environment from `make`, or its rules. Only its parameters are used.
        lineup: As for `play`, with deep learners allowed: "ppo", "dqn:steps=50000", a `Trainer`.
        seeds: Each decides its weights. No run of `play`, with any seed, is met in training.
        rounds: The length of an episode. By default the environment's `max_cycles`.
        opponent_mode: At each episode the classical learners "forget" or "persist"; "frozen" ones
            never learn.
        threads: For torch. Weights can differ in their last digits with the number of threads.
        progress: Called now and then with the fraction done.
        folder: Where to keep a checkpoint of each policy, as seed_<seed>/<agent or role>.pt. They
            are written every half minute, at the end, and on Ctrl-C.
        resume: Continue from the checkpoints in `folder`, until the budgets are spent.
        tensorboard: Also log rewards and losses in `folder`.
    """
    require_deep(*["tensorboard"] * tensorboard)
    chosen = list(seeds) if isinstance(seeds, Iterable) else []
    for seed in chosen:
        seed_key(seed)
    if not chosen or None in chosen or len(set(chosen)) < len(chosen):
        raise InputError(f"seeds must be different integers, such as range(10), not {seeds!r}.")
    if folder is None and (resume or tensorboard):
        raise InputError("resume and tensorboard need a folder.")
    threads = checked_count("threads", threads, 1024)
    plan = plan_training(rules_of(env), lineup, _episode_length(env, rounds), opponent_mode)

    from netgames.baselines.lockstep import train_in_lockstep
    from netgames.baselines.records import Records

    records = None if folder is None else Records(Path(folder), plan, chosen, resume, tensorboard)
    return train_in_lockstep(plan, [int(seed) for seed in chosen], threads, records, progress)


def as_policy(model: Any) -> FrozenPolicy:
    """A frozen copy of a stable-baselines3 model or of a torch module, as a learner for any seat.

    A module maps a batch of observations to logits or a `Categorical`; or, where actions are
    continuous, to actions or a `Normal`.
    """
    require_deep()
    from netgames.baselines import freezing

    return freezing.as_policy(model)


def _episode_length(env: Any, rounds: int | None) -> int:
    default = getattr(env, "max_cycles", _DEFAULT_ROUNDS)
    return checked_count("rounds", default if rounds is None else rounds)
