import csv
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import netgames as ng
from netgames.experiments.study import standard_suite
from netgames.experiments.table import Table

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {"seeds": 3, "runs": 20, "rounds": 10, "workers": 1, "report": False}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_cells_are_play_and_scores_are_anchored():
    results = ng.benchmark(
        env="interference_channel:bands=3", learners=["juste", "uniform"], **SMALL
    )
    env = ng.make("interference_channel", bands=3)
    juste, uniform = (
        [ng.play(env, x, rounds=10, runs=20, seed=s) for s in range(3)]
        for x in ("juste", "uniform")
    )
    online, floor = (
        np.array([x.mean_welfare.mean() for x in played]) for played in (juste, uniform)
    )
    optimum = np.mean([x.optimal_welfare for x in uniform], axis=1)
    cells = results.cells[results.cells["learner"] == "juste"]
    np.testing.assert_allclose(cells["online"], online)
    np.testing.assert_allclose(cells["final"], [x.last_welfare.mean() for x in juste])
    np.testing.assert_allclose(cells["nash_gap"], [x.nash_gap.mean() for x in juste])
    np.testing.assert_allclose(
        cells["online_score"], 1 - (optimum - online) / (optimum - floor).mean()
    )
    board = results.leaderboard.set_index("learner")
    assert board.loc["uniform", "online_score"] == pytest.approx(0, abs=1e-12)
    assert board.loc["juste", "information"] == "own payoff"
    paired = results.comparisons.query("learner == 'juste' and phase == 'online'").set_index(
        "statistic"
    )
    assert paired.loc["difference", "value"] == pytest.approx(board.loc["juste", "online_score"])
    assert paired.loc["improvement", "value"] == (online > floor).mean()

    alone = ng.benchmark(env="interference_channel:bands=3", learners=["juste"], **SMALL)
    assert alone.cells["online_score"].tolist() == cells["online_score"].tolist()


def test_cross_play_and_fixed_opponents_are_judged_by_own_reward():
    learners = {"C": "fixed:action=0", "D": "fixed:action=1"}
    tasks = [
        {"env": "matrix_game", "label": "cross", "mode": "cross_play"},
        {"env": "matrix_game", "label": "second", "opponents": {"player_0": "fixed:action=0"}},
    ]
    cells = ng.benchmark(tasks=tasks, learners=learners, **SMALL).cells.query("seed == 0")
    assert cells["online"].tolist() == [1, -2, 2, -1, 1, 2]
    # Whatever the opponent does, defecting earns 1/2 more than uniform play, and cooperating less.
    assert (np.sign(cells["online_score"]) == [-1, -1, 1, 1, -1, 1]).all()
    assert cells["opponent_reward"].tolist() == [1, 2, -2, -1, 1, -2]


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_zero_sum_game_has_no_welfare_score(noise):
    payoffs = np.random.default_rng(0).normal(size=(3, 2, 2, 2)).round(1)
    payoffs[2] = np.round(-payoffs[0] - payoffs[1], 1)
    env = ng.make("matrix_game", game=payoffs, noise=noise)
    results = ng.benchmark(env=env, learners=["juste"], **SMALL | {"report": True})
    assert results.cells["online_score"].isna().all()
    assert results.aggregates.empty


def test_a_game_that_play_changes_is_held_against_its_bound():
    env, learner = "network_formation:establishment_cost=0.4", "best_response:revision=sequential"
    assert ng.benchmark(env=env, learners=[learner], **SMALL).anchors["ceiling"].item() >= 4.5


def test_an_unfit_guest_evicts_nobody_else():
    study = {"env": "interference_channel:links=3", "mode": "cross_play"}
    results = ng.benchmark(study, learners=["juste", "tit_for_tat"], notify=id, **SMALL)
    assert set(results.cells["learner"]) == {"juste"}


def test_settings_override_every_task():
    study = {"tasks": [{"env": "rate_allocation", "rounds": 99}], "learners": ["fixed"]}
    results = ng.benchmark(study, env="matrix_game", sweep={"memory": np.arange(2)}, **SMALL)
    assert [(x["swept"], x["rounds"]) for x in results.tasks.values()] == [
        ({"memory": x}, 10) for x in (0, 1)
    ]
    assert set(results.cells["online"]) == {2}


def test_an_edited_kernel_or_base_class_makes_a_new_study():
    notebook = {"__name__": "__main__", "ng": ng}
    cells = [
        "class Base(ng.Learner):\n    def bind(self, seat):\n        x = seat.state(2)\n        return ng.Rule(x, [choose(x)])",
        "class Mine(Base): pass",
    ]
    for cell in cells:
        exec(cell, notebook)
    for action, welfare in [(0, 2), (1, -2), (0, 2)]:
        exec(f"@ng.kernel\ndef choose(x):\n    x[{action}] = 1", notebook)
        assert set(
            ng.benchmark(env="matrix_game", learners=[notebook["Mine"]()], **SMALL).cells["online"]
        ) == {welfare}
    assert len(list(Path("results").iterdir())) == 2


