"""Hand cells to workers in batches, and outlast the loss of a worker."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait

from netgames.experiments.cell import Cell, Record
from netgames.experiments.workers import Job, Workers

_LARGEST_BATCH = 64
_DIED = "Its worker process died, even when it ran alone. It may have run out of memory."


def run_all(cells: Sequence[Cell], workers: Workers) -> Iterator[list[tuple[Cell, Record | str]]]:
    """Each batch's cells with their records, or with what went wrong, as they finish."""
    # The long ones go first, so that no worker is left alone with one at the end.
    waiting = deque(sorted(cells, key=lambda cell: not cell.entry.trains))
    suspects: deque[Cell] = deque()
    running: dict[Job, list[Cell]] = {}
    while waiting or suspects or running:
        is_trial = bool(suspects) and not running
        if is_trial:
            # Any cell that was running may have killed the worker. Alone, it can only hurt itself.
            batch = [suspects.popleft()]
            running[workers.submit(batch)] = batch
        # One job more than there are workers, so that none waits for the next to be sent.
        while (
            waiting
            and not (suspects or is_trial)
            and len(running) < workers.count + (workers.count > 1)
        ):
            batch = _next_batch(waiting, workers.count)
            running[workers.submit(batch)] = batch
        for job in wait(running, return_when=FIRST_COMPLETED).done:
            batch = running.pop(job)
            try:
                outcomes = job.result()
            except workers.losses:
                if not is_trial:
                    suspects += batch
                    continue
                outcomes = [_DIED]
            waiting.extendleft(reversed(batch[len(outcomes) :]))
            yield list(zip(batch, outcomes, strict=False))


def _next_batch(waiting: deque[Cell], workers: int) -> list[Cell]:
    size = 1 if waiting[0].entry.trains else min(_LARGEST_BATCH, 1 + len(waiting) // (4 * workers))
    return [waiting.popleft() for _ in range(size)]
