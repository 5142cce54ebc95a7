"""A table of text, in each format that we write. Cells stay text in all of them."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.table import Table as RichTable
from rich.text import Text

from netgames.games.text import printable

_LONG_CELL = 28
_NUMBERS = re.compile(r"[-\d.,%±\[\] ]*|none|n/a")
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after \\ it would open an optional argument
        "*": "{*}",
        "×": r"$\times$",
        "±": r"$\pm$",
    }
)
# An underscore inside a word is never emphasis.
_MARKDOWN = re.compile(r"[\\`*<>|&~$!#\[\]]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def rich(self) -> RichTable:
        table = RichTable(
            title=Text(printable(self.title), "bold"),
            caption=Text(printable(self.note), "dim") if self.note else None,
            title_justify="left",
            caption_justify="left",
            box=box.SIMPLE_HEAD,
            pad_edge=False,
            collapse_padding=True,
        )
        for name in self.header:
            table.add_column(Text(printable(name)), overflow="fold")
        for row in self.rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        return table

    def html(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            opening = (f"<{tag}{' class=wrap' * (len(x) > _LONG_CELL)}>" for x in cells)
            parts = (f"{x}{html.escape(y)}</{tag}>" for x, y in zip(opening, cells, strict=True))
            return f"<tr>{''.join(parts)}</tr>"

        body = "\n".join(line("td", row) for row in self.rows)
        return (
            f"<div class=table><table><thead>{line('th', self.header)}</thead>\n"
            f"<tbody>{body}</tbody></table></div>\n<p class=note>{html.escape(self.note)}</p>"
        )

    def markdown(self) -> str:
        lines = [
            [escape_markdown(name) for name in self.header],
            ["---"] * len(self.header),
            *([escape_markdown(cell) for cell in row] for row in self.rows),
        ]
        grid = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
        return f"{grid}\n{escape_markdown(self.note)}\n" if self.note else grid

    def latex(self) -> str:
        """A `tabular` for the booktabs package, after the note as a comment."""
        header, *rows = (
            " & ".join(_latex_cell(cell) for cell in cells) + r" \\"
            for cells in (self.header, *self.rows)
        )
        columns = zip(self.header, *self.rows, strict=True)
        alignment = "".join("r" if all(map(_NUMBERS.fullmatch, x[1:])) else "l" for x in columns)
        begin = rf"\begin{{tabular}}{{{alignment}}}"
        lines = [begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        return "\n".join([f"% {printable(self.note)}", *lines]) + "\n"


def _latex_cell(cell: str) -> str:
    text = printable(cell).translate(_LATEX)
    return text.replace("-", "$-$") if _NUMBERS.fullmatch(cell) else text


def escape_markdown(text: str) -> str:
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "~": "&#126;", "$": "&#36;", ":": "&#58;"}
    return _MARKDOWN.sub(lambda match: entities.get(match[0], f"\\{match[0]}"), printable(text))
