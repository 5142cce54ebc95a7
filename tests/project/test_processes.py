"""The ways in which people run Python."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import netgames as ng

EXAMPLES = Path(__file__).parents[2] / "examples"


def python(script, *flags, **options):
    return subprocess.run(
        [sys.executable, *flags, "-c", script], capture_output=True, text=True, **options
    )


def test_importing_loads_nothing_heavy():
    heavy = {"numba", "torch", "matplotlib", "pandas", "scipy", "pydantic"}
    assert python(f"import sys, netgames; print(sys.modules.keys() & {heavy})").stdout == "set()\n"


def test_every_public_name_resolves():
    assert all(getattr(ng, name) is not None for name in ng.__all__)


def test_checks_survive_optimised_python():
    script = "import netgames as ng; from netgames.registry import ENVS\n"
    script += "for name in ENVS: ng.check_env(lambda: ng.make(name), steps=3)\nprint(__debug__)"
    assert python(script, "-OO").stdout == "False\n"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes(method):
    env = ng.make("interference_channel")
    job = partial(ng.play, env, "juste", runs=64, seed=0, threads=2)
    expected = job().mean_reward
    with multiprocessing.get_context(method).Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(job).get(120).mean_reward, expected)


def test_a_notebook(tmp_path):
    import nbclient
    import nbformat

    cells = [
        (EXAMPLES / "own_learner.py").read_text(),
        "@ng.kernel\ndef double(x):\n    x[0] *= 2\nx = np.ones(1)\ndouble(x)()\nprint(x)",
        "ng.benchmark(learners=[EpsilonGreedy()], seeds=2, runs=8, workers=2, out='out')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook, cwd=str(tmp_path))
    assert notebook.cells[1].outputs[0].text == "[2.]\n"
    assert notebook.cells[2].outputs[-1].data["text/plain"] == "Results(4 cells in out)"


LONG_CALLS = {
    "play": "ng.play(ng.make('matrix_game'), 'juste', rounds=size, threads=1)",
    "threads": "ng.play(ng.make('adhoc_connectivity'), 'random_mover', rounds=size, runs=64)",
    "train": "ng.baselines.train(ng.make('matrix_game'), f'ppo:steps={size}')",
}


@pytest.mark.parametrize("call", LONG_CALLS.values(), ids=LONG_CALLS)
def test_ctrl_c_stops_a_call_that_would_take_hours(call):
    script = f"import netgames as ng\nfor size in (9, 10**11):\n    {call}\n    print(flush=True)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        finally:
            process.kill()


def test_huge_requests_are_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "huge.nfg").write_text('NFG 1 R "" { "a" "b" } { 900000 900000 } 1 2')
    requests = [
        "ng.load_game('huge.nfg')",
        "ng.Game(np.broadcast_to(0.0, (2, 10**5, 10**5)))",
        "ng.make('interference_channel', links=4096, bands=4096)",
        "ng.make('adhoc_connectivity', static_nodes=10**9)",
        "ng.make('network_formation', nodes=60)",
        "ng.play(ng.make('matrix_game'), 'uniform', runs=10**11)",
        "ng.play(ng.make('matrix_game'), 'uniform', rounds=10**11, trace=True)",
        "ng.play(ng.make('matrix_game'), 'q_learning:memory=30')",
        "ng.play(ng.make('interference_channel', links=30), 'fictitious_play')",
        "ng.play(ng.make('interference_channel', links=30), 'juste').nash_gap",
        "ng.benchmark(learners=['juste'], runs=10**11)",
        "gymnasium.make_vec('netgames/matrix_game-v0', 10**10, opponents='uniform')",
    ]
    script = "import gymnasium, numpy as np, netgames as ng\n" + "".join(
        f"try: {request}\nexcept ng.InputError: print({index})\n"
        for index, request in enumerate(requests)
    )
    cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (2**30, 2**30))
    done = python(
        script, cwd=tmp_path, preexec_fn=cap, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    assert done.stdout.split() == list(map(str, range(len(requests)))), done.stderr
