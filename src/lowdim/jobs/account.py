"""What decides who is near whom, and whether that is an artefact of the data."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from lowdim.features.cleaning import sample_of
from lowdim.features.counts import are_raw_counts, are_whole, totals_of
from lowdim.features.function_words import unfit_for_names
from lowdim.features.steps import TEXT_STEPS, skipped
from lowdim.features.topics import topic_vectorizer
from lowdim.io.dataset import Dataset
from lowdim.jobs.features import Features
from lowdim.neighbors.graph import neighbor_graph
from lowdim.rows.blocks import dense
from lowdim.runtime.errors import listed
from lowdim.runtime.types import Array
from lowdim.tables.encoder import TableEncoder

SAMPLED_ROWS, NEIGHBORS = 2000, 5
NAMED = 8
# Neighbours are decided by something if it correlates this well between a row and its neighbours.
DECIDING, DECIDING_TOTALS = 0.7, 0.9
LEAST_SPREAD = 0.1  # of the share of a row that is gaps or boilerplate


def _pairs(neighbors: Array) -> tuple[Array, Array]:
    rows = np.arange(0, len(neighbors), 1 + len(neighbors) // SAMPLED_ROWS)
    near = neighbors[rows, :NEIGHBORS]
    return rows.repeat(near.shape[1]), near.ravel()


def deciding_notes(features: Features, neighbors: Array) -> list[str]:
    """The words that neighbours share most, or the columns in which they agree most."""
    encoder, (first, second) = features.encoder, _pairs(neighbors)
    if features.terms is not None:
        terms = sp.csr_array(features.terms)
        shared = terms[first].multiply(terms[second]).sum(axis=0)
        best = np.argsort(-shared, kind="stable")[: 10 * NAMED]
        unfit = unfit_for_names(getattr(encoder, "languages_", []))
        words = [x for at in best if shared[at] and (x := encoder.words_[at]) not in unfit]
        return [f"Neighbours share these words most: {listed(words[:NAMED])}."] if words else []
    if not isinstance(encoder, TableEncoder) or encoder.total_ or len(widths := encoder.widths) < 2:
        return []
    if features.metric == "precomputed":
        return []
    rows, others = (dense(features.rows[x]).astype(np.float64) for x in (first, second))
    scale = np.abs(rows).max() or 1
    # How much nearer neighbours are in each column than two rows are by chance.
    gains = 2 * (rows / scale).var(axis=0) - np.square((rows - others) / scale).mean(axis=0)
    owners = np.repeat(np.arange(len(widths)), list(widths.values()))
    gains = np.maximum(np.bincount(owners, gains, len(widths)), 0)
    shares = sorted(zip(-gains / (gains.sum() or 1), widths, strict=True))[:NAMED]
    named = [f"{name!r} {-share:.0%}" for share, name in shares if share < -0.005]
    return [f"Who is near whom is decided most by: {', '.join(named)}."] if named else []


def deciding_notes_of_sample(features: Features) -> list[str]:
    """The same without a map, from the neighbours within a sample."""
    if features.encoder is None or (count := features.rows.shape[0]) < 2:
        return []
    rows = features.rows[:: 1 + count // SAMPLED_ROWS]
    sample = replace(features, rows=rows, terms=None if features.terms is None else rows)
    graph = neighbor_graph(rows, min(NEIGHBORS, rows.shape[0] - 1), features.metric)
    return deciding_notes(sample, graph.indices)


def artefact_in(dataset: Dataset, features: Features, neighbors: Array) -> str | None:
    """Why the map misleads however faithful its layout is, if it does."""

    def decides(values: Array | None, least: float = DECIDING) -> bool:
        if values is None or values.std() < LEAST_SPREAD:
            return False
        around = values[neighbors].mean(axis=1)
        return bool(around.std() > 0 and np.corrcoef(values, around)[0, 1] > least)

    if decides(_gap_shares(dataset, features)):
        cause = "which of their values are missing", "Leave out the emptiest rows or columns."
    elif decides(_log_totals(dataset, features), DECIDING_TOTALS):
        cause = "their totals", "If these are raw counts, add --scale counts."
    elif decides(_boilerplate_shares(dataset, features)):
        cause = "markup, quotes or boilerplate", "Leave out --skip."
    else:
        return None
    return "However faithful the layout, rows lie together largely by {}. {}".format(*cause)


def _gap_shares(dataset: Dataset, features: Features) -> Array | None:
    encoder, table = features.encoder, dataset.table
    if features.terms is not None:
        is_empty = np.diff(features.terms.indptr) == 0
        return is_empty.astype(float) if is_empty.mean() > 0.25 else None
    if not isinstance(encoder, TableEncoder) or table is None:
        return dataset.gap_shares
    if not (encoder.gaps_ or any(table[name].null_count for name in encoder.categories_)):
        return None
    gaps = [np.isnan(column) for column in encoder.tamed(table)]
    gaps += [table[name].is_null().to_numpy() for name in encoder.categories_]
    shares = np.mean(gaps, axis=0)
    # A few rows with gaps may lie together, and leave the rest of the map as it should be.
    return shares if np.mean(shares > np.quantile(shares, 0.25)) > 0.1 else None


def _log_totals(dataset: Dataset, features: Features) -> Array | None:
    is_as_given = features.encoder is None and features.metric in ("euclidean", "manhattan")
    if not is_as_given or dataset.image_shape or not are_whole(features.rows):
        return None
    if not are_raw_counts(features.rows):
        return None
    return np.log1p(totals_of(features.rows))


def _boilerplate_shares(dataset: Dataset, features: Features) -> Array | None:
    """How much of each text counts only because a step of cleaning was skipped."""
    if features.terms is None or not skipped(features.encoder.skip) & set(TEXT_STEPS):
        return None
    thorough = topic_vectorizer(features.encoder.language, None).fit(sample_of(dataset.texts))
    used, clean = (
        np.array([1 + len(text.split()) for text in vectorizer.cleaned(dataset.texts)])
        for vectorizer in (features.encoder, thorough)
    )
    return 1 - clean / used
