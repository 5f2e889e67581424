"""The optimisation loop that all maps share: compute the gradient, take a step, repeat."""

from collections.abc import Callable
from operator import call
from typing import Protocol

import numpy as np

from lowdim.runtime.progress import progress
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

type Task = Callable[[], None]


class Optimizer(Protocol):
    """One method's gradient for one set of points, and its rule for taking a step."""

    steps: int

    def measure(self, step: int) -> list[Task]:
        """The tasks that compute the gradient. They move nothing, so they run in any order."""

    def move(self, step: int) -> None: ...


def move_all(move: Callable[..., None], factors: tuple[float, ...], *arrays: Array) -> None:
    """Run a kernel that updates each coordinate by itself, on parts of like arrays."""
    numbers, flat = np.array(factors, np.float32), [array.reshape(-1) for array in arrays]
    parallel_map(
        lambda span: move(numbers, *(array[span] for array in flat)), spans(len(flat[0]), 2**18)
    )


def descend(
    optimizer: Optimizer, title: str, after_step: Callable[[int], object] | None = None
) -> None:
    # This loop is Python so that Ctrl-C, the progress bar and callbacks get their turn.
    with progress(title, optimizer.steps) as advance:
        for step in range(optimizer.steps):
            parallel_map(call, optimizer.measure(step))
            optimizer.move(step)
            advance()
            if after_step is not None:
                after_step(step)
