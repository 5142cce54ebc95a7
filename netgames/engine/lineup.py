"""Work out who sits where, from the ways in which users name learners."""

import re
from collections.abc import Mapping, Sequence
from inspect import isabstract
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import PydanticUserError

from netgames.core.learner import PARAMETERS_ADVICE, Learner
from netgames.core.rules import Rules
from netgames.core.spec import parse_spec
from netgames.core.trainer import Trainer
from netgames.envs.parallel import RulesEnv, make_rules
from netgames.errors import InputError, unknown_name
from netgames.registry import (
    CHECKPOINT_LOADER,
    CHECKPOINT_SUFFIX,
    LEARNERS,
    MODEL_FREEZER,
    TRAINERS,
)

type LearnerLike = str | PathLike[str] | Learner
type ContenderLike = LearnerLike | Trainer
type LineupLike = LearnerLike | Sequence[LearnerLike] | Mapping[str, LearnerLike]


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


def as_rules(env: Any, parameters: Mapping[str, Any] = {}) -> Rules:
    """Rules from "name:key=value,key=value" or from an environment, with more parameters."""
    if not isinstance(env, str):
        return rules_of(env).replace(**parameters) if parameters else rules_of(env)
    return make_rules(env, parameters)


def parse_lineup(words: Sequence[str]) -> list[str] | dict[str, str]:
    """A lineup from a command line: learners by seat, or each as "role=learner"."""
    named = {x[1]: x[2] for word in words if (x := re.fullmatch(r"(\w+)=(.+)", word))}
    if named and len(named) != len(words):
        raise InputError("Name a different role or agent for every learner, or for none.")
    return named or list(words)


def as_learner(learner: LearnerLike) -> Learner:
    """A learner from "name" or "module:Class", either with ":key=value,key=value"; from the path of
    a checkpoint; or itself."""
    found = as_contender(learner)
    if not isinstance(found, Learner):
        raise InputError(
            f"{found.name()} must be trained first: see netgames.baselines.train or netgames train."
        )
    return found


def as_contender(entry: ContenderLike) -> Learner | Trainer:
    """Like `as_learner`, but a deep learner that is yet to be trained is allowed too."""
    if isinstance(entry, Learner | Trainer):
        return entry
    if hasattr(entry, "state_dict") or hasattr(entry, "get_parameters"):  # torch's, and SB3's
        frozen: Learner = resolve_name(MODEL_FREEZER)(entry)
        return frozen
    if not isinstance(entry, str | PathLike):
        raise InputError(f"Expected a learner's name or a Learner instance, not {entry!r}.")
    if isinstance(entry, PathLike) or entry.endswith(CHECKPOINT_SUFFIX):
        policy: Learner = resolve_name(CHECKPOINT_LOADER)(entry)
        return policy
    if own_class := re.fullmatch(r"([\w.]+:[A-Z]\w*)(:.*)?", entry):
        return _import_learner(own_class[1])(**parse_spec(own_class[2] or "")[1])
    name, parameters = parse_spec(entry)
    if name not in LEARNERS and name not in TRAINERS:
        if name.endswith(".json"):
            raise InputError(f"A saved Q-table plays as q_mover:file={name}.")
        if checkpoint := next(Path(name).glob(f"*/*{CHECKPOINT_SUFFIX}"), None):
            raise InputError(f"{name} is a folder. Name a checkpoint in it, such as {checkpoint}.")
        if "," in name:
            raise InputError(f"{name!r} is not one learner. Separate several with spaces.")
        raise unknown_name("learner", name, [*LEARNERS, *TRAINERS])
    return (LEARNERS[name] if name in LEARNERS else TRAINERS[name])(**parameters)


def _import_learner(path: str) -> type[Learner]:
    try:
        found = resolve_name(path)
    except (ImportError, AttributeError) as error:
        advice = " Leave out the .py." if ".py:" in path else ""
        raise InputError(f"Cannot import the learner {path}: {error}.{advice}") from error
    except PydanticUserError as error:
        cause = error.message.partition(". ")[0]
        raise InputError(f"In {path}: {cause}. {PARAMETERS_ADVICE}") from error
    if not (isinstance(found, type) and issubclass(found, Learner)):
        raise InputError(f"{path} is not a subclass of netgames.Learner.")
    if isabstract(found):
        raise InputError(f"{path} has no bind method.")
    return found


def seat_learners(rules: Rules, lineup: LineupLike) -> list[Learner]:
    """One learner for each seat."""
    seated: dict[int, LearnerLike] = assign_seats(rules, lineup)
    if empty := [agent for seat, agent in enumerate(rules.agents) if seat not in seated]:
        raise InputError(f"No learner is given for {', '.join(empty[:5])}.")
    return list(as_learners(seated).values())


def as_learners(seated: Mapping[int, LearnerLike]) -> dict[int, Learner]:
    named = {x: as_learner(x) for x in {x for x in seated.values() if isinstance(x, str)}}
    return {
        seat: named[x] if isinstance(x, str) else as_learner(x)
        for seat, x in sorted(seated.items())
    }


def assign_seats[T](rules: Rules, lineup: T | Sequence[T] | Mapping[str, T]) -> dict[int, T]:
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
