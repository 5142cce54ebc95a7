"""Self-assembly of a tree from a finite supply of atoms, by local and reversible rules."""

import math
import reprlib
import secrets
from collections.abc import Iterator
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from netgames.analysis.mutation import mutation_chain
from netgames.analysis.stability import PerturbedChain
from netgames.core.arrays import Bools, Ints, Streams
from netgames.core.checks import checked_count
from netgames.core.kernel import inline, kernel
from netgames.core.memory import Memory
from netgames.core.spec import Spec
from netgames.core.streams import exponential, open_streams, seed_key, uniform
from netgames.errors import InputError

MAX_MEETINGS = 10**18

_FREE = -1
_WORK_PER_CALL = 10**7

type Parts = tuple[tuple[int, ...], ...]
"""For each assembly, the nodes of the target that it has. A lone atom is (0,)."""


class Assemblies(NamedTuple):
    """What some runs of self-assembly came to."""

    target: tuple[int, ...]
    meetings: Ints
    """(points,): when the counts were taken."""
    counts: Ints
    """(runs, points): the number of assemblies, a lone atom counting as one."""
    complete: Ints
    """(runs, points): how many of them are whole."""
    nodes: Ints
    """(runs, atoms): the node of the target that each atom ends as; 0 for a lone atom."""
    roots: Ints
    """(runs, atoms): the atom at the root of each atom's assembly."""

    def parts(self, run: int = 0) -> Parts:
        """The assemblies that a run ends with, as a state of the exact chain."""
        if run not in range(len(self.nodes)):
            raise InputError(f"run must be from 0 to {len(self.nodes) - 1}, not {run!r}.")
        nodes, roots = self.nodes[run], self.roots[run]
        return _sorted([tuple(nodes[roots == root].tolist()) for root in np.unique(roots)])


class SelfAssembly(Spec):
    """Shamma's self-assembly. At each meeting a random pair of atoms follows these rules.

    Two lone atoms bond as the root and one of its children. A lone atom fills one of the vacancies
    of the atom that it meets. An atom without children that meets its parent breaks off, with a
    probability that is the noise.
    """

    target: Annotated[tuple[int, ...], Field(min_length=1, max_length=1000)]
    """The tree, rooted at node 0: the parents of nodes 1, 2, ..., each before its children."""

    atoms: Annotated[int, Field(ge=2, le=100_000)]
    """The supply."""

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        for node, parent in enumerate(self.target, start=1):
            if not 0 <= parent < node:
                raise ValueError(f"the parent of node {node} must be an earlier one, not {parent}.")
        return self

    @property
    def fewest(self) -> int:
        """The least possible number of assemblies."""
        return math.ceil(self.atoms / (len(self.target) + 1))

    def simulate(
        self, noise: float, meetings: int, *, runs: int = 1, seed: int | None = None
    ) -> Assemblies:
        """Run from lone atoms. Meetings that change nothing are skipped, and cost no time."""
        if not (isinstance(noise, int | float) and 0 <= noise <= 1):
            raise InputError(f"noise must be a probability, not {reprlib.repr(noise)}.")
        meetings, runs = (
            checked_count("meetings", meetings, MAX_MEETINGS),
            checked_count("runs", runs),
        )
        key = seed_key(secrets.randbits(63) if seed is None else seed)
        marks = np.unique([*np.geomspace(1, meetings, 200).astype(np.int64)[:-1], meetings])
        new = Memory(f"{runs:,} runs of self-assembly").scratch
        counts, complete = new(2, runs, len(marks), dtype=np.int64)
        nodes, roots = new(2, runs, self.atoms, dtype=np.int64)
        streams, cursor = new(1, runs, dtype=np.uint64), new(3, dtype=np.int64)
        open_streams(np.array([key, 0], dtype=np.uint64), -1, streams)()

        parents = np.array([_FREE, *self.target])
        children = np.argsort(parents, kind="stable")[1:]
        firsts = np.searchsorted(parents[children], np.arange(len(parents) + 1))
        filled = new(self.atoms, int(np.diff(firsts).max()), dtype=np.bool_)
        atoms = new(4, self.atoms, dtype=np.int64)
        step = _assemble(
            *(children, firsts, float(noise), marks, streams[0], cursor, atoms, filled),
            *(nodes, roots, counts, complete),
        )
        while cursor[0] < runs:
            step()
        return Assemblies(self.target, marks, counts, complete, nodes, roots)

    def chain(self) -> PerturbedChain:
        """The exact chain. A state lists the assemblies, each by the nodes that it has."""
        start: Parts = ((0,),) * self.atoms
        return mutation_chain(start, self._moves, f"Assembly of {self.atoms} atoms")

    def _moves(self, parts: Parts) -> Iterator[tuple[Parts, float, float]]:
        parent_of = dict(enumerate(self.target, start=1))
        lone, pair = parts.count((0,)), 1 / math.comb(self.atoms, 2)
        for part in dict.fromkeys(parts):
            rest, copies = list(parts), parts.count(part)
            rest.remove(part)
            vacant = {x: up for x, up in parent_of.items() if up in part and x not in part}
            pairs = math.comb(lone, 2) if part == (0,) else lone * copies
            for node, parent in vacant.items() if pairs else ():
                chance = pair * pairs / list(vacant.values()).count(parent)
                yield _sorted([*rest[:-1], (*part, node)]), chance, chance
            for leaf in set(part[1:]) - {parent_of[node] for node in part[1:]}:
                remainder = tuple(node for node in part if node != leaf)
                yield _sorted([*rest, remainder, (0,)]), 0.0, pair * copies


