import io
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from netgames.errors import InputError, LimitError
from netgames.games import CATALOGUE, Game, load_game, save_game

seeded = settings(derandomize=True, deadline=None, max_examples=100)

PAYOFFS = [[[1, 2.5, 3], [-4, 0, 6]], [[7, 8, 9], [10, 0, 0.25]]]
ACTIONS = (("up", "down"), ("left", "mid", "right"))
HEAD = 'NFG 1 R "Demo" { "Ann" "Bob" }\n'
LABELS = '{ { "up" "down" } { "left" "mid" "right" } }\n'
FLAT = "1 7 -4 10\n5/2 8 0 0\n3 9 6e0 .25\n"
OUTCOMES = '{\n{ "" 3, 9 }\n{"a" 1 7}\n{ "" -4,10 }\n{ "" 2.5, 8 }\n{ "" 6, 1/4 }\n}\n2 3 4 0 1 5\n'
GRID = 'Ann \\ Bob,left,mid,right\nup,"1,7","2.5,8","3,9"\ndown,"-4,10","0,0","6,0.25"\n'
ROWS = (
    "Ann,Bob,u1,u2\nup,left,1,7\nup,mid,2.5,8\nup,right,3,9\n"
    "down,right,6,0.25\ndown,left,-4,10\ndown,mid,0,0\n"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("games")


@pytest.fixture(scope="module")
def read(folder):
    def read(suffix, content):
        path = folder / f"game.{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_game(str(path))

    return read


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("body", [FLAT, OUTCOMES])
@pytest.mark.parametrize("comment", ["", '"two {\nlines \\" }"\n'])
@pytest.mark.parametrize("strategies", [LABELS, "{2 3}"])
def test_every_form_of_nfg(read, strategies, comment, body):
    actions = ACTIONS if strategies == LABELS else ("12", "123")
    expected = Game(PAYOFFS, title="Demo", player_names=("Ann", "Bob"), action_names=actions)
    assert read("nfg", HEAD + strategies + comment + body) == expected


def test_the_first_player_varies_fastest_in_nfg(read):
    numbers = " ".join(f"{profile} 0 0" for profile in range(12))
    game = read("NFG", '\ufeffnfg 1 d "" {"" "" ""} {2 3 2}\r\n' + numbers)
    a, b, c = np.indices((2, 3, 2))
    assert np.array_equal(game.payoffs[0], a + 2 * b + 6 * c)


@pytest.mark.parametrize(
    "text",
    [
        GRID,
        ROWS,
        "\ufeff" + GRID.replace("\n", "\r\n"),
        "Demo,,,\n,,,\n" + GRID.replace("\n", "\n\n"),
        "Demo, version 2\n" + ROWS.replace(",", ";").replace(".", ","),
        "sep=;\n" + ROWS.replace(",", ";"),
        ROWS.replace(",", "\t"),
        ROWS.replace(",", " , "),
        ROWS.replace(",", ",,"),
        ROWS.replace("down,mid", "DOWN,Mid").replace("-", "\N{MINUS SIGN}"),
        "".join(f",{line},\n" for line in ROWS.splitlines()),
        "Ann\\Bob;left;mid;right\nup;1,7;2,5 8;3, 9\ndown;(-4, 10);0|0;6, 0,25\n",
        "Ann\\Bob,left,mid,right\nup,1;7,5/2;8,3;9\ndown,-4;10,0;0,6;1/4\n",
    ],
)
def test_csv_as_people_save_it(read, text):
    game = read("CSV", text)
    assert game.payoffs.tolist() == PAYOFFS
    assert (game.player_names, game.action_names) == (("Ann", "Bob"), ACTIONS)


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("nfg", "", "line 1: the file ends"),
        ("nfg", HEAD.replace("NFG", "EFG"), "line 1: expected the header"),
        ("nfg", HEAD + "{ 2 3 4 }", "line 2: 2 players are named, but 3"),
        ("nfg", HEAD + "{ 2 0 }", "line 2: .* every player an action"),
        ("nfg", HEAD + LABELS + '"cut', "line 3: a quote .* never closes"),
        ("nfg", HEAD + LABELS + FLAT[:-5], "line 5: the file ends after 11 of its 12"),
        ("nfg", HEAD + LABELS + FLAT + "1", "line 6: '1' follows the 12"),
        ("nfg", HEAD + LABELS + FLAT.replace("5/2", "NaN"), "line 4: .*'NaN'"),
        ("nfg", HEAD + LABELS + FLAT.replace("5/2", "5/0"), "line 4: .*'5/0'"),
        ("nfg", HEAD + LABELS + FLAT.replace("5/2", "1e999"), "line 4: .* not within"),
        ("nfg", HEAD + LABELS + OUTCOMES.replace("3, 9", "3, "), "line 4: .* needs 2 payoffs"),
        ("nfg", HEAD + LABELS + OUTCOMES.replace("1 5", "1 6"), "line 10: there is no outcome 6"),
        ("csv", "", "line 1: the file ends"),
        ("csv", GRID[:-4], "line 3: .* cut short"),
        ("csv", GRID.replace('"2.5,8"', ""), "line 2: a payoff is blank"),
        ("csv", GRID.replace("2.5,8", "nan,8"), "line 2: .*'nan'"),
        ("csv", GRID.replace("2.5,8", "2,5,8"), "line 2: a cell needs two payoffs"),
        ("csv", GRID.replace('"', ""), "line 2: the row has 7 cells.* quotes"),
        ("csv", GRID.replace("down", "up"), "line 3: .* twice"),
        ("csv", GRID.split("\n", 1)[1], "line 1: .* needs a header"),
        ("csv", ROWS.split("\n", 1)[1], "line 1: .* needs a header"),
        ("csv", ROWS.replace("2.5,8", "2.5,"), "line 3: .* blank"),
        ("csv", ROWS.replace("2.5,8", ",8"), "line 3: a payoff is blank"),
        ("csv", ROWS.replace("2.5", '"2,500"'), "line 3: .* decimals or thousands"),
        ("csv", "a;payoff\nx;1\ny;1.000", "line 3: .* decimals or thousands"),
        ("csv", 'l,r\n"1,2","3,4"\n"5,6","7,8"', "line 1: .* column of labels"),
        ("csv", ROWS.replace("up,mid", "up,left"), "line 3: the actions of line 2"),
        ("csv", ROWS.removesuffix("down,mid,0,0\n"), "line 6: .* no row for 'down', 'mid'"),
        ("csv", GRID.encode("utf-16"), "not UTF-8"),
        ("npy", npy(np.zeros((2, 2, 2)))[:-1], "not a whole NumPy array"),
        ("npy", npy(np.array([[{}]])), "not a whole NumPy array"),
        ("npy", npy(np.array([["1"]])), "real numbers"),
        ("npy", npy([[0, np.nan]]), r"actions \(1,\) is nan"),
        ("xlsx", "", "must end in"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(read, suffix, text, message):
    with pytest.raises(InputError, match=rf"game\.{suffix}: .*{message}"):
        read(suffix, text)


@pytest.mark.parametrize(
    ("suffix", "content", "error"),
    [
        ("nfg", HEAD + "{ 1000000000 1000000000 } 1 2", LimitError),
        ("nfg", 'NFG 1 R "" {' + '"" ' * 99 + "} {" + "1 " * 99 + "}", LimitError),
        ("nfg", HEAD + "{ 2000 2000 } 1 2", InputError),
        (
            "npy",
            npy(np.zeros((2, 2, 2))).replace(b"2, 2), }" + b" " * 8, b"20000, 20000), }"),
            InputError,
        ),
    ],
)
def test_a_huge_header_takes_no_memory(read, suffix, content, error):
    tracemalloc.start()
    try:
        with pytest.raises(error):
            read(suffix, content)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_a_missing_file_and_a_misspelt_name_are_told_apart(folder):
    with pytest.raises(InputError, match="Cannot read"):
        load_game(folder / "missing.nfg")
    with pytest.raises(InputError, match="Did you mean 'chicken'"):
        load_game("chiken")


@pytest.mark.parametrize("name", CATALOGUE)
def test_the_catalogue_survives_each_format(folder, name):
    game = load_game(name)
    for file in ("saved.nfg", "saved.csv", "saved.NPY"):
        save_game(name, folder / file)
        assert load_game(folder / file) == (Game(game.payoffs) if "NPY" in file else game)


@st.composite
def labelled_games(draw):
    counts = draw(st.lists(st.integers(1, 3), min_size=1, max_size=3))
    label = st.text("aA1é,;\"'=-# {}\\", min_size=1, max_size=4).map(
        lambda s: " ".join(s.split()) or "x"
    )
    player = label.map(lambda name: name.replace("\\", "/"))  # a grid's corner parts names at one
    return Game(
        draw(arrays(float, (len(counts), *counts), elements=st.floats(-1e100, 1e100))),
        title=draw(st.just("") | label),
        player_names=[draw(player) for _ in counts],
        action_names=[draw(st.lists(label, min_size=n, max_size=n, unique=True)) for n in counts],
    )


@seeded
@given(labelled_games(), st.sampled_from(["saved.nfg", "saved.csv"]))
def test_any_game_reads_back_as_written(folder, game, file):
    save_game(game, folder / file)
    assert load_game(folder / file) == game


def test_a_spreadsheet_will_not_run_a_label(folder):
    game = Game([[1, 2]], title="=1+1", player_names=["@me"], action_names=[["+A1", "-A1"]])
    save_game(game, folder / "saved.csv")
    lines = (folder / "saved.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines == ['"\'=1+1"', "'@me,payoff @me", "'+A1,1", "'-A1,2"]


def test_repeated_labels_need_nfg(folder):
    game = Game([[1, 2]], action_names=[["a", "a"]])
    save_game(game, folder / "saved.nfg")
    assert load_game(folder / "saved.nfg") == game
    with pytest.raises(InputError, match="repeated"):
        save_game(game, folder / "saved.csv")


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("nfg", (HEAD + "{ 2 3 }" + FLAT).encode()),
        ("nfg", (HEAD + LABELS + OUTCOMES).encode()),
        ("csv", GRID.encode()),
        ("csv", ROWS.encode()),
        ("npy", npy(PAYOFFS)),
    ],
    ids=["payoffs", "outcomes", "grid", "rows", "array"],
)
@seeded
@given(data=st.data())
def test_damage_gives_a_game_or_a_message(read, suffix, content, data):
    junk = st.binary(max_size=2) | st.text('{}()"\\,;\n\r\t 09e-./\0', max_size=4).map(str.encode)
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        stop = start + data.draw(st.sampled_from([0, 1, 5, 1000]))
        content = content[:start] + data.draw(junk) + content[stop:]
    try:
        read(suffix, content)
    except InputError as error:
        message = str(error)
    else:
        return
    assert f"game.{suffix}: " in message
    assert suffix == "npy" or "line " in message or "UTF-8" in message
