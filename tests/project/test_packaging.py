"""The built wheel, used as a user would: outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = ("netgames", "envs", "agents", "baselines")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel's contents, built from a copy without symlinks, as a Windows clone has none."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", *FOLDERS)
        )
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"],
        cwd=source,
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    return site


def python(installed, folder, *arguments, **settings):
    # -S, so that the editable install of the checkout cannot stand in for a missing module.
    path = os.pathsep.join([str(installed), sysconfig.get_path("purelib")])
    command = [sys.executable, "-S", *arguments]
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path} | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_wheel_holds_every_module(installed):
    expected = {
        Path("netgames", "" if folder == "netgames" else folder, file.relative_to(ROOT / folder))
        for folder in FOLDERS
        for pattern in ("*.py", "*.toml", "py.typed")
        for file in (ROOT / folder).rglob(pattern)
    }
    assert {
        x.relative_to(installed)
        for x in (installed / "netgames").rglob("*.*")
        if "__pycache__" not in x.parts
    } == expected


def test_the_main_job_runs_beside_the_users_own_folders(installed, tmp_path):
    for folder in FOLDERS[1:]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "__init__.py").write_text("raise SystemExit('the wrong package')")
    arguments = "benchmark --learners regret_matching ppo:steps=4000 --seeds 2 --runs 8 --workers 1"
    printed = python(installed, tmp_path, "-m", "netgames", *arguments.split())
    assert "ppo:steps=4000" in printed
    assert len(list(tmp_path.glob("results/*/report.html"))) == 1


def test_it_works_where_no_cache_can_be_written(installed, tmp_path):
    # Files in the way of every cache directory stop even root, whom permissions would not.
    site = shutil.copytree(
        installed, tmp_path / "site", ignore=shutil.ignore_patterns("__pycache__")
    )
    for package in [x.parent for x in site.rglob("__init__.py")]:
        (package / "__pycache__").touch()
    (tmp_path / "file").touch()
    blocked = dict.fromkeys(
        ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "file" / "x")
    )
    script = (
        "import netgames as ng\n"
        "print(ng.play(ng.make('matrix_game'), 'fixed').mean_reward, len(ng.solvers.nash('chicken')))"
    )
    assert python(site, tmp_path, "-c", script, **blocked) == "[[1. 1.]] 3\n"
    assert not list(tmp_path.rglob("*.nbi"))
