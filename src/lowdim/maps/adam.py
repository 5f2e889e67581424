"""The Adam optimiser, for UMAP and PaCMAP."""

from collections.abc import Callable

import numpy as np

from lowdim.maps.layout import Task, move_all
from lowdim.maps.pairs import Force, force_tasks
from lowdim.runtime.jit import kernel
from lowdim.runtime.types import Array


class Adam:
    """Follows the `forces` of each step, at that step's rate.

    `betas` are the decay rates of the gradient's first and second moments.
    """

    def __init__(
        self,
        points: Array,
        forces: Callable[[int], list[Force]],
        rates: Array,
        betas: tuple[float, float],
    ) -> None:
        self.steps = len(rates)
        self.gradient = np.zeros_like(points)
        self._points, self._forces, self._rates, self._betas = points, forces, rates, betas
        self._moments = np.zeros((2, points.size), np.float32)

    def measure(self, step: int) -> list[Task]:
        return force_tasks(self._forces(step), self._points, self.gradient)

    def move(self, step: int) -> None:
        first, second = self._betas
        rate = self._rates[step] * (1 - second ** (step + 1)) ** 0.5 / (1 - first ** (step + 1))
        move_all(_move, (rate, 1 - first, 1 - second), self._points, self.gradient, *self._moments)


@kernel
def _move(factors: Array, points: Array, gradient: Array, means: Array, squares: Array) -> None:
    rate, first, second = factors[0], factors[1], factors[2]
    for at in range(len(points)):
        slope, gradient[at] = gradient[at], 0
        means[at] += first * (slope - means[at])
        squares[at] += second * (slope * slope - squares[at])
        points[at] -= rate * means[at] / (np.sqrt(squares[at]) + np.float32(1e-7))
