"""Where cells run: in this process, in local worker processes, or on a Ray cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, Protocol

import loky

from netgames.errors import InputError
from netgames.experiments.cell import Cell, Record, run_cells

Job = Future[list[Record | str]]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers(Protocol):
    count: int
    losses: tuple[type[BaseException], ...]
    """What a job raises when its worker has died."""

    def submit(self, cells: Sequence[Cell]) -> Job: ...

    def close(self) -> None: ...


class ThisProcess:
    count = 1
    losses: tuple[type[BaseException], ...] = ()

    def submit(self, cells: Sequence[Cell]) -> Job:
        job: Job = Future()
        job.set_result(run_cells(cells))
        return job

    def close(self) -> None:
        pass


class LocalProcesses:
    """Loky's workers need no `if __name__ == "__main__"`, and take classes from notebooks."""

    losses: tuple[type[BaseException], ...] = (loky.BrokenProcessPool,)

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = self._start()

    def submit(self, cells: Sequence[Cell]) -> Job:
        try:
            job: Job = self._pool.submit(run_cells, cells)
        except loky.BrokenProcessPool:
            self.close()
            self._pool = self._start()
            job = self._pool.submit(run_cells, cells)
        return job

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)

    def _start(self) -> Any:
        return loky.ProcessPoolExecutor(
            self.count, initializer=_follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD
        )


class RayCluster:
    """Every node needs netgames, and the module of any learner of the user's own."""

    def __init__(self, address: str) -> None:
        try:
            import ray
        except ImportError:
            raise InputError(
                "A cluster needs Ray: install netgames with the extra [cluster]."
            ) from None
        self._is_ours = not ray.is_initialized()
        if self._is_ours:
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
            except ConnectionError as error:
                raise InputError(f"Cannot reach the Ray cluster at {address}: {error}") from None
        self._ray: Any = ray
        self._task = self._ray.remote(max_retries=0)(run_cells)
        self._running: dict[Job, Any] = {}
        self.count = max(1, int(self._ray.cluster_resources().get("CPU", 1)))
        self.losses: tuple[type[BaseException], ...] = (
            ray.exceptions.WorkerCrashedError,
            ray.exceptions.NodeDiedError,
            ray.exceptions.LocalRayletDiedError,
            ray.exceptions.OutOfMemoryError,
        )

    def submit(self, cells: Sequence[Cell]) -> Job:
        reference = self._task.remote(cells)
        job: Job = reference.future()
        self._running = {x: y for x, y in self._running.items() if not x.done()} | {job: reference}
        return job

    def close(self) -> None:
        for job, reference in self._running.items():
            if not job.done():
                self._ray.cancel(reference, force=True)
        if self._is_ours:
            self._ray.shutdown()


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # on Windows a launcher may stand between parent and worker
        threading.Thread(target=watch, daemon=True).start()
