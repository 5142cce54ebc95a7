"""Programs: lists of steps, compiled or plain Python, that run in order."""

from collections.abc import Callable, Iterable
from itertools import groupby

import numpy as np

from netgames.core.arrays import Ints
from netgames.core.kernel import Call, kernel, run_call

type Step = Callable[[], object]
"""Anything that works on arrays it already holds: a bound kernel, or a Python function."""


class Program:
    """Steps that run in order, `repeats` times over.

    Neighbouring kernels run as one compiled call. If all steps are kernels, so do the repeats, and
    the GIL stays released throughout.
    """

    def __init__(self, steps: Iterable[Step], repeats: int = 1) -> None:
        self._repeats = np.array([repeats])
        calls = [x.as_step() if isinstance(x, Program) else x for x in steps]
        self._call: Call | None = None
        self._parts: list[Step] = []
        if len(compiled := [call for call in calls if isinstance(call, Call)]) == len(calls):
            tape = np.array([(call.address, call.frame_address) for call in compiled], np.int64)
            self._call = _run(tape.reshape(-1, 2), self._repeats)
            self._call.keeps_alive += tuple(compiled)  # the tape holds only their addresses
            self._call.explanations = tuple(x for call in compiled for x in call.explanations)
            return
        for is_compiled, neighbours in groupby(calls, lambda step: isinstance(step, Call)):
            group = list(neighbours)
            self._parts += [Program(group)] if is_compiled else group

    @property
    def is_compiled(self) -> bool:
        return self._call is not None

    def as_step(self) -> Step:
        """The quickest callable that runs it."""
        return self._call or self

    def __call__(self) -> None:
        if self._call is not None:
            self._call()
            return
        for _ in range(self._repeats[0]):
            for part in self._parts:
                part()

    def run(self, repeats: int) -> None:
        """Run the steps `repeats` times, now and on later calls."""
        self._repeats[0] = repeats
        self()


@kernel
def _run(tape: Ints, repeats: Ints) -> bool:
    for _ in range(repeats[0]):
        for line in range(len(tape)):
            if not run_call(tape[line, 0], tape[line, 1]):
                return True
    return False