@pytest.mark.parametrize(
    ("study", "cause"),
    [
        ({"learner": ["juste"]}, "Did you mean 'learners'"),
        ({"tasks": [{"env": "matrix_game", "swep": {}}]}, "Did you mean 'sweep'"),
        ({"sweeps": {}}, "Did you mean 'sweep'"),
        ({"tasks": {"env": "matrix_game"}}, r"\[\[tasks\]\]"),
        ({"tasks": [{"env": "matrix_game"}, {"env": "x", "rounds": 0}]}, "Task 2: Bad rounds"),
        ({"opponents": ["juste"]}, "player_1=tit_for_tat"),
        ({"tasks": [{}]}, "needs the parameter env"),
        ({"sweep": {"band": [1]}}, "Did you mean 'bands'"),
        ({"sweep": {"bands": [2, 3, 0]}}, "Bad bands"),
        ({"sweep": {"bands": [2, 2]}}, "Two tasks are called"),
        ({"sweep": {"continuous": [False, True]}}, r"continuous=True\): juste cannot play"),
        ({"sweep": {"bands": [1]}, "parameters": {"bands": 2}}, "both a parameter and swept"),
        ({"learners": ["juste", "juste"]}, "twice"),
        ({"learners": ["juste", "pppo"]}, "Did you mean 'ppo'"),
        ({"learners": ["juste", "sac"]}, "sac cannot play"),
        ({"seeds": [1, 1]}, "twice"),
        ({"runs": 10**11}, "the limit is"),
        ({"mode": "cross_play", "env": "interference_channel:links=1"}, "too few"),
        ({"seeds": 100_000, "sweep": {"bands": list(range(1, 99))}}, "the limit is 1,000,000"),
    ],
)
def test_the_whole_grid_is_validated_first(study, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.benchmark({"learners": ["juste"]} | study)
    assert not list(Path().iterdir())


def test_a_changed_study_never_touches_earlier_results():
    Path("study").mkdir()
    game = Path("study/game.nfg")
    ng.save_game("chicken", game)
    Path("study/s.toml").write_text('env = "matrix_game:game=game.nfg"\nlearners = ["juste"]')
    first = ng.benchmark("study/s.toml", **SMALL)
    before = {path: path.read_bytes() for path in first.folder.iterdir()}
    assert ng.benchmark("study/s.toml", **SMALL, title="Renamed").folder == first.folder
    assert ng.benchmark("study/s.toml", **SMALL).folder == first.folder
    with pytest.raises(ng.InputError, match="rounds has changed from 10 to 11"):
        ng.benchmark("study/s.toml", **SMALL | {"rounds": 11}, out=first.folder)
    game.write_text(game.read_text().replace("-2", "-3"))
    with pytest.raises(ng.InputError, match="the game or an opponent has changed"):
        ng.benchmark("study/s.toml", **SMALL, out=first.folder)
    with pytest.raises(ng.InputError, match="holds other files"):
        ng.benchmark("study/s.toml", **SMALL, out="study")
    assert ng.benchmark("study/s.toml", **SMALL).folder != first.folder
    assert {path: path.read_bytes() for path in first.folder.iterdir()} == before


@pytest.mark.parametrize("mode", ["self_play", "cross_play"])
def test_a_study_grows_into_what_it_would_have_been(mode):
    small = SMALL | {"mode": mode, "learners": {"A": "juste"}, "sweep": {"bands": [3]}}
    learners = {"B": "regret_matching", "A": "juste"}
    large = small | {"seeds": 4, "learners": learners, "sweep": {"bands": [2, 3]}}
    ng.benchmark(**small, out="grown")
    begun = Path("grown/cells.jsonl").read_bytes()
    ng.benchmark(**large, out="grown")
    ng.benchmark(**large, out="whole")
    grown, whole = (Path(x, "cells.jsonl").read_bytes() for x in ("grown", "whole"))
    assert grown.startswith(begun)
    assert sorted(grown.splitlines()) == sorted(whole.splitlines())
    assert Path("grown/results.csv").read_bytes() == Path("whole/results.csv").read_bytes()
    for change, cause in [
        ({"seeds": 3}, "seed 3 is no longer"),
        ({"sweep": {"bands": [2]}}, r"task .*bands=3\) is no longer"),
        ({"learners": {"A": "juste"}}, "learner B is no longer"),
        ({"learners": learners | {"A": "ucb1"}}, "code of A have changed"),
        ({"runs": 21}, "runs has changed from 20 to 21"),
    ]:
        with pytest.raises(ng.InputError, match=cause):
            ng.benchmark(**large | change, out="grown")
    assert Path("grown/cells.jsonl").read_bytes() == grown


def test_cross_play_shows_both_seats_of_an_asymmetric_game():
    env = ng.make("matrix_game", game=np.array([[[1, 2], [3, 4]], [[10, 50], [30, 90]]]))
    learners = {"first": "fixed:action=0", "second": "fixed:action=1"}
    board = ng.benchmark(env=env, mode="cross_play", learners=learners, **SMALL).leaderboard
    assert board[["learner", "online", "other_seats"]].to_numpy().tolist() == [
        ["second", 3.5, 70],
        ["first", 1.5, 20],
    ]


def test_results_of_format_1_open():
    results = ng.load_results(Path(__file__).with_name("format_1"))
    assert results.leaderboard[["learner", "online"]].to_numpy().tolist() == [
        ["fixed", 2],
        ["fixed:action=1", -2],
    ]
    assert len(results.curves) == 2 * 2 * 3


def test_newer_or_damaged_results_are_refused():
    shutil.copytree(Path(__file__).with_name("format_1"), "old")
    Path("old/cells.jsonl").write_text("{}\n")
    with pytest.raises(ng.InputError, match=r"Line 1 of .* is damaged"):
        ng.load_results("old")
    Path("old/manifest.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(ng.InputError, match="format 2"):
        ng.load_results("old")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_labels_stay_text_and_the_report_rebuilds():
    labels = ['<script>alert("x")</script>', "=1+1", "$\\frac{1}{$ & 5% _[/b]", "../up"]
    tasks = [
        {"env": "matrix_game", "label": labels[0], "group": labels[2], "mode": "cross_play"},
        {"env": "interference_channel", "label": labels[3], "sweep": {"bands": [3, 2]}},
    ]
    study = {"title": labels[0], "tasks": tasks, "learners": dict.fromkeys(labels, "juste")}
    folder = ng.benchmark(study, **SMALL | {"report": True}).folder
    html = (folder / "report.html").read_text()
    page = Page(html)
    assert "script" not in page.tags
    assert all(label in page.text for label in labels)
    assert all(
        link.startswith(("#", "data:")) for name, link in page.attributes if name in ("src", "href")
    )
    for path in folder.glob("*.csv"):
        assert not any(cell.startswith("=") for row in csv.reader(path.open()) for cell in row)
    assert set(ng.load_results(folder).cells["learner"]) == set(labels)
    assert len(pd.read_csv(folder / "results.csv")) == (16 + 2 * 4) * 3

    made = {x.relative_to(folder) for x in folder.rglob("*")}
    shutil.rmtree(folder / "figures")
    assert ng.load_results(folder).write_report().read_text() == html
    assert {x.relative_to(folder) for x in folder.rglob("*")} == made


def test_table_formats():
    table = Table("t", ["a_b"], [["[x](y) | <i>*50%* & $\\z$ _u_"]])
    assert (
        r"{[}x](y) \textbar{} \textless{}i\textgreater{}{*}50\%{*} \& \$\textbackslash{}z\$ \_u\_ \\"
        in table.latex()
    )
    numbers = Table("t", ["a", "b"], [["x-y", "-1.0 ±0.1"]], "n\\bad\n\\worse").latex().splitlines()
    assert numbers[:2] == ["% n\\bad \\worse", r"\begin{tabular}{lr}"]
    assert r"x-y & $-$1.0 $\pm$0.1 \\" in numbers
    assert table.markdown().splitlines() == [
        "| a_b |",
        "| --- |",
        r"| \[x\](y) \| &lt;i&gt;\*50%\* &amp; &#36;\\z&#36; \_u\_ |",
    ]


def test_a_numpy_learner_enters_the_standard_suite():
    source = Path(shutil.copy(EXAMPLES / "own_learner.py", "."))
    assert len(source.read_text().splitlines()) < 30
    left_out = []
    results = ng.benchmark(
        "quick",
        learners=["own_learner:EpsilonGreedy"],
        seeds=2,
        runs=16,
        workers=1,
        report=False,
        notify=left_out.append,
    )
    stage_games = [
        x["label"]
        for x in standard_suite("quick")["tasks"]
        if x["group"] in ("self-play", "opponents")
    ]
    assert set(stage_games) <= set(results.tasks)
    assert results.scores("self-play")["own_learner:EpsilonGreedy"].mean() > 0.2
    assert any("needs discrete actions" in message for message in left_out)


def test_a_study_in_which_every_cell_fails_says_why(monkeypatch):
    monkeypatch.setattr("netgames.experiments.cell.play", None)
    with pytest.raises(ng.NetgamesError, match="6 of 6 cells failed"):
        ng.benchmark(learners=["juste"], **SMALL)
