"""The cells of a CSV file as people and spreadsheets save it, before they mean a game."""

import csv
import io
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from netgames.errors import InputError
from netgames.games.text import at_line, parse_payoff, quote

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_NEEDS_APOSTROPHE = re.compile(r"'*[=+\-@#]|'*sep=")
_GROUPED_THOUSANDS = re.compile(r"\D?[1-9]\d{0,2}[,.]\d{3}")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    """A table whose rows are all as wide as its header."""

    title: str
    header: Row
    body: list[Row]
    delimiter: str

    def numbers(self, texts: Sequence[tuple[str, int]]) -> list[float]:
        """The payoffs for (text, line) pairs, which must agree on their decimal mark."""
        usual, unusual = ",." if self.delimiter == ";" else ".,"
        if marked := [(text, line) for text, line in texts if unusual in text]:
            grouped = all(_GROUPED_THOUSANDS.fullmatch(text) for text, _ in marked)
            if grouped or any(usual in text for text, _ in texts):
                text, line = marked[0]
                raise at_line(
                    line,
                    f"the {unusual!r} in {quote(text)} may mark decimals or thousands. "
                    f"Write every payoff with {usual!r} for decimals and nothing for thousands.",
                )
        return [
            parse_payoff(text.replace(",", ".") if text.count(",") == 1 else text, line)
            for text, line in texts
        ]


def parse_sheet(text: str) -> Sheet:
    delimiter = max(";\t,", key=lambda candidate: _fit(text, candidate))
    notes, table = _split_off_notes(_rows(text, delimiter, strict=True))
    if not table:
        raise at_line(
            notes[-1].line if notes else 1,
            "the file ends with no table of cells separated by commas, semicolons or tabs.",
        )
    used = sorted({i for row in table for i, cell in enumerate(row.cells) if cell})
    header, *body = (
        Row(line, [cells[i] for i in used[: bisect_left(used, len(cells))]])
        for line, cells in table
    )
    if not body:
        raise at_line(header.line, "the file ends after its header.")
    for line, cells in body:
        if len(cells) != len(header.cells):
            cause = (
                "A payoff is blank, or the file is cut short."
                if len(cells) < len(header.cells)
                else "Keep labels to one row and column and each pair of payoffs to one cell, "
                f"and put quotes around a cell that holds {delimiter!r}."
            )
            raise at_line(
                line,
                f"the row has {len(cells)} cells, but the header on line {header.line} "
                f"has {len(header.cells)}. {cause}",
            )
    titles = (delimiter.join(row.cells) for row in notes)
    title = next((title for title in titles if not title.startswith(("sep=", "#"))), "")
    return Sheet(read_label(title), header, body, delimiter)


def format_sheet(title: str, rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    if title.strip():
        csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow([write_label(title)])
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def write_label(label: str) -> str:
    label = " ".join(label.split())
    return f"'{label}" if _NEEDS_APOSTROPHE.match(label) else label


def read_label(cell: str) -> str:
    cell = unicodedata.normalize("NFC", " ".join(cell.split()))
    return cell.removeprefix("'") if _NEEDS_APOSTROPHE.match(cell) else cell


def _rows(text: str, delimiter: str, *, strict: bool) -> Iterator[Row]:
    """The rows that hold anything, without their trailing blank cells."""
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise at_line(line, f"a quoted cell is damaged or cut short ({error}).") from None


def _split_off_notes(rows: Iterable[Row]) -> tuple[list[Row], list[Row]]:
    """The titles and comments above the table, and the table."""
    notes: list[Row] = []
    table: list[Row] = []
    for row in rows:
        is_note = not table and (len(row.cells) == 1 or row.cells[0].startswith("# "))
        (notes if is_note else table).append(row)
    return notes, table


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows `delimiter` makes as wide as the header, then how wide that is."""
    with suppress(InputError):
        _, table = _split_off_notes(islice(_rows(text, delimiter, strict=False), 50))
        if widths := [len(row.cells) for row in table]:
            return widths.count(widths[0]), widths[0]
    return 0, 0
