"""One look for every figure that experiments draw."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", ":")

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.dpi": 150,
    "text.parse_math": False,  # labels are the user's text
}


@contextmanager
def paper_style() -> Iterator[None]:
    """Draw and save figures inside this."""
    with mpl.rc_context(_STYLE):
        yield


def line_style(index: int) -> dict[str, Any]:
    dash, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": _DASHES[dash % len(_DASHES)]}


def log_x(axes: Axes) -> None:
    """A logarithmic x axis, whose labels need no mathtext."""
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def side_legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    legend = figure.legend(handles, ["."] * len(labels), loc="outside right center")
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(shorten(label))  # given directly, one that starts with _ may be hidden


def shorten(label: str, length: int = 40) -> str:
    return label if len(label) <= length else f"{label[: length - 1]}…"


def as_bytes(figure: Figure, kind: str) -> bytes:
    """A "png" or "pdf" file, without a date, so that the same results give the same file."""
    file = BytesIO()
    figure.savefig(file, format=kind, metadata={"CreationDate": None} if kind == "pdf" else None)
    return file.getvalue()
