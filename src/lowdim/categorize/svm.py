"""Linear support vector machines, one for each label, sixteen at a time.

Dual coordinate descent on the squared hinge loss, as in LIBLINEAR. Each lane holds one label on
one fold, so a single pass over the rows serves them all, and cross-validation costs little.
"""

from dataclasses import dataclass

import numpy as np

from lowdim.rows.products import kernel_arrays, product
from lowdim.runtime.jit import kernel
from lowdim.runtime.memory import check_fits
from lowdim.runtime.progress import progress
from lowdim.runtime.simd import WIDTH, aligned, as_bits, load, splat, store, total, where
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array, Sparse

FOLDS = 5
MOST_EPOCHS = 30
TOLERANCE = 0.04  # the mean violation of optimality among the support vectors
SETTLED_EPOCHS = 4  # on the support vectors alone, between two epochs on all rows
CONTRADICTED = 0.3  # a held-out score this far on the wrong side contradicts its label
NOISY = 0.015  # the share of contradicted labels from which a second opinion is worth having
FEW_EXAMPLES = 20
SMOOTHING = 0.5
CONTRAST_POWER = 0.7


@dataclass(frozen=True)
class Settings:
    cost: float
    # Whether a column counts for more, the more its frequency differs inside and outside the label.
    by_contrast: bool
    balance: float  # at 1, each side of a label weighs as much as the other, however few its rows


def folds_for(truth: Array, rng: np.random.Generator, duplicate_keys: Array) -> Array:
    """Each row's fold. A label's rows are spread evenly, and rows with one key stay together."""
    _, firsts, kinds = np.unique(duplicate_keys, return_index=True, return_inverse=True)
    rarest = np.where(truth[firsts], truth.sum(axis=0), np.inf).argmin(axis=1)
    order = np.lexsort([rng.random(len(firsts)), rarest])
    return (np.argsort(order) % FOLDS)[kinds]


def second_opinion(
    rows: Sparse,
    truth: Array,
    folds: Array,
    settings: Settings,
    held_out: Array,
    rng: np.random.Generator,
) -> Array:
    """Held-out scores from SVMs that skip the labels which the first scores contradict.

    They find wrong labels better, and are worth their cost only if many labels are contradicted.
    They would flatter an estimate, since each row had a say in which others were skipped.
    """
    trusted = np.where(truth, held_out, -held_out) > -CONTRADICTED
    trusted |= (truth & trusted).sum(axis=0) < np.maximum(truth.sum(axis=0) / 2, FEW_EXAMPLES)
    if np.mean(~trusted) < NOISY:
        return held_out
    return train(rows, truth, folds, settings, rng, trusted)[1]


def train(
    rows: Sparse,
    truth: Array,
    folds: Array,
    settings: Settings,
    rng: np.random.Generator,
    trusted: Array | None = None,
) -> tuple[Array, Array]:
    """Returns (columns, labels) weights from all rows, and each row's held-out scores.

    The last column of `rows` is constant, and carries the bias.
    """
    orders = [rng.permutation(len(truth)) for _ in range(4)]
    (count, columns), labels = rows.shape, truth.shape[1]
    check_fits(8 * columns * labels + 40 * count * labels, "Training", "Keep fewer labels (--top).")
    weights, held_out = np.empty((columns, labels), np.float32), np.empty(truth.shape, np.float32)
    # The fold that is left out; one past the last leaves out none.
    problems = np.array(np.divmod(np.arange((FOLDS + 1) * labels), labels))

    def solve(span: slice) -> None:
        left_out, label = problems[:, span]
        used = (folds[:, None] != left_out) & (True if trusted is None else trusted[:, label])
        solved = _solve(rows, truth[:, label], used, settings, orders)
        scores = product(rows, solved)
        for lane, (fold, column) in enumerate(zip(left_out, label, strict=True)):
            held_out[folds == fold, column] = scores[folds == fold, lane]
        weights[:, label[left_out == FOLDS]] = solved[:, left_out == FOLDS]
        advance()

    parts = spans(problems.shape[1], WIDTH)
    with progress("Training", len(parts)) as advance:
        parallel_map(solve, parts)
    return weights, held_out


