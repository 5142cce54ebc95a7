import pandas as pd
import pytest

import netgames as ng
from netgames.cli import main
from netgames.registry import ENVS, LEARNERS, TRAINERS


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        assert main(command.split()) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_benchmark_puts_ppo_beside_the_classics(run):
    printed = run(
        "benchmark --learners fictitious_play ppo:steps=60000 --seeds 2 --runs 200 --workers 1 --out out"
    )
    rows = {line.split()[0]: line for line in printed.splitlines() if line.strip()}
    for learner, sees in [
        ("fictitious_play", "others' actions, own payoff function"),
        ("ppo:steps=60000", "own payoff, observations, others' payoffs"),
    ]:
        assert f"({rows[learner].split()[-2]}) {sees}." in " ".join(printed.split())
    board = ng.load_results("out").leaderboard.set_index("learner")
    assert f"{board.loc['ppo:steps=60000', 'training_steps']:,.0f}" in rows["ppo:steps=60000"]
    assert board["online_score"].min() > 0.3
    assert run("report out") == printed


def test_benchmark_among_opponents(run):
    run(
        "benchmark --env matrix_game --learners fixed:action=1 --opponents player_1=tit_for_tat --workers 1 --out out"
    )
    assert ng.load_results("out").leaderboard["online"].tolist() == pytest.approx([(2 - 39) / 40])


def test_play_shows_a_files_labels_as_text(run):
    names = {"player_names": ["[red]A", "B"], "action_names": [["[/x]", "y"], ["u", "v"]]}
    ng.save_game(ng.Game(ng.load_game("chicken").payoffs, **names), "my.csv")
    printed = run("play matrix_game:game=my.csv fixed fixed:action=1 --runs 3 --csv runs.csv")
    assert "[/x]: 100%" in printed
    assert pd.read_csv("runs.csv")["mean_reward"].tolist() == [-2, 2] * 3


@pytest.mark.parametrize(
    ("name", "body"), [("bare", "rate = 0.1"), ("own_init", "def __init__(self): pass")]
)
def test_a_learner_written_like_an_ordinary_class_gets_advice(run, tmp_path, name, body):
    (tmp_path / f"{name}.py").write_text(
        f"import netgames as ng\nclass Mine(ng.Learner):\n    {body}"
    )
    assert "rate: float = 0.1" in run(f"play matrix_game {name}:Mine", status=1)


def test_play_gives_many_like_seats_one_row(run):
    printed = run(
        "play adhoc_connectivity:mobile_nodes=30 mover=fixed:action=1 --rounds 3 --runs 2"
    )
    (row,) = (line for line in printed.splitlines() if "mover_" in line)
    assert row.split()[:4] == ["mover_0", "to", "mover_29", "fixed:action=1"]
    assert "north: 100%" in row


def test_play_films(run, tmp_path):
    run("play adhoc_connectivity mover=plug_and_explore --rounds 3 --runs 1 --video out.gif")
    assert (tmp_path / "out.gif").read_bytes().startswith(b"GIF89a")


def test_list(run):
    assert {*ENVS, *LEARNERS, *TRAINERS, "stag_hunt"} <= set(run("list").split())
    assert "path_loss_exponent" in run("list interference_channel")
    converging = run("list --game matching_pennies").split()
    assert "fictitious_play" in converging
    assert "best_response" not in converging


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("play matrix_gam juste", "Did you mean 'matrix_game'?"),
        ("play matrix_game just", "Did you mean 'juste'?"),
        ("play adhoc_connectivity mover.json", "q_mover:file=mover.json"),
        ("play matrix_game juste,ucb1", "with spaces"),
        ("play my.csv juste", "matrix_game:game=my.csv"),
        ("play matrix_game mine.py:Mine", "Leave out the .py"),
        ("play matrix_game", "0 learners are given"),
        ("play matrix_game:game=absent.csv juste", "absent.csv"),
        ("play matrix_game juste --csv no/such/folder.csv", "no/such/folder.csv"),
        ("play interference_channel:links=64,bands=16 fictitious_play", "the limit is 4,194,304"),
        ("benchmark absent.toml", "Cannot read the study"),
        ("benchmark --learners juste --seeds 0", "Bad seeds"),
        ("report .", "holds no results"),
        ("list lerners", "Did you mean 'learners'?"),
    ],
)
def test_errors_are_one_line(run, command, cause):
    (line,) = run(command, status=1).splitlines()
    assert cause in line
