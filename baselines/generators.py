"""The global random generators, from which stable-baselines3 draws."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
import torch


class GlobalGenerators(NamedTuple):
    """The states of Python's, NumPy's and torch's."""

    python: Any
    numpy: Any
    torch: torch.Tensor

    @classmethod
    def current(cls) -> Self:
        return cls(random.getstate(), np.random.get_state(False), torch.get_rng_state())  # noqa: NPY002

    def install(self) -> None:
        random.setstate(self.python)
        np.random.set_state(self.numpy)  # noqa: NPY002
        torch.set_rng_state(self.torch)


def seed_globals(entropy: np.random.SeedSequence) -> None:
    for_python, for_numpy, for_torch = entropy.generate_state(3).tolist()
    random.seed(for_python)
    np.random.seed(for_numpy)  # noqa: NPY002
    torch.default_generator.manual_seed(for_torch)


@contextmanager
def borrowed_torch(threads: int) -> Iterator[None]:
    """Work on this many threads, and leave the generators and the thread count as they were."""
    generators, before = GlobalGenerators.current(), torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)
        generators.install()
