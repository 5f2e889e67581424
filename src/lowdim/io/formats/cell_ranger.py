"""10x Genomics' counts: a matrix of genes by cells, with barcodes and genes in files beside it."""

import re
from collections.abc import Callable, Collection

import scipy.sparse as sp

from lowdim.io.dataset import Dataset
from lowdim.io.decoding import decode
from lowdim.io.formats.arrays import dataset_of_matrix, load_matrix_market
from lowdim.io.options import Options
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError, listed


def trio_in(names: Collection[str], folder: str) -> list[str] | None:
    """The names of the matrix, the barcodes and the genes, if these files have them."""
    trios = []
    for name in sorted(names):
        if found := re.fullmatch(r"(.*)matrix\.mtx(\.gz)?", name):
            parts = ("barcodes",), ("features", "genes")
            wanted = (
                [f"{found[1]}{x}.tsv{gz}" for x in some for gz in ("", ".gz")] for some in parts
            )
            trio = [name, *(next((x for x in some if x in names), "") for some in wanted)]
            trios += [trio] if all(trio) else []
    if len(trios) > 1:
        raise InputError(
            f"{folder} holds several 10x matrices: {listed(x[0] for x in trios)}. Name one of them."
        )
    return trios[0] if trios else None


def read_trio(
    trio: list[str], load: Callable[[str], bytes], name: str, options: Options
) -> Dataset:
    matrix, *lists = (Source.of(each, load(each)) for each in trio)
    barcodes, genes = (
        [line.split("\t") for line in decode(x.data, x.name, options.encoding).splitlines() if line]
        for x in lists
    )
    counts = load_matrix_market(matrix).T
    if counts.shape != (len(barcodes), len(genes)):
        raise InputError(
            f"{name} has {len(barcodes):,} barcodes and {len(genes):,} genes, but its matrix has "
            f"{counts.shape[0]:,} and {counts.shape[1]:,}."
        )
    # Antibodies and guides are counted on other scales.
    kept = [at for at, gene in enumerate(genes) if gene[2:3] in ([], ["Gene Expression"])]
    kept = kept or list(range(len(genes)))
    dataset = dataset_of_matrix(sp.csr_array(counts)[:, kept], None, name, options)
    if len(kept) < len(genes):
        dataset.notes.append(
            f"Left out, as they are no genes: {len(genes) - len(kept):,} features."
        )
    dataset.ids, dataset.may_be_counts = [row[0] for row in barcodes], True
    dataset.matrix_columns = [genes[at][:2][-1] for at in kept]
    return dataset
