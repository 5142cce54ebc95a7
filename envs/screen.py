"""Show what an environment draws, as pixels or in a window. Matplotlib loads on first use."""

from typing import TYPE_CHECKING

import numpy as np

from netgames.core.arrays import Array
from netgames.core.rules import Rules
from netgames.core.world import World

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INCHES, _DOTS_PER_INCH = (6.4, 4.8), 100


class Screen:
    def __init__(self, rules: Rules, world: World) -> None:
        self._rules, self._world = rules, world
        self._window: Figure | None = None

    def pixels(self) -> Array:
        """(height, width, 3) bytes."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        canvas = FigureCanvasAgg(Figure(_INCHES, _DOTS_PER_INCH))
        self._rules.draw(self._world, canvas.figure)
        canvas.draw()  # type: ignore[no-untyped-call]
        return np.array(canvas.buffer_rgba())[..., :3].copy()  # type: ignore[no-untyped-call]

    def show(self, seconds: float) -> None:
        from matplotlib import pyplot as plt

        if self._window is None:
            self._window = plt.figure(figsize=_INCHES, dpi=_DOTS_PER_INCH)
        self._window.clear()
        self._rules.draw(self._world, self._window)
        if self._window.canvas.required_interactive_framework:
            plt.pause(seconds)

    def close(self) -> None:
        if self._window is not None:
            from matplotlib import pyplot as plt

            plt.close(self._window)
            self._window = None
