import copy
import pickle

import numpy as np
import pytest

from netgames.errors import InputError
from netgames.games import Game, load_game


@pytest.mark.parametrize(
    ("payoffs", "cause"),
    [
        (np.zeros((3, 2, 2)), "shape"),
        (np.zeros((2, 0, 2)), "shape"),
        ([[[1, 2], [3]], [[1, 2], [3, 4]]], "rectangular"),
        ([[1j, 2]], "real"),
        ([[[0, 0]], [[0, np.nan]]], r"player 1 at actions \(0, 1\)"),
    ],
)
def test_a_bad_table_is_refused(payoffs, cause):
    with pytest.raises(InputError, match=cause):
        Game(payoffs)


def test_a_game_and_its_copies_cannot_be_changed():
    payoffs = np.zeros((2, 2, 2))
    game = Game(payoffs)
    payoffs += 1
    for each in (game, copy.deepcopy(game), pickle.loads(pickle.dumps(game))):
        assert not each.payoffs.any()
        assert not each.payoffs.flags.writeable


def test_jordans_players_each_avoid_the_next():
    assert load_game("jordan").payoffs[:, 0, 0, 1].tolist() == [0, 1, 1]
