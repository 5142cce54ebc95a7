"""Write a chain for the model checkers PRISM and Storm."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from netgames.analysis.chain import Chain
from netgames.core.atomic import write_atomically
from netgames.errors import InputError


def export_chain(chain: Chain, path: str | PathLike[str]) -> None:
    """Write .pm or .prism, which both checkers read, or .drn, which Storm loads much faster.

    State 0 is initial. The label "outcome_i" marks the bottom components of `chain.outcomes[i]`,
    "plays_a_b" the states that follow joint action (a, b), and "unexplored" the last state.
    """
    path = checked_path(path)
    if np.count_nonzero(chain.graph.start) > 1:
        raise InputError("A chain with several initial conditions cannot be exported.")
    write_atomically(path, "\n".join([*_FORMATS[path.suffix.lower()](chain), ""]))


def checked_path(path: str | PathLike[str]) -> Path:
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: a chain's name must end in one of {', '.join(_FORMATS)}.")
    return Path(path)


def _rows(chain: Chain) -> Iterator[list[tuple[int, float]]]:
    moves, sink = chain.graph.moves, chain.states
    ends, targets, chances = moves.indptr.tolist(), moves.indices.tolist(), moves.data.tolist()
    for state, lost in enumerate(chain.graph.lost.tolist()):
        span = slice(ends[state], ends[state + 1])
        yield sorted(zip(targets[span], chances[span], strict=True)) + [(sink, lost)] * (lost > 0)
    yield [(sink, 1.0)]


def _labels(chain: Chain) -> dict[str, list[int]]:
    labels = {f"outcome_{i}": x.tolist() for i, x in enumerate(chain.outcome_states.values())}
    for index, joint in enumerate(np.ndindex(chain.game.action_counts)):
        name = "_".join(["plays", *map(str, joint)])
        labels[name] = np.flatnonzero(chain.graph.joints == index).tolist()
    return labels | {"unexplored": [chain.states]}


def _prism(chain: Chain) -> Iterator[str]:
    yield from ("dtmc", "", "module learners", f"  s : [0..{chain.states}] init 0;")
    for state, row in enumerate(_rows(chain)):
        updates = " + ".join(f"{chance!r}:(s'={target})" for target, chance in row)
        yield f"  [] s={state} -> {updates};"
    yield from ("endmodule", "")
    for name, states in _labels(chain).items():
        yield f'label "{name}" = {_any_of(states)};'


def _any_of(states: list[int]) -> str:
    """Balanced, since parsers recurse as deep as an expression is."""
    if len(states) <= 8:
        return "|".join(f"s={state}" for state in states) or "false"
    return f"({_any_of(states[::2])})|({_any_of(states[1::2])})"


def _drn(chain: Chain) -> Iterator[str]:
    names: list[list[str]] = [["init"], *([] for _ in range(chain.states))]
    for name, states in _labels(chain).items():
        for state in states:
            names[state].append(name)
    yield from ("@type: DTMC", "@parameters", "", "@reward_models", "")
    yield from ("@nr_states", str(len(names)), "@nr_choices", str(len(names)), "@model")
    for state, row in enumerate(_rows(chain)):
        yield from (f"state {state} {' '.join(names[state])}", "\taction 0")
        yield from (f"\t\t{target} : {chance!r}" for target, chance in row)


_FORMATS = {".pm": _prism, ".prism": _prism, ".drn": _drn}
