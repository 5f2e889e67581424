"""Files that a release wrote open in every later one, and give the answers that they gave then.

`tests/models/N` holds those of format N. They are never written again: run this file only to add
a folder for a new format, or a file for a new kind of model.
"""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from sklearn.base import clone

import lowdim
from lowdim.jobs.training import train
from lowdim.persistence.model_file import VERSION
from lowdim.rows.blocks import dense

FOLDER = Path(__file__).parents[1] / "models"
NUMBERS = np.sin(np.arange(120).reshape(30, 4) ** 1.5) + 3 * (np.arange(30) % 2)[:, None]
TEXTS = [
    f"{('wheat barley', 'crude oil')[row % 2]} {('rose', 'fell', 'held')[row % 3]}"
    for row in range(30)
]
LABELS = ["grain", "oil"] * 15
TABLE = pa.table({"size": NUMBERS[:, 0], "town": ["a", "b", "c"] * 10, "text": TEXTS})
MAILS = [
    f"<p>{text} by w{row}x</p>Sent from my phone{' and so on' * (row % 5 == 0)}"
    for row, text in enumerate(TEXTS * 2)
]
SPREAD = np.sin(np.arange(120) ** 1.5)
UNTIDY = pa.table({
    "dose": np.exp(3 * SPREAD), "age": np.where(np.arange(120) % 7, 40 + SPREAD[::-1], -999),
    "town": [f"t{row % 60}" for row in range(120)],
})  # fmt: skip
NEW = {
    "counts": np.abs(NUMBERS[:4]).round(),
    "mails": MAILS[:2],
    "untidy": UNTIDY[:3],
    "numbers": NUMBERS[:4] + 0.1,
    "texts": ["barley fell", "oil rose sharply"],
    "table": TABLE[:3],
}
TRAINING = {"numbers": NUMBERS, "texts": TEXTS, "table": TABLE, "mails": MAILS, "untidy": UNTIDY}
TRAINING["counts"] = np.abs(NUMBERS).round()
MODELS = {
    "numbers": [
        lowdim.PCA(2), lowdim.KernelPCA(2, kernel="rbf"), lowdim.LSI(), lowdim.RandomMapping(2),
        lowdim.RandomLSI(), lowdim.TSNE(), lowdim.UMAP(), lowdim.PaCMAP(), lowdim.SOM((3, 2)),
        lowdim.HierarchicalSOM((2, 1), child_shape=(2, 1), crowded=5), lowdim.SOMClassifier(),
        lowdim.SOMClassifier("classic"),
    ],
    "texts": [lowdim.TextVectorizer(), lowdim.Categorizer(), lowdim.Categorizer("classic")],
    "table": [lowdim.TableEncoder()],
    "counts": [lowdim.CountNormalizer()],
    "mails": [lowdim.TextVectorizer(min_df=2)],
    "untidy": [lowdim.TableEncoder({"town": "category"})],
}  # fmt: skip
every_file = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.lowdim")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)


def answer(model, kind):
    model = getattr(model, "model", model)
    method = model.predict_proba if hasattr(model, "predict_proba") else model.transform
    return dense(method(NEW[kind]))


def fitted():
    for kind, models in MODELS.items():
        data = TRAINING[kind]
        for model in models:
            labels = LABELS if hasattr(model, "predict_proba") else None
            name = f"{type(model).__name__}-{getattr(model, 'recipe', '')}".rstrip("-")
            yield f"{kind}-{name}", clone(model).fit(data, labels)
    made = lowdim.explore(TABLE, labels=LABELS, method="pca,som")
    yield "table-Map", made
    yield (
        "table-trained",
        train(lowdim.explore(TABLE, labels=LABELS, ignore="text").dataset, []).as_model(),
    )


@pytest.mark.parametrize("is_saved_again", [False, True])
@every_file
def test_a_released_file_gives_its_old_answers(path, is_saved_again, tmp_path):
    model, expected = lowdim.load(path), json.loads(path.with_suffix(".json").read_text())
    if is_saved_again:
        lowdim.save(model, tmp_path / "again")
        model = lowdim.load(tmp_path / "again")
    # A new row's place on a map comes from many steps, whose rounding differs between machines.
    slack = 0.3 if any(name in path.stem for name in ("TSNE", "UMAP", "PaCMAP")) else 1e-4
    np.testing.assert_allclose(answer(model, path.stem.split("-")[0]), expected, atol=slack)
    if hasattr(model, "explain"):
        assert model.explain(NEW[path.stem.split("-")[0]])[0].similar[0].labels == ["grain"]
    if isinstance(model, lowdim.Map):
        assert "region names" in model.save(tmp_path / "map.html")


@every_file
def test_a_released_estimator_is_an_ordinary_one(path):
    model = getattr(model := lowdim.load(path), "model", model)
    assert repr(model).startswith(f"{type(model).__name__}(")
    assert clone(model).get_params().keys() == model.get_params().keys()


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/numbers-PCA.lowdim")), ids=["1", "2"])
def test_a_new_parameter_does_not_break_an_old_file(path, monkeypatch):
    class PCA(lowdim.PCA):
        def __init__(
            self, n_components=None, *, later=7, whiten=False, robust=False, svd_solver="auto",
            random_state=0, n_jobs=-1, verbose=None,
        ):  # fmt: skip
            vars(self).update({name: value for name, value in locals().items() if name != "self"})

    expected = answer(lowdim.load(path), "numbers")
    monkeypatch.setattr(lowdim, "PCA", PCA)
    model = lowdim.load(path)
    assert (model.get_params()["later"], repr(model)) == (7, "PCA(n_components=2)")
    np.testing.assert_array_equal(answer(model, "numbers"), expected)


def test_no_fitted_attribute_goes_undeclared(tmp_path):
    for name, model in fitted():
        lowdim.save(model, tmp_path / name)
        assert vars(lowdim.load(tmp_path / name)).keys() == vars(model).keys()


def test_every_kind_of_model_has_a_file_in_the_present_format():
    kept = {path.stem.split("-")[1] for path in FOLDER.glob(f"{VERSION}/*.lowdim")}
    assert {name for name in lowdim.__all__ if hasattr(getattr(lowdim, name), "fit")} <= kept


if __name__ == "__main__":
    (FOLDER / str(VERSION)).mkdir(parents=True, exist_ok=True)
    for name, model in fitted():
        if not (path := FOLDER / str(VERSION) / f"{name}.lowdim").exists():
            lowdim.save(model, path)
            path.with_suffix(".json").write_text(
                json.dumps(answer(model, name.split("-")[0]).round(6).tolist())
            )
