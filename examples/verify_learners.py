"""Compute how two learners' play must end, and hold that against simulation."""

import numpy as np

import netgames as ng

GAME, RUNS = "hawk_dove", 100_000
LINEUP = ["fictitious_play:belief=(3,1)", "one_step_regret_matching:inertia=0.5"]

chain = ng.analysis.verify(GAME, LINEUP)
result = ng.play(ng.make("matrix_game", game=GAME), LINEUP, rounds=100, runs=RUNS, seed=0)
ends = np.transpose([strategies.argmax(axis=1) for strategies in result.strategies])

for outcome in chain.outcomes:
    joint = outcome.actions[0]
    print(
        f"{outcome.kind} at {chain.label(joint)} with probability {outcome.probability:.4f}, "
        f"on average from round {chain.expected_rounds(outcome):.1f}; "
        f"simulated: {(ends == joint).all(axis=1).mean():.4f}"
    )
