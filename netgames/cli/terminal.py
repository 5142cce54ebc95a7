"""Output that the subcommands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

if TYPE_CHECKING:
    from netgames.experiments.table import Table

_PIPED_WIDTH = 160


def show(*items: "Table | str") -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, _PIPED_WIDTH)
    for item in items:
        if isinstance(item, str):
            console.print(item, soft_wrap=True)
        else:
            console.print(item.rich(), "")


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, if that is a terminal, and the function that takes a fraction."""
    console = Console(stderr=True)
    columns = *Progress.get_default_columns()[:3], TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(description, total=1)
        yield lambda fraction: bar.update(task, completed=fraction)
