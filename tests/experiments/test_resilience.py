"""Whatever happens to a study on the way, it ends with the numbers of an undisturbed one."""

import os
import random
import resource
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

import netgames as ng
from netgames.experiments.benchmark import StudyError

STUDY = """
learners = ["juste", "regret_matching", "fragile:Fragile"]
seeds = 12
runs = 16
rounds = 30
sweep = { bands = [2, 3] }
"""
FRAGILE = """
import os, time
from pathlib import Path
import netgames as ng

HERE = Path(__file__).parent

class Fragile(ng.Learner):
    def bind(self, seat):
        if seat.lanes > 2:  # past validation
            time.sleep(0.08)
            if seat.actions == 3 and (HERE / "fail").exists():
                raise ZeroDivisionError("out of luck")
            if seat.actions == 3 and (HERE / "always_die").exists():
                os._exit(1)
            if (HERE / "die").exists():
                (HERE / "die").unlink(missing_ok=True)
                os._exit(1)
        return ng.Rule(seat.state(seat.actions, initial=1 / seat.actions))
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    home = tmp_path_factory.mktemp("study")
    (home / "fragile.py").write_text(FRAGILE)
    (home / "study.toml").write_text(STUDY)
    return home / "study.toml"


@pytest.fixture(scope="module")
def expected(study):
    return tidy_files(
        ng.benchmark(study, out=study.parent / "calm", workers=1, report=False).folder
    )


def tidy_files(folder):
    return [(folder / f"{name}.csv").read_bytes() for name in ("results", "curves", "anchors")]


def finish(study, out, **options):
    return tidy_files(ng.benchmark(study, out=out, report=False, **{"workers": 1} | options).folder)


def launch(study, out, **options):
    command = [sys.executable, "-m", "netgames", "benchmark", study, "--out", out, "--workers", "2"]
    return subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def stored(out):
    journal = out / "cells.jsonl"
    return journal.read_bytes().count(b"\n") if journal.exists() else 0


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def flag(study):
    made = []
    yield lambda name: made.append(study.with_name(name)) or made[-1].touch()
    for path in made:
        path.unlink(missing_ok=True)


def test_sigkill_at_random_moments(study, expected, tmp_path):
    moments = random.Random(0)
    for _ in range(2):
        before, process = stored(tmp_path), launch(study, tmp_path)
        wait_until(lambda: stored(tmp_path) > before or process.poll() is not None)  # noqa: B023
        time.sleep(moments.uniform(0, 0.1))
        process.kill()
        process.communicate(timeout=60)  # returns once the orphaned workers have gone too
        assert process.returncode == -signal.SIGKILL
        assert stored(tmp_path) > before
    assert finish(study, tmp_path) == expected
    assert stored(tmp_path) == 4 * 2 * 12


def test_ctrl_c_and_a_second_study_in_the_same_folder(study, expected, tmp_path):
    process = launch(study, tmp_path)
    wait_until(partial(stored, tmp_path))
    os.killpg(process.pid, signal.SIGSTOP)
    try:
        with pytest.raises(ng.StateError, match="Another study is writing"):
            finish(study, tmp_path)
    finally:
        os.killpg(process.pid, signal.SIGINT)
        os.killpg(process.pid, signal.SIGCONT)
    assert process.communicate(timeout=60)[1].endswith("netgames: interrupted.\n")
    assert process.returncode == 130
    with pytest.raises(ng.StateError, match="run the study again"):
        _ = ng.load_results(tmp_path).leaderboard
    assert finish(study, tmp_path) == expected


def test_a_full_disk_loses_no_finished_cell(study, expected, tmp_path):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (20_000, 20_000))
    errors = launch(study, tmp_path, preexec_fn=limit).communicate(timeout=120)[1]
    assert "File too large" in errors
    assert "Traceback" not in errors
    written = (tmp_path / "cells.jsonl").read_bytes()
    assert len(written) == 20_000
    assert finish(study, tmp_path) == expected
    assert (tmp_path / "cells.jsonl").read_bytes().startswith(written[: written.rindex(b"\n")])


def test_a_lost_worker_is_replaced(study, expected, tmp_path, flag):
    flag("die")
    assert finish(study, tmp_path, workers=2) == expected
    assert not study.with_name("die").exists()


def test_failing_cells_are_reported_and_retried(study, expected, tmp_path, flag):
    flag("fail")
    with pytest.raises(StudyError, match=r"(?s)12 of 96 cells failed.*bands=3.*out of luck"):
        finish(study, tmp_path)
    assert stored(tmp_path) == 84
    study.with_name("fail").unlink()
    assert finish(study, tmp_path) == expected


def test_a_cell_that_always_kills_its_worker_fails_alone(study, tmp_path, flag):
    flag("always_die")
    with pytest.raises(StudyError, match=r"(?s)1 of 8 cells failed.*Fragile.*worker process died"):
        finish(study, tmp_path, workers=2, seeds=1)


def test_workers_and_a_two_node_cluster_give_the_same_bytes(tmp_path, monkeypatch):
    # Keep Ray on loopback. Its API server, which a study does not use, asks cloud metadata services
    # where it is running, even with usage statistics off.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    from ray.cluster_utils import Cluster

    study = {
        "learners": ["juste", "ppo:steps=4000"],
        "seeds": 2,
        "runs": 50,
        "sweep": {"bands": [2, 3]},
    }
    alone = finish(study, tmp_path / "one")
    assert finish(study, tmp_path / "two", workers=2) == alone
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 2**27}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)
        assert finish(study, tmp_path / "ray", cluster=cluster.address) == alone
    finally:
        cluster.shutdown()


def test_a_script_needs_no_main_guard_even_for_its_own_learner(tmp_path):
    script = Path(__file__).parents[2] / "examples" / "own_learner.py"
    call = "print(len(ng.benchmark(learners=[EpsilonGreedy()], workers=2, runs=8, report=False).cells))"
    (tmp_path / "script.py").write_text(f"{script.read_text()}\n{call}")
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True) == "10\n"
