"""Under sklearn.set_config(transform_output=...), only what the caller gets becomes a frame."""

import numpy as np
import pytest
import sklearn

import lowdim
from lowdim.rows.blocks import dense
from tests.inputs import COUNTS, LABELS, MEASURES, TEXTS

MIXED = MEASURES.assign(text=TEXTS)
TRANSFORMERS = [
    lowdim.PCA(2, robust=True), lowdim.KernelPCA(2, kernel="rbf"), lowdim.LSI(), lowdim.RandomLSI(),
    lowdim.RandomMapping(2), lowdim.TSNE(), lowdim.UMAP(), lowdim.PaCMAP(), lowdim.SOM((3, 2)),
    lowdim.HierarchicalSOM((2, 1), crowded=5),
]  # fmt: skip
CALLS = {
    **{type(x).__name__: lambda x=x: sklearn.clone(x).fit_transform(COUNTS) for x in TRANSFORMERS},
    "TextVectorizer": lambda: lowdim.TextVectorizer().fit_transform(TEXTS),
    "TableEncoder": lambda: lowdim.TableEncoder().fit(MIXED).transform(MIXED),
    "Categorizer": lambda: lowdim.Categorizer().fit(TEXTS, LABELS).predict_proba(TEXTS),
    "classic": lambda: lowdim.Categorizer("classic").fit(TEXTS, LABELS).predict_proba(TEXTS),
    "SOMClassifier": lambda: (
        lowdim.SOMClassifier("classic").fit(COUNTS, LABELS).predict_proba(COUNTS)
    ),
    "explore a table": lambda: lowdim.explore(MIXED, method="pca,tsne,som").coordinates,
    "explore texts": lambda: lowdim.explore(TEXTS, model=lowdim.explore(TEXTS)).coordinates,
    "a map's model": lambda: lowdim.explore(TEXTS).model.transform(TEXTS),
    "features": lambda: lowdim.explore(MIXED, method="pca").dataset.features,
    "denoise": lambda: lowdim.PCA(2).fit(COUNTS).denoise(COUNTS),
    "outlier_scores": lambda: lowdim.PCA(2).fit(COUNTS).outlier_scores(COUNTS),
}


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("name", CALLS)
def test_the_numbers_are_the_same(name, output):
    expected = dense(CALLS[name]())
    with sklearn.config_context(transform_output=output):
        found = CALLS[name]()
        assert sklearn.get_config()["transform_output"] == output
    np.testing.assert_allclose(np.asarray(dense(found)), expected, atol=1e-6)
    assert hasattr(found, "columns") or name not in ("PCA", "TSNE", "TableEncoder", "a map's model")
