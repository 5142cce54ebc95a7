"""A signal's exception comes out of each long solver, as Ctrl-C's must."""

import signal
import subprocess
import sys

import pytest

# Each job would take minutes, so the alarm always finds it at work.
SCRIPT = """
import signal
import numpy as np
from netgames import Game, solvers

def zero_sum(actions):
    row = np.random.default_rng(0).random((actions, actions))
    return Game([row, -row])

def crowd(actions):
    return Game([[[a, -a] for a in range(actions)], np.zeros((actions, 2))])

signal.signal(signal.SIGALRM, signal.default_int_handler)
for solve, small, large in [
    (solvers.one_nash, zero_sum(4), zero_sum(2048)),
    (lambda game: solvers.security(game, 0), zero_sum(4), zero_sum(2048)),
    (solvers.iterated_dominance, crowd(4), crowd(200_000)),
    (lambda game: solvers.logit_equilibrium(game, 1e-6), zero_sum(4), zero_sum(700)),
    (solvers.correlated_equilibrium, zero_sum(4), zero_sum(100)),
]:
    solve(small)
    signal.setitimer(signal.ITIMER_REAL, 0.5)
    try:
        solve(large)
    except KeyboardInterrupt:
        print("stopped")
    solve(small)
"""


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="there is no alarm signal")
def test_long_solvers_stop_and_work_afterwards():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=120, check=True
    )
    assert done.stdout.split() == ["stopped"] * 5