def _sorted(parts: list[tuple[int, ...]]) -> Parts:
    """The largest first, so that lone atoms come last."""
    return tuple(sorted((tuple(sorted(x)) for x in parts), key=lambda x: (-len(x), x)))


@inline
def _any(count: int, streams: Streams, run: int) -> int:
    return int(uniform(streams, run) * count)


@kernel
def _assemble(
    children: Ints,
    firsts: Ints,
    noise: float,
    marks: Ints,
    streams: Streams,
    cursor: Ints,
    atoms: Ints,
    filled: Bools,
    nodes: Ints,
    roots: Ints,
    counts: Ints,
    complete: Ints,
) -> None:
    """Go on for a while from the run, mark and meeting in `cursor`.

    A node's children are `children[firsts[node] : firsts[node + 1]]`, one for each slot.
    """
    parent, slot, bonds, size = atoms[0], atoms[1], atoms[2], atoms[3]
    supply = len(parent)
    lists = np.empty((3, supply), dtype=np.int64)
    lone, hosts, leaves = lists[0], lists[1], lists[2]
    for _ in range(1 + _WORK_PER_CALL // (supply + 50)):
        run, now = cursor[0], cursor[2]
        if run == len(nodes):
            return
        node, root = nodes[run], roots[run]
        if now == 0:
            filled[:] = False
            for atom in range(supply):
                parent[atom], bonds[atom], size[atom], root[atom] = _FREE, 0, 1, atom
        singles = open_atoms = loose = assemblies = whole = 0
        for atom in range(supply):
            is_root, is_bare = parent[atom] == _FREE, bonds[atom] == 0
            has_room = bonds[atom] < firsts[node[atom] + 1] - firsts[node[atom]]
            lone[singles] = hosts[open_atoms] = leaves[loose] = atom
            singles += is_root & is_bare
            open_atoms += has_room & ~(is_root & is_bare)
            loose += is_bare & ~is_root
            assemblies += is_root
            whole += size[atom] == len(firsts) - 1

        # The wait for a meeting that changes something is geometric.
        pairing, filling = singles * (singles - 1) / 2, singles * open_atoms
        active = pairing + filling + noise * loose
        rate = -math.log1p(-min(active / (supply * (supply - 1) / 2), 1.0))
        wait = exponential(streams, run) / rate if active else math.inf
        cursor[2] = now = now + 1 + int(min(wait, MAX_MEETINGS))
        while cursor[1] < len(marks) and marks[cursor[1]] < now:
            counts[run, cursor[1]], complete[run, cursor[1]] = assemblies, whole
            cursor[1] += 1
        if cursor[1] == len(marks):
            cursor[0], cursor[1], cursor[2] = run + 1, 0, 0
            continue

        kind = uniform(streams, run) * active
        if kind >= pairing + filling:
            atom = leaves[_any(loose, streams, run)]
            filled[parent[atom], slot[atom]] = False
            bonds[parent[atom]] -= 1
            size[root[atom]] -= 1
            parent[atom], node[atom], root[atom] = _FREE, 0, atom
            continue
        first = _any(singles, streams, run)
        atom = lone[first]
        if kind < pairing:
            host = lone[(first + 1 + _any(singles - 1, streams, run)) % singles]
        else:
            host = hosts[_any(open_atoms, streams, run)]
        slots = firsts[node[host] + 1] - firsts[node[host]]
        place = _any(slots, streams, run)
        while filled[host, place]:
            place = _any(slots, streams, run)
        filled[host, place] = True
        bonds[host] += 1
        size[root[host]] += 1
        parent[atom], slot[atom], root[atom] = host, place, root[host]
        node[atom] = children[firsts[node[host]] + place]
