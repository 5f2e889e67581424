"""The layout loop: measure the forces, move the points, repeat."""

from collections.abc import Callable
from operator import call
from typing import Protocol, TypeAlias

import numpy as np

from lowdim.runtime.progress import progress
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

Task: TypeAlias = Callable[[], None]


class Motion(Protocol):
    """One method's forces on one set of points, and its way of following them."""

    steps: int

    def measure(self, step: int) -> list[Task]:
        """Work that finds the forces. It moves nothing, so its parts can run in any order."""

    def move(self, step: int) -> None: ...


def move_all(move: Callable[..., None], factors: tuple[float, ...], *arrays: Array) -> None:
    """Run a kernel that updates each coordinate by itself, on parts of like arrays."""
    numbers, flat = np.array(factors, np.float32), [array.reshape(-1) for array in arrays]
    parallel_map(
        lambda span: move(numbers, *(array[span] for array in flat)), spans(len(flat[0]), 2**18)
    )


def descend(motion: Motion, title: str, after_step: Callable[[int], object] | None = None) -> None:
    # This loop is Python so that Ctrl-C, the progress bar and callbacks get their turn.
    with progress(title, motion.steps) as advance:
        for step in range(motion.steps):
            parallel_map(call, motion.measure(step))
            motion.move(step)
            advance()
            if after_step is not None:
                after_step(step)
