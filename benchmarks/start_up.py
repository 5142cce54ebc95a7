"""Import and first-result times, each in a new process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Race, best_times, show_races

FIRST_RESULT = (
    "import netgames as ng; env = ng.make('matrix_game', game='rock_paper_scissors'); "
    "ng.play(env, 'regret_matching', rounds=100, runs=1000)"
)
JAX_RESULT = "import jax_peers; jax_peers.rock_paper_scissors(1000, 100, 0)[0].block_until_ready()"


def process(script, *, empty_cache=False):
    def run():
        with tempfile.TemporaryDirectory() as cache:
            settings = os.environ | ({"NUMBA_CACHE_DIR": cache} if empty_cache else {})
            subprocess.run(
                [sys.executable, "-c", script], cwd=Path(__file__).parent, env=settings, check=True
            )

    return run


def main():
    imports = best_times(process("import netgames"), process("import pettingzoo"), repeats=9)
    cold, warm, jax = best_times(
        process(FIRST_RESULT, empty_cache=True),
        process(FIRST_RESULT),
        process(JAX_RESULT),
        repeats=3,
    )
    races = [
        Race("`import netgames`", "`import pettingzoo`", "process", *imports, 1 / 1.5),
        Race("first result, empty cache", "JAX's import and compile", "process", cold, jax, 1 / 3),
        Race("first result, warm cache", "JAX's import and compile", "process", warm, jax),
    ]
    show_races("Start-up", races)


if __name__ == "__main__":
    main()
