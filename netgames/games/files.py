"""Game files, told apart by their suffix."""

import io
import warnings
from pathlib import Path
from tokenize import TokenError

import numpy as np

from netgames.core.atomic import write_atomically
from netgames.errors import InputError, LimitError
from netgames.games.game import Game
from netgames.games.nfg import format_nfg, parse_nfg
from netgames.games.tables import format_csv, parse_csv

SUFFIXES = (".nfg", ".csv", ".npy")

MAX_TEXT_BYTES = 2**28
"""The size of a .nfg or .csv file, which takes many times that to parse."""


def read_game(path: Path) -> Game:
    suffix = _suffix(path)
    try:
        if suffix == ".npy":
            return _read_array(path)
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise LimitError(f"the file is over {MAX_TEXT_BYTES // 2**20} MiB. Save it as .npy.")
        text = path.read_text(encoding="utf-8-sig")
        return parse_nfg(text) if suffix == ".nfg" else parse_csv(text)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(
            f"{path}: the file is not UTF-8 text. Save it as UTF-8, which Excel calls CSV UTF-8."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def write_game(game: Game, path: Path) -> None:
    suffix = _suffix(path)
    if suffix == ".npy":
        np.save(buffer := io.BytesIO(), game.payoffs, allow_pickle=False)
        write_atomically(path, buffer.getvalue())
    elif suffix == ".nfg":
        write_atomically(path, format_nfg(game))
    else:  # Excel reads UTF-8 only after a byte-order mark
        write_atomically(path, format_csv(game).encode("utf-8-sig"))


def _suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path}: a game file's name must end in one of {', '.join(SUFFIXES)}.")
    return suffix


def _read_array(path: Path) -> Game:
    # Mapping never unpickles, and takes no memory for the shape that the header declares.
    try:
        with warnings.catch_warnings(action="ignore"):
            payoffs = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(f"the file is not a whole NumPy array of numbers ({error}).") from None
    if payoffs.dtype.kind not in "biuf":
        raise InputError(f"payoffs must be real numbers, but the array holds {payoffs.dtype}.")
    return Game(payoffs)
