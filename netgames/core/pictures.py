"""Save a plot under a name that a user gave."""

from io import BytesIO
from pathlib import Path

from matplotlib.axes import Axes

from netgames.core.atomic import write_atomically
from netgames.errors import InputError


def save_picture(axes: Axes, path: Path) -> None:
    canvas, kind = axes.figure.canvas, path.suffix.lower().removeprefix(".")
    if kind not in canvas.get_supported_filetypes().keys() - {"pgf"}:  # LaTeX would run labels
        raise InputError(f"{path}: a picture's name must end in a format such as .png or .pdf.")
    file = BytesIO()
    canvas.figure.savefig(file, format=kind, dpi=150)
    write_atomically(path, file.getvalue())
