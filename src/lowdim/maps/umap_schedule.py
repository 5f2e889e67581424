"""How many epochs a UMAP takes, and how hard its points move and repel, at each size and level."""

from typing import NamedTuple

import numpy as np


class Schedule(NamedTuple):
    epochs: int
    rate: float  # at first, times `learning_rate`
    decay: float  # the rate falls as this power of the share of the epochs that is left
    betas: tuple[float, float]  # Adam's
    negative_samples: int  # for each point in each epoch
    softening: float  # at a spread of 1, the repulsion stays below about 0.8 / sqrt(softening)
    repulsion: float = 1.0  # times `repulsion_strength`


# More negative samples and a harder repulsion give finer detail, and take more epochs to settle.
WHOLE = Schedule(400, 2, 2, (0.5, 0.9), 32, 0.01)  # for a layout in one level
COARSEST = Schedule(200, 2, 1.5, (0.7, 0.9), 16, 0.04)
REFINING = Schedule(70, 1, 2.5, (0.7, 0.9), 16, 0.04, 1.2)  # few epochs leave classes less apart
COARSE_REPULSION = 1.8  # since a coarse edge is longer than those that it stands for
# A graph of more points than the first is coarsened. Up to the second, the settings of the finest
# level pass evenly to those for a large map.
SIZES = 10_000, 40_000
REFINING_EPOCHS, WHOLE_EPOCHS = (200, REFINING.epochs), (WHOLE.epochs, 200)
WHOLE_RATES = WHOLE.rate, 4  # on a large map points have farther to go, past more of each other
PLACING_EPOCHS = 50


def finest(count: int, is_refining: bool, epochs: int | None = None) -> Schedule:
    """For all `count` points, which start from a coarser map if the layout `is_refining`."""
    if is_refining:
        schedule = REFINING._replace(epochs=round(np.interp(count, SIZES, REFINING_EPOCHS)))
    else:
        epochs = round(np.interp(count, SIZES, WHOLE_EPOCHS)) if epochs is None else epochs
        schedule = WHOLE._replace(epochs=epochs, rate=np.interp(count, SIZES, WHOLE_RATES))
    samples = np.interp(count, SIZES, (WHOLE.negative_samples, REFINING.negative_samples))
    softening = np.interp(count, SIZES, (WHOLE.softening, REFINING.softening))
    return schedule._replace(negative_samples=round(samples), softening=softening)


def coarse(is_refining: bool) -> Schedule:
    return (REFINING if is_refining else COARSEST)._replace(repulsion=COARSE_REPULSION)


def placing(count: int) -> Schedule:
    """For new points among `count` fixed ones."""
    return finest(count, False, PLACING_EPOCHS)._replace(rate=0.2, softening=REFINING.softening)
