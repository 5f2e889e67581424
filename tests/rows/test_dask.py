"""On a real cluster of worker processes."""

import os
from pathlib import Path

import dask
import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import lowdim
from lowdim.cli import main
from lowdim.maps import base
from lowdim.rows.blocks import dense
from lowdim.rows.dask import cluster_at
from lowdim.runtime.checks import is_dask


@pytest.fixture(scope="module")
def client():
    with cluster_at("local") as client:
        yield client


@pytest.fixture
def X(rng):
    return rng.normal(size=(900, 12)) * 0.7 ** np.arange(12) + 5


FORMS = {
    "array": lambda X: da.from_array(X, chunks=(200, 5)),
    "frame": lambda X: dd.from_pandas(pd.DataFrame(X).add_prefix("c"), npartitions=4),
    "bag": lambda X: db.from_sequence(X.tolist(), npartitions=3),
    "filtered": lambda X: (rows := da.from_array(np.vstack([X, 0 * X[:300]]), chunks=(300, 12)))[
        rows[:, 0] != 0
    ],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "estimator",
    [
        lowdim.PCA(3),
        lowdim.LSI(3),
        lowdim.RandomMapping(3),
        lowdim.RandomLSI(2),
        lowdim.SOM((4, 3)),
    ],
    ids=repr,
)
def test_a_fit_matches_that_on_one_machine(client, estimator, form, X):
    lazy = clone(estimator).fit_transform(FORMS[form](X))
    assert is_dask(lazy)
    np.testing.assert_allclose(lazy.compute(), clone(estimator).fit_transform(X), atol=1e-7)


def test_texts_in_a_bag_go_through_tf_idf_and_lsi(client, stories):
    texts, steps = stories(200)[0], make_pipeline(lowdim.TextVectorizer(), lowdim.LSI(3))
    bag = db.from_sequence(["drop me"] * 100 + texts, npartitions=3).filter(
        lambda text: text != "drop me"
    )
    found = (spread := clone(steps)).fit_transform(bag).compute()
    np.testing.assert_allclose(found, steps.fit_transform(texts), atol=1e-4)
    assert spread[0].vocabulary_ == steps[0].vocabulary_


def test_every_fitted_model_answers_lazily(client, X, stories):
    texts, labels = stories(90, several=True)
    frame = pd.DataFrame({"n": X[:, 0], "kind": ["a", "b", "c"] * 300})
    array, bag = da.from_array(X, chunks=(400, 12)), db.from_sequence(texts, npartitions=2)
    numeric = (
        lowdim.KernelPCA(2, kernel="rbf"),
        lowdim.UMAP(n_epochs=9),
        lowdim.HierarchicalSOM((3, 2)),
    )
    cases = [(model.fit(X).transform, X, array) for model in numeric] + [
        (lowdim.SOM((3, 2)).fit(X).predict, X, array),
        (lowdim.SOMClassifier().fit(X, X[:, 0] > 5).predict, X, array),
        (lowdim.Categorizer().fit(texts, labels).predict_proba, texts, bag),
        (lowdim.TableEncoder().fit(frame).transform, frame, dd.from_pandas(frame, npartitions=2)),
    ]
    for method, plain, spread in cases:
        with dask.config.set(scheduler=lambda *_, **__: pytest.fail("It computed.")):
            lazy = method(spread)
        np.testing.assert_allclose(dense(lazy.compute()), dense(method(plain)), atol=1e-5)
    model = lowdim.Categorizer().fit(texts, labels)
    assert model.predict(bag).compute() == model.predict(texts)


def test_a_map_is_fitted_on_a_sample_and_the_workers_place_all_rows(client, X, monkeypatch):
    monkeypatch.setattr(base, "SAMPLED_ROWS", (100, 100))
    model = lowdim.TSNE(max_iter=50)
    placed = model.fit_transform(da.from_array(X, chunks=(400, 12))).compute()
    assert len(model.embedding_) == 100
    np.testing.assert_array_equal(placed, model.transform(X))


def test_a_fault_on_a_worker_names_its_row(client, X):
    X[777, 3] = np.nan
    with pytest.raises(lowdim.InputError, match="row 777, column 3"):
        lowdim.PCA(2).fit(da.from_array(X, chunks=(200, 12)))


def test_the_commands_join_a_cluster(client, X, stories, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("X.npy", X)
    pd.DataFrame(dict(zip(["text", "label"], stories(60), strict=True))).to_csv(
        "t.csv", index=False
    )
    assert main(["train", "t.csv", "-o", "model"]) == 0
    for command in (
        "reduce X.npy -k 3",
        "reduce t.csv -k 3",
        "predict model t.csv",
        "map X.npy --sample 200 --method pca",
    ):
        assert main(f"{command} -o here.csv".split()) == 0
        assert main(f"{command} -o there.csv --scheduler {client.scheduler.address}".split()) == 0
        here, there = (pd.read_csv(name) for name in ("here.csv", "there.csv"))
        pd.testing.assert_frame_equal(here, there, atol=1.0 if "map" in command else 1e-4)


def test_a_fit_survives_the_death_of_a_worker(client, X, tmp_path):
    def dying(block, block_id=None, witness=str(tmp_path / "died"), visits=str(tmp_path / "seen")):
        if block_id[0] == 5:  # on its second visit, which is in the pass that sums
            if Path(visits).exists() and not Path(witness).exists():
                Path(witness).touch()
                os._exit(1)
            Path(visits).touch()
        return block

    model = lowdim.PCA(3).fit(da.from_array(X, chunks=(100, 12)).map_blocks(dying, meta=X[:0]))
    assert (tmp_path / "died").exists()
    np.testing.assert_allclose(model.components_, lowdim.PCA(3).fit(X).components_, atol=1e-9)


def test_a_lazy_answer_is_that_of_the_model_as_it_was(client, X):
    model = lowdim.PCA(2).fit(X)
    expected, lazy = model.transform(X), model.transform(da.from_array(X, (300, 12)))
    model.fit(X[:, ::-1])
    np.testing.assert_allclose(lazy.compute(), expected, atol=1e-9)


def test_a_fit_that_needs_memory_gathers_nothing(X):
    with pytest.raises(lowdim.InputError, match="rows in memory"):
        lowdim.KernelPCA(2).fit(da.from_array(X))
