"""Random mapping, or random projection: X R, where each entry of R is +-1 / sqrt(k) at random.

By the Johnson-Lindenstrauss lemma, k >= 4 ln(n) / (eps^2 / 2 - eps^3 / 3) keeps all squared
distances within a share eps. RandomLSI follows it with LSI.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from lowdim.linear.projection import Projection, project
from lowdim.linear.rank import wanted_axes
from lowdim.rows.blocks import MappedRows, MemoryRows, Rows
from lowdim.rows.products import product
from lowdim.runtime.checks import check_count, check_number, generator
from lowdim.runtime.errors import InputError
from lowdim.runtime.memory import check_fits
from lowdim.runtime.state import declared
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

WIDENING, LEAST_WIDTH = 6, 1400


def random_axes(count: int, features: int, dtype: np.dtype, rng: np.random.Generator) -> Array:
    """(count, features) random signs, scaled so that each feature's column has unit length.

    No entry is zero: a sparse matrix would map some short documents to nothing.
    """
    check_fits(count * features * dtype.itemsize, "The random matrix", "Ask for fewer components.")
    signs = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * 2.0 - 1
    eights = (signs / np.sqrt(count)).astype(dtype)
    choices = rng.integers(256, size=-(-count * features // 8), dtype=np.uint8)
    values = np.empty((len(choices), 8), dtype)
    parallel_map(
        lambda span: eights.take(choices[span], axis=0, out=values[span], mode="clip"),
        spans(len(choices), 2**16),
    )
    return values.reshape(-1)[: count * features].reshape(features, count).T


@dataclass(eq=False, repr=False)
class RandomMapping(Projection):
    """Multiply rows by a random matrix, which keeps their distances and angles on average.

    Parameters
    ----------
    n_components : int or "auto"
        The number of output columns. "auto" is the Johnson-Lindenstrauss bound for the number of
        rows: enough to keep every squared distance within a share `eps` of itself.
    eps : float

    Attributes
    ----------
    components_ : array (n_components, n_features)
        Each input feature's column has unit length.

    Examples
    --------
    >>> RandomMapping(3).fit_transform([[1, 0, 0, 2], [0, 3, 0, 0]]).shape
    (2, 3)
    """

    n_components: int | str = "auto"
    _: KW_ONLY
    eps: float = 0.1
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    _sparse_form = "any"

    saved_state: ClassVar = Projection.saved_state | declared("n_components_")

    def _fit(self, rows: Rows) -> None:
        wanted = self._enough(*rows.shape) if self.n_components == "auto" else self.n_components
        count, rng = check_count("n_components", wanted), generator(self.random_state)
        self.components_ = random_axes(count, rows.shape[1], rows.dtype, rng)
        self.n_components_ = count

    def _enough(self, rows: int, columns: int) -> int:
        from sklearn.random_projection import johnson_lindenstrauss_min_dim

        eps = check_number("eps", self.eps, 1e-3, 0.999)
        count = max(1, int(johnson_lindenstrauss_min_dim(rows, eps=eps)))
        if count > columns:
            raise InputError(
                f"To keep the distances of {rows:,} rows within eps={eps:g} takes {count:,} "
                f"columns, and they have only {columns:,}. Raise eps, or name a number of "
                "components."
            )
        return count


@dataclass(eq=False, repr=False)
class RandomLSI(Projection):
    """Random mapping to `n_random` columns, then LSI to `n_components`.

    Parameters
    ----------
    n_components : int
        The number of output columns.
    n_random : int or None
        The width of the random step; by default six times `n_components` and at least 1,400,
        where the result matches LSI's. At equal widths LSI only rotates the random mapping.

    Attributes
    ----------
    components_ : array (n_components, n_features)
        Both steps as one matrix.
    singular_values_ : array (n_components,)
        Of the randomly mapped rows.
    """

    n_components: int = 2
    _: KW_ONLY
    n_random: int | None = None
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    saved_state: ClassVar = Projection.saved_state | declared("singular_values_")

    def _fit(self, rows: Rows) -> None:
        count = check_count("n_components", self.n_components)
        usual = max(WIDENING * count, LEAST_WIDTH)
        width = usual if self.n_random is None else check_count("n_random", self.n_random)
        if width < count:
            raise InputError(f"n_random is {width}, and must be at least n_components, {count}.")
        rng = generator(self.random_state)
        mapping = random_axes(width, rows.shape[1], rows.dtype, rng)
        if isinstance(rows, MemoryRows):
            mapped: Rows = MemoryRows(project(rows.matrix, mapping))
        else:
            mapped = MappedRows(rows, lambda block: project(block, mapping), rows.dtype, width)
        found = wanted_axes(mapped, count, rng, center=False)
        self.components_ = product(mapping.T, found.axes.T).T
        self.singular_values_ = found.singular_values
