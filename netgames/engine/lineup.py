"""Work out who sits where, from the ways in which users name learners."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from netgames.core.learner import Learner
from netgames.core.rules import Rules
from netgames.core.spec import parse_spec
from netgames.envs.parallel import RulesEnv
from netgames.errors import InputError, unknown_name
from netgames.registry import LEARNERS, TRAINERS

T = TypeVar("T")

LearnerLike: TypeAlias = str | Learner
LineupLike: TypeAlias = LearnerLike | Sequence[LearnerLike] | Mapping[str, LearnerLike]


def bare_env(env: Any) -> RulesEnv:
    """The netgames environment under any wrappers."""
    bare = getattr(env, "unwrapped", None)
    if not isinstance(bare, RulesEnv):
        raise InputError(f"Expected an environment from netgames.make, not {env!r}.")
    return bare


def rules_of(env: Any) -> Rules:
    """The rules of a netgames environment, or `env` itself if it is rules already."""
    if isinstance(env, Rules):
        return env
    rules = bare_env(env).rules
    if "rules" not in vars(env):
        raise InputError(
            f"This runs on the environment's own kernels and would ignore {type(env).__name__}. "
            "Pass env.unwrapped, or use make_agent in a loop of your own."
        )
    return rules


def as_learner(learner: LearnerLike) -> Learner:
    """A learner from "name", "name:key=value,key=value", or itself."""
    if isinstance(learner, Learner):
        return learner
    if not isinstance(learner, str):
        raise InputError(f"Expected a learner's name or a Learner instance, not {learner!r}.")
    name, parameters = parse_spec(learner)
    if name in TRAINERS:
        raise InputError(
            f"{name} must be trained first: see netgames.baselines, or netgames benchmark."
        )
    return LEARNERS[name](**parameters)


def seat_learners(rules: Rules, lineup: LineupLike) -> list[Learner]:
    """One learner for each seat."""
    seated = assign_seats(rules, lineup)
    if empty := [agent for seat, agent in enumerate(rules.agents) if seat not in seated]:
        raise InputError(f"No learner is given for {', '.join(empty[:5])}.")
    return list(as_learners(seated).values())


def as_learners(seated: Mapping[int, LearnerLike]) -> dict[int, Learner]:
    named = {x: as_learner(x) for x in {x for x in seated.values() if isinstance(x, str)}}
    return {
        seat: named[x] if isinstance(x, str) else as_learner(x)
        for seat, x in sorted(seated.items())
    }


def assign_seats(rules: Rules, lineup: T | Sequence[T] | Mapping[str, T]) -> dict[int, T]:
    """Spread over the seats one entry for all, a list by seat, or a dict by agent or role name."""
    if isinstance(lineup, Mapping):
        known = {*rules.agents, *(role.name for role in rules.roles)}
        if unknown := lineup.keys() - known:
            raise unknown_name("agent", unknown.pop(), known)
        names = enumerate(zip(rules.agents, rules.seat_roles, strict=True))
        keys = {seat: agent if agent in lineup else role.name for seat, (agent, role) in names}
        return {seat: lineup[key] for seat, key in keys.items() if key in lineup}
    entries: Any = lineup if isinstance(lineup, list | tuple) else [lineup]
    if len(entries) not in (1, len(rules.agents)):
        raise InputError(
            f"{rules.name()} has {len(rules.agents)} seats, but {len(entries)} learners are given. "
            "Give one for all, or one for each."
        )
    return {seat: entries[seat % len(entries)] for seat in range(len(rules.agents))}
