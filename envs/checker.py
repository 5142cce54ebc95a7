"""A check for any PettingZoo `ParallelEnv`, of faults that PettingZoo's own tests let through."""

import copy
import math
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.utils.env_checker import data_equivalence

from netgames.errors import NetgamesError


class ContractError(NetgamesError):
    """An environment broke one of the rules that `check_env` holds it to."""


def check_env(make_env: Callable[[], Any], *, steps: int = 20, seed: int = 0) -> None:
    """Raise a `ContractError` that names the first rule that the environment breaks.

    For `steps` steps: observations have their space's dtype and lie in it; rewards are finite;
    flags are `bool`; nothing returned is changed later or returned twice; one seed gives the same
    bits; copies and pickles continue identically; and a missing, extra or invalid action, or a step
    outside an episode, raises an exception other than an assertion and changes nothing.
    """
    env, twin = make_env(), make_env()
    for index, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(seed + index)
    _must_refuse(env, _sample(env, env.possible_agents, {}), "a step before reset")
    returned = [env.reset(seed=seed)]
    kept = copy.deepcopy(returned)
    _check_observations(env, returned[0][0])
    _require(_same(twin.reset(seed=seed), returned[0]), "Two resets with one seed differ.")
    clones: dict[str, Any] = {}
    for step in range(steps):
        actions = _sample(env, env.agents, returned[-1][-1])
        if step == 1:
            clones = {"deep copy": copy.deepcopy(env), "pickle": pickle.loads(pickle.dumps(env))}
            for what, bad_actions in _bad_actions(env, actions):
                _must_refuse(env, bad_actions, what)
        outcome = env.step(copy.deepcopy(actions))
        _check_step(env, actions, outcome)
        _check_fresh(outcome, returned[-1])
        _require(
            _same(twin.step(copy.deepcopy(actions)), outcome),
            "Two environments with one seed and the same actions differ. Either randomness escapes "
            "the seed, or a refused step changed the state.",
        )
        for kind, clone in clones.items():
            _require(
                _continues(clone, actions, outcome), f"A {kind} does not continue identically."
            )
        returned.append(outcome)
        kept.append(copy.deepcopy(outcome))
        _require(_same(returned, kept), "A step changed something that was returned earlier.")
        if not env.agents:
            _must_refuse(env, actions, "a step after the end of the episode")
            break


def _require(holds: object, complaint: str) -> None:
    if not holds:
        raise ContractError(complaint)


def _same(first: Any, second: Any) -> bool:
    return data_equivalence(first, second, exact=True)


def _continues(clone: Any, actions: dict[str, Any], outcome: Any) -> bool:
    try:
        return _same(clone.step(copy.deepcopy(actions)), outcome)
    except Exception:
        return False


def _sample(env: Any, agents: list[str], infos: dict[str, Any]) -> dict[str, Any]:
    masks = {agent: infos.get(agent, {}).get("action_mask") for agent in agents}
    return {agent: env.action_space(agent).sample(masks[agent]) for agent in agents}


def _bad_actions(env: Any, actions: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    # The last agent's, so that the others' may have been applied before it is noticed.
    *others, last = actions
    yield "a missing action", {agent: actions[agent] for agent in others}
    yield "an extra action", actions | {"nobody_0": actions[last]}
    space = env.action_space(last)
    invalid: list[Any] = []
    if isinstance(space, Discrete):
        invalid = [int(space.start) - 1, int(space.start + space.n), 0.5]
    elif isinstance(space, Box):
        invalid = [np.full(space.shape, np.nan), np.zeros((*space.shape, 2))]
    for action in [*invalid, None]:
        yield f"the invalid action {action}", actions | {last: action}


def _must_refuse(env: Any, actions: dict[str, Any], what: str) -> None:
    try:
        env.step(actions)
    except AssertionError:
        raise ContractError(f"Only an assert refuses {what}, and python -O removes it.") from None
    except Exception:
        return
    raise ContractError(f"The environment accepts {what}.")


def _check_observations(env: Any, observations: dict[str, Any]) -> None:
    for agent, observation in observations.items():
        space = env.observation_space(agent)
        dtype = getattr(observation, "dtype", None)
        _require(
            space.dtype is None or (dtype is not None and dtype == space.dtype),
            f"The observation of {agent} has dtype {dtype}, but its space has {space.dtype}.",
        )
        _require(space.contains(observation), f"The observation of {agent} is not in {space}.")


def _check_step(env: Any, actions: dict[str, Any], outcome: Any) -> None:
    observations, rewards, terminations, truncations, _ = outcome
    _require(all(x.keys() == actions.keys() for x in outcome), "A dict lacks or adds an agent.")
    _check_observations(env, observations)
    for agent, reward in rewards.items():
        _require(math.isfinite(reward), f"The reward of {agent} is {reward}.")
    flags = [*terminations.values(), *truncations.values()]
    _require(all(type(flag) is bool for flag in flags), "A termination or truncation is no bool.")


def _check_fresh(outcome: Any, previous: Any) -> None:
    dicts = [*outcome, *outcome[-1].values(), *previous, *previous[-1].values()]
    _require(len(set(map(id, dicts))) == len(dicts), "One dict is returned twice.")
    arrays = [x for x in (*outcome[0].values(), *previous[0].values()) if isinstance(x, np.ndarray)]
    for index, array in enumerate(arrays):
        _require(
            not any(np.shares_memory(array, other) for other in arrays[:index]),
            "Two observations share memory.",
        )
