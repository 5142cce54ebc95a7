"""The cells of a CSV file as people and spreadsheets save it, before they mean a game."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from netgames.errors import InputError
from netgames.games.text import at_line, parse_payoff, quote

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_NEEDS_APOSTROPHE = re.compile(r"'*[=+\-@#]|'*sep=")
_GROUPED_THOUSANDS = re.compile(r"\D?[1-9]\d{0,2},\d{3}")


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
        commas = [(text, line) for text, line in texts if "," in text]
        if commas:
            mixed = any("." in text for text, _ in texts)
            grouped = all(_GROUPED_THOUSANDS.fullmatch(text) for text, _ in commas)
            if mixed or (grouped and self.delimiter != ";"):
                text, line = commas[0]
                raise at_line(
                    line,
                    f"the comma in {quote(text)} may mark decimals or thousands. "
                    "Write every payoff with a decimal point and no thousands separator.",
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
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in table)
    header, *body = (Row(line, cells[margin:]) for line, cells in table)
    if not body:
        raise at_line(header.line, "the file ends after its header.")
    for line, cells in body:
        if len(cells) != len(header.cells):
            cause = (
                "A payoff is blank, or the file is cut short."
                if len(cells) < len(header.cells)
                else f"Put quotes around a cell that holds {delimiter!r}."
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
    cell = " ".join(cell.split())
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