def _solve(
    rows: Sparse, inside: Array, used: Array, settings: Settings, orders: list[Array]
) -> Array:
    lanes, arrays = inside.shape[1], kernel_arrays(rows)
    inside, used = (np.pad(flags, [(0, 0), (0, WIDTH - lanes)]) for flags in (inside, used))
    sides = [(used & side).astype(np.float32) for side in (inside, ~inside)]
    sizes = [np.maximum(side.sum(axis=0), 1) for side in sides]
    balanced = [(sum(sizes) / (2 * size)) ** settings.balance for size in sizes]
    costs = settings.cost * (sides[0] * balanced[0] + sides[1] * balanced[1])
    slacks = np.where(used, 1 / (2 * np.maximum(costs, 1e-9)), 0).astype(np.float32)
    table = _start(rows, sides, settings.by_contrast)
    signs, duals, curvatures = sides[0] - sides[1], np.zeros_like(slacks), np.zeros_like(slacks)
    skipping = False
    for epoch in range(MOST_EPOCHS):
        order = orders[epoch % len(orders)]
        order = order[duals[order].any(axis=1)] if skipping else order
        violation = _epoch(*arrays, order, signs, slacks, curvatures, duals, table)
        is_settled = violation <= TOLERANCE * np.count_nonzero(duals)
        if is_settled and not skipping:
            break
        # Shrinking: rows far beyond the margin seldom come back, so most epochs skip them.
        is_turn = is_settled or epoch % (SETTLED_EPOCHS + 1) == SETTLED_EPOCHS
        skipping = not is_turn and bool(duals.any(axis=1).mean() < 0.6)
    return np.ascontiguousarray(table[:, 0, :lanes])


def _start(rows: Sparse, sides: list[Array], by_contrast: bool) -> Array:
    """The solver's (columns, 2, lanes) table: weights of zero, and each column's scale.

    With `by_contrast` the scale comes from naive Bayes log-count ratios.
    """
    table = aligned((rows.shape[1], 2, WIDTH), np.float32)
    table.fill(0)
    scale: Array | float = 1.0
    if by_contrast:
        _count(*kernel_arrays(rows), sides[0], sides[1], table)
        table += SMOOTHING
        totals = table.sum(axis=0, dtype=np.float64)
        ratios = table[:, 0] / table[:, 1] * (totals[1] / totals[0]).astype(np.float32)
        scale = np.abs(np.log(ratios)) ** CONTRAST_POWER
    table[:, 0], table[:, 1] = 0, scale
    table[-1, 1] = 1
    return table


@kernel
def _count(
    starts: Array, indices: Array, values: Array, inside: Array, outside: Array, table: Array
) -> None:
    for row in range(len(starts) - 1):
        ours, theirs = load(inside, row * WIDTH), load(outside, row * WIDTH)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            at = 2 * WIDTH * indices[entry]
            store(table, at, load(table, at) + ours)
            store(table, at + WIDTH, load(table, at + WIDTH) + theirs)


@kernel
def _epoch(
    starts: Array,
    indices: Array,
    values: Array,
    order: Array,
    signs: Array,
    slacks: Array,
    curvatures: Array,
    duals: Array,
    table: Array,
) -> float:
    violation = 0.0
    for row in order:
        first, last, here = np.uint64(starts[row]), np.uint64(starts[row + 1]), row * WIDTH
        scores = splat(0)
        for entry in range(first, last):
            scores += values[entry] * load(table, 2 * WIDTH * indices[entry])
        if not curvatures[row, 0]:  # on the first visit, while its columns are in the cache
            curvature = load(slacks, here) + 1e-12
            for entry in range(first, last):
                scale = load(table, 2 * WIDTH * indices[entry] + WIDTH)
                curvature += values[entry] * values[entry] * scale
            store(curvatures, here, curvature)
        sign, dual, curvature = load(signs, here), load(duals, here), load(curvatures, here)
        # A row that a lane leaves out has the sign 0, and so never moves there.
        step = (abs(sign) - sign * scores - dual * load(slacks, here)) / curvature
        step = where(step + dual > 0, step, 0 - dual)
        if as_bits(step != 0):
            violation += total(abs(step) * curvature)
            store(duals, here, dual + step)
            step = step * sign
            for entry in range(first, last):
                at = 2 * WIDTH * indices[entry]
                store(table, at, load(table, at) + values[entry] * step * load(table, at + WIDTH))
    return violation
