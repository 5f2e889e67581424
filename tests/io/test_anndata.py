import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.decomposition import PCA

import lowdim
from lowdim.cli import main
from tests.inputs import COUNTS, LABELS, cells


def with_own_basis(data, signs=1):
    pca = PCA(3).fit(data.X.toarray())
    data.obsm["X_pca"] = signs * pca.transform(data.X.toarray())
    data.varm["PCs"] = signs * pca.components_.T
    return data


@pytest.fixture(autouse=True)
def two_experiments(tmp_path, monkeypatch):
    """The second has its genes in another order, lacks two, and has other axes."""
    monkeypatch.chdir(tmp_path)
    whole = cells(sp.csr_matrix(COUNTS, dtype=np.float32))
    with_own_basis(whole[::2].copy()).write_h5ad("a.h5ad")
    with_own_basis(whole[1::2, :1:-1].copy(), -1).write_h5ad("b.h5ad")


def run(command):
    return main(command.split())


def test_a_categoriser_goes_by_genes_and_finds_them_by_name(capsys):
    assert run("train a.h5ad -o model") == run("predict model b.h5ad -o out.csv") == 0
    assert pd.read_csv("out.csv")["predicted"].tolist() == LABELS[1::2]
    assert "taken as zero: 2 genes" in capsys.readouterr().err
    anndata.read_h5ad("b.h5ad")[:, :20].write_h5ad("few.h5ad")
    assert run("predict model few.h5ad") == 2
    assert "lacks 16 of the model's 36 genes" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fit", "use"),
    [
        ("train a.h5ad --features X_pca -o model", "predict model {} -o out.csv"),
        ("map a.h5ad --save model", "map {} --model model"),
        ("reduce a.h5ad -o out.npy --save model", "reduce {} -o out.npy --model model"),
    ],
)
def test_a_model_of_components_refuses_the_axes_of_another_file(fit, use, capsys):
    assert (run(fit), run(use.format("b.h5ad"))) == (0, 2)
    assert "--features X, so that genes are matched by name" in capsys.readouterr().err
    assert run(use.format("b.h5ad --features X_pca")) == 0

    some, others = anndata.read_h5ad("a.h5ad")[3:9].copy(), anndata.read_h5ad("a.h5ad")
    del some.varm["PCs"]
    others.obsm["X_pca"] += 0.01
    for same_axes in some, others:  # known by a cell, and by the loadings
        same_axes.write_h5ad("c.h5ad")
        assert run(use.format("c.h5ad")) == 0


@pytest.mark.parametrize("backed", [None, "r"])
def test_the_output_adds_a_map_and_takes_nothing_away(backed):
    before = anndata.read_h5ad("a.h5ad")
    before.obs["donor"], before.obs["empty"] = "jo@example.com", np.nan
    before.obsm["X_umap"], before.layers["counts"] = np.ones((len(before), 2)), before.X
    before.raw, before.uns["note"] = before, "kept"
    before.write_h5ad("in.h5ad")
    data = anndata.read_h5ad("in.h5ad", backed)
    made = lowdim.explore(data, method="umap", ignore="label")
    assert made.save("out.h5ad") == "The points are in obsm, as 'X_umap_lowdim'."

    after = anndata.read_h5ad("out.h5ad")
    pd.testing.assert_frame_equal(after.obs, before.obs)
    np.testing.assert_array_equal(after.obsm["X_umap"], 1)
    np.testing.assert_array_equal(after.obsm["X_umap_lowdim"], made.coordinates)
    assert [(x != before.X).nnz for x in (after.X, after.raw.X, after.layers["counts"])] == [0] * 3
    assert (after.uns["note"], "X_umap_lowdim" in data.obsm) == ("kept", False)
    if backed:
        with pytest.raises(lowdim.InputError, match="would replace"):
            made.save("in.h5ad")
