"""A plain Python explorer of two learners, which shares no code with netgames.

It pushes a distribution over states forward a round at a time, and merges only equal states.
"""

import math
from collections import defaultdict
from typing import NamedTuple


class Plain(NamedTuple):
    kind: str
    """FP, GFP, RM or SAP."""
    belief: tuple = ()
    temperature: float | None = None
    """Of SAP, or of the first move of the fictitious plays."""
    revision: str = "simultaneous"
    rate: float = 0.1


def logit(values, temperature):
    weights = [math.exp((value - max(values)) / temperature) for value in values]
    return [weight / sum(weights) for weight in weights]


def strategy(learner, table, belief, own, seen):
    """`table[a][b]` is the payoff of own action a against b. `own` and `seen` were played last."""
    tolerance = 1e-12 * max(abs(x) for row in table for x in row)
    if learner.kind in ("FP", "GFP"):
        values = [
            sum(u * w for u, w in zip(row, belief, strict=True)) / sum(belief) for row in table
        ]
        if own is None and learner.temperature:
            return logit(values, learner.temperature)
        weights = [value >= max(values) - tolerance for value in values]
    elif own is None:
        weights = [1] * len(table)
    elif learner.kind == "SAP":
        return logit([row[seen] for row in table], learner.temperature)
    else:
        weights = [max(row[seen] - table[own][seen], 0) for row in table]
        if not any(weights):
            weights[own] = 1
    return [weight / sum(weights) for weight in weights]


def observe(learner, belief, seen):
    decay, gain = (1 - learner.rate, learner.rate) if learner.kind == "GFP" else (1, 1)
    return tuple(weight * decay + gain * (action == seen) for action, weight in enumerate(belief))


def joint_moves(learners, tables, state, round):
    last, beliefs = state
    mixes = [strategy(learners[i], tables[i], beliefs[i], last[i], last[1 - i]) for i in (0, 1)]
    moves = defaultdict(float)
    draws = (0, 1) if any(x.revision == "random" for x in learners) else (0,)
    for drawn in draws:
        turn = {"random": drawn, "sequential": (round - 1) % 2}
        options = [
            enumerate(mixes[i]) if not round or turn.get(x.revision, i) == i else [(last[i], 1)]
            for i, x in enumerate(learners)
        ]
        columns = list(options[1])
        for a, p in options[0]:
            for b, q in columns:
                if p * q:
                    moves[a, b] += p * q / len(draws)
    return moves


def explore(payoffs, learners, rounds, most_states=math.inf, stop_at_equilibria=False):
    """The probability of each joint action in round `rounds`, and the probability dropped.

    Each round keeps the `most_states` likeliest states. `stop_at_equilibria` ends a path at a
    strict equilibrium that is certain to be played again.
    """
    tables = [payoffs[0], list(zip(*payoffs[1], strict=True))]
    states = {((None, None), tuple(x.belief for x in learners)): 1.0}
    result, dropped = defaultdict(float), 0.0
    for round in range(rounds):
        following = defaultdict(float)
        for state, mass in states.items():
            last, beliefs = state
            moves = joint_moves(learners, tables, state, round)
            if stop_at_equilibria and list(moves) == [last] and is_strict(tables, last):
                result[last] += mass
                continue
            for joint, chance in moves.items():
                after = tuple(observe(learners[i], beliefs[i], joint[1 - i]) for i in (0, 1))
                following[joint, after] += mass * chance
        states = following
        if len(states) > most_states:
            ranked = sorted(states.items(), key=lambda entry: -entry[1])
            states = dict(ranked[:most_states])
            dropped += sum(mass for _, mass in ranked[most_states:])
    for (last, _), mass in states.items():
        result[last] += mass
    return result, dropped


def is_strict(tables, joint):
    return all(
        table[joint[i]][joint[1 - i]] > row[joint[1 - i]]
        for i, table in enumerate(tables)
        for action, row in enumerate(table)
        if action != joint[i]
    )


def paper_learner(kind, belief):
    """As in `netgames.experiments.pairings`."""
    if kind in ("FP", "GFP"):
        return Plain(kind, tuple(belief), 1e-5)
    return Plain(kind, (), 1e-5, "random" if kind == "SAP" else "simultaneous")


def score_pairing(payoffs, kinds, targets, beliefs):
    """The probability of `targets` in round 100, and what was dropped, over initial `beliefs`.

    The limits of 100 rounds and 1000 states a round are those of the paper's model checker.
    """
    lineups = [tuple(map(paper_learner, kinds, pair, strict=True)) for pair in beliefs]
    found = {x: explore(payoffs, x, 100, 1000, stop_at_equilibria=True) for x in set(lineups)}
    score = sum(found[x][0][joint] for x in lineups for joint in targets)
    return score / len(lineups), sum(found[x][1] for x in lineups) / len(lineups)
