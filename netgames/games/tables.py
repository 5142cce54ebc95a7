"""Games as CSV tables: a grid of payoff pairs for two players, or one row per joint action."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from netgames.errors import InputError
from netgames.games.game import Game, check_size
from netgames.games.sheet import Row, Sheet, format_sheet, parse_sheet, read_label, write_label
from netgames.games.text import at_line, format_payoff, is_number, quote

# Any of these parts a pair before a bare comma does, since that may be a decimal comma.
_PAIR_SEPARATOR = re.compile(r" ?[;|] ?| ?, | ,| ")


def parse_csv(text: str) -> Game:
    sheet = parse_sheet(text)
    return _parse_grid(sheet) if _is_grid(sheet) else _parse_profiles(sheet)


def format_csv(game: Game) -> str:
    labels = [list(map(write_label, names)) for names in game.action_names]
    for player, names in zip(game.player_names, labels, strict=True):
        if not player.strip() or not all(names) or len(set(names)) < len(names):
            raise InputError(
                f"CSV tells actions apart by label, but player {quote(player)} has a blank or "
                "repeated one. Save the game as .nfg instead."
            )
    rows = _grid_rows if game.players == 2 else _profile_rows
    return format_sheet(game.title, rows(game, labels))


def _is_grid(sheet: Sheet) -> bool:
    header = sheet.header.cells
    if len(header) % 2:
        return True
    if all(cell.lower().startswith("payoff") for cell in header[len(header) // 2 :]):
        return False
    if not header[0] or "\\" in header[0]:
        return True
    labels_differ = len({row.cells[0] for row in sheet.body}) == len(sheet.body)
    return labels_differ and any(_is_pair(row.cells[1]) for row in sheet.body)


def _parse_grid(sheet: Sheet) -> Game:
    corner, *columns = sheet.header.cells
    check_size([len(sheet.body), len(columns)])
    if corner and "\\" not in corner:
        for labels in (columns, [row.cells[0] for row in sheet.body]):
            if all(map(_is_pair, labels)):
                raise at_line(sheet.header.line, "the grid needs a header and a column of labels.")
    texts = []
    for line, cells in sheet.body:
        for cell in cells[1:]:
            pair = _split_pair(cell) if cell else ["", ""]
            if len(pair) != 2:
                raise at_line(
                    line,
                    f"a cell needs two payoffs, such as '(3, 0.5)', but holds {quote(cell)}. "
                    "Write both payoffs in one grid, even if the game is symmetric; or a row "
                    "for each joint action, with a column per player and then one per payoff.",
                )
            texts += [(text, line) for text in pair]
    players = [read_label(name) for name in corner.split(" \\ " if " \\ " in corner else "\\")]
    return Game(
        np.reshape(sheet.numbers(texts), (len(sheet.body), len(columns), 2)).transpose(2, 0, 1),
        title=sheet.title,
        player_names=players if len(players) == 2 and all(players) else None,
        action_names=[
            _distinct([(row.cells[0], row.line) for row in sheet.body]),
            _distinct([(cell, sheet.header.line) for cell in columns]),
        ],
    )


def _split_pair(cell: str) -> list[str]:
    inside = " ".join(cell.strip("()[]").split())
    parts = _PAIR_SEPARATOR.split(inside)
    return parts if len(parts) > 1 else inside.split(",")


def _is_pair(cell: str) -> bool:
    parts = _split_pair(cell)
    return len(parts) == 2 and all(is_number(part.replace(",", ".")) for part in parts)


def _action(cell: str, line: int) -> str:
    if not cell:
        raise at_line(line, "an action's label is blank.")
    return read_label(cell)


def _distinct(cells: Sequence[tuple[str, int]]) -> list[str]:
    labels: dict[str, None] = {}
    for cell, line in cells:
        if (label := _action(cell, line)) in labels:
            raise at_line(line, f"the action {quote(label)} is listed twice.")
        labels[label] = None
    return list(labels)


def _parse_profiles(sheet: Sheet) -> Game:
    header, body = sheet.header, sheet.body
    players = len(header.cells) // 2
    if all(is_number(cell.replace(",", ".")) for cell in header.cells[players:]):
        raise at_line(header.line, "the table needs a header: the players, then 'payoff' for each.")
    payoffs = sheet.numbers([(cell, line) for line, cells in body for cell in cells[players:]])
    columns = [[_action(cells[player], line) for line, cells in body] for player in range(players)]
    if math.prod(len(set(column)) for column in columns) != len(body):
        columns = list(
            map(_in_one_case, columns)
        )  # 'a' and 'A' differ only if the table needs both
    action_names = [list(dict.fromkeys(column)) for column in columns]
    counts = list(map(len, action_names))
    check_size(counts)
    table = np.reshape(payoffs, (-1, players))[_row_order(body, columns, action_names)]
    return Game(
        table.T.reshape(players, *counts),
        title=sheet.title,
        player_names=list(map(read_label, header.cells[:players])),
        action_names=action_names,
    )


def _in_one_case(labels: list[str]) -> list[str]:
    first: dict[str, str] = {}
    return [first.setdefault(label.casefold(), label) for label in labels]


def _row_order(body: list[Row], columns: list[list[str]], actions: list[list[str]]) -> list[int]:
    """For each joint action in turn, the one row that gives it."""
    rows: dict[tuple[str, ...], int] = {}
    for index, profile in enumerate(zip(*columns, strict=True)):
        if (first := rows.setdefault(profile, index)) != index:
            raise at_line(body[index].line, f"the actions of line {body[first].line} come again.")
    try:
        return [rows[profile] for profile in product(*actions)]
    except KeyError as missing:
        labels = ", ".join(map(quote, missing.args[0]))
        size = "×".join(str(len(names)) for names in actions)
        raise at_line(
            body[-1].line,
            f"the table ends with no row for {labels}. Its labels make a {size} game; "
            "if that is wrong, one is misspelt.",
        ) from None


def _grid_rows(game: Game, labels: list[list[str]]) -> Iterator[list[str]]:
    yield [" \\ ".join(map(write_label, game.player_names)), *labels[1]]
    for label, pairs in zip(labels[0], game.payoffs.transpose(1, 2, 0), strict=True):
        yield [label, *(f"({format_payoff(own)}, {format_payoff(other)})" for own, other in pairs)]


def _profile_rows(game: Game, labels: list[list[str]]) -> Iterator[list[str]]:
    names = game.player_names
    yield [write_label(cell) for cell in (*names, *(f"payoff {name}" for name in names))]
    rows = game.payoffs.reshape(game.players, -1).T
    for profile, payoffs in zip(product(*labels), rows, strict=True):
        yield [*profile, *map(format_payoff, payoffs)]
