import json

import numpy as np
import pytest

from netgames.cli.solve import solve
from netgames.errors import InputError
from netgames.games import CATALOGUE, Game, save_game


def test_json_holds_the_closed_form(capsys):
    solve("stag_hunt", json=True, temperature=0.1)
    report = json.loads(capsys.readouterr().out)
    assert report["nash"]["complete"]
    stag = [found["strategies"][0][0] for found in report["nash"]["equilibria"]]
    assert stag == pytest.approx([1, 0, 2 / 3])
    assert (report["payoff_dominant"], report["risk_dominant"]) == ([0, 0], [1, 1])
    assert report["price_of_anarchy"] == pytest.approx(1.5)
    assert report["logit"]["strategies"][0][0] == pytest.approx(np.exp(-10), rel=0.01)


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_game_prints_as_tables_and_as_strict_json(name, capsys):
    solve(name)
    assert ("there may be others" in capsys.readouterr().out) == (name == "jordan")
    solve(name, json=True)
    assert json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["nash"]["equilibria"]


def test_a_large_game_says_what_it_leaves_out(tmp_path, capsys):
    save_game(np.random.default_rng(0).random((2, 50, 50)), tmp_path / "large.npy")
    solve(str(tmp_path / "large.npy"), json=True)
    report = json.loads(capsys.readouterr().out)
    assert not report["nash"]["complete"]
    assert "joint actions" in report["skipped"]["correlated"]


def test_labels_stay_text(tmp_path, capsys):
    game = Game(
        [np.eye(2)] * 2,
        title=r"[/bold] $\oops$",
        player_names=["[red]a", "$_$"],
        action_names=[["\x1b[2J", ":smile:"], ["$^$", "[/]"]],
    )
    save_game(game, tmp_path / "game.nfg")
    solve(str(tmp_path / "game.nfg"), plot=tmp_path / "region.svg")
    shown = capsys.readouterr().out
    for label in (game.title, "[red]a", r"\x1b[2J", ":smile:", "[/]"):
        assert label in shown
    assert game.title in (tmp_path / "region.svg").read_text()


@pytest.mark.parametrize(
    ("game", "name", "cause"),
    [
        ("jordan", "region.png", "two players"),
        ("chicken", "region.doc", "such as .png"),
        ("chicken", "missing/region.png", "Cannot write"),
    ],
)
def test_a_plot_that_cannot_be_made_is_refused(game, name, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        solve(game, plot=tmp_path / name)
