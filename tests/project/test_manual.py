"""Every Python snippet in the manual runs, and so does every example."""

import re
import runpy
import sys
from pathlib import Path
from types import ModuleType

import pytest

from netgames.registry import ENVS, LEARNERS

ROOT = Path(__file__).parents[2]
SNIPPET = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    x
    for x in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if SNIPPET.search(x.read_text())
]


@pytest.fixture(autouse=True)
def _leave_no_trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for registry in (ENVS, LEARNERS):
        monkeypatch.setattr(registry, "_entries", dict(registry._entries))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_snippets(page, monkeypatch):
    module = ModuleType("snippets")
    monkeypatch.setitem(sys.modules, "snippets", module)
    for snippet in SNIPPET.findall(page.read_text()):
        exec(compile(snippet, str(page), "exec"), vars(module))


@pytest.mark.parametrize(
    "example",
    [
        "compare_learners",
        "exploiter",
        "foresight",
        "pettingzoo_loop",
        "ppo_against_dqn",
        "verify_learners",
    ],
)
def test_examples(example, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{example}.py"), run_name="__main__")
    assert capsys.readouterr().out
