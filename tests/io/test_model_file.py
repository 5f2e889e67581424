import json
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import NotFittedError

from lowdim import PCA, Categorizer, InputError, load, save
from lowdim.io import model_file


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "pca.lowdim"
    save(PCA(2).fit(np.vander(np.arange(5.0), 3)), path)
    return path


def test_a_categoriser_comes_back_whole(stories, tmp_path):
    texts, labels = stories(200, several=True)
    model = Categorizer(top=2).fit(texts, labels)
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    assert loaded.evaluate(texts, labels) == model.evaluate(texts, labels)


def test_a_foreign_part_and_an_unfitted_model_are_refused(stories, tmp_path):
    with pytest.raises(InputError, match="reducer: TruncatedSVD"):
        save(Categorizer(reducer=TruncatedSVD(3)).fit(*stories(30)), tmp_path / "model")
    with pytest.raises(NotFittedError):
        save(PCA(), tmp_path / "model")
    assert not list(tmp_path.iterdir())


@given(st.data())
def test_a_damaged_file_is_refused_unless_the_damage_is_harmless(saved, data):
    content = bytearray(saved.read_bytes())
    position = data.draw(st.integers(0, len(content) - 1))
    content[position] ^= data.draw(st.integers(1, 255))
    damaged = saved.with_name("damaged")
    damaged.write_bytes(content[: data.draw(st.sampled_from([position, None]))])
    try:
        model = load(damaged)
    except InputError:
        return
    np.testing.assert_equal(vars(model), vars(load(saved)))


def rewritten(path, change, reseal):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path.with_name("rewritten"), "w") as new:
        manifest = json.loads(old.read("model.json"))
        change(manifest)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "model.json" else old.read(name))
        new.comment = model_file._seal(new) if reseal else old.comment
    return path.with_name("rewritten")


@pytest.mark.parametrize(
    ("change", "reseal", "message"),
    [
        (lambda manifest: manifest.update(version=99), True, "newer lowdim"),
        (lambda manifest: manifest["model"]["state"].update(whiten=True), False, "altered"),
        (
            lambda manifest: manifest["model"].update({"class": "os.system"}),
            True,
            "not a lowdim model",
        ),
    ],
)
def test_an_altered_or_newer_file_is_refused(change, reseal, message, saved):
    with pytest.raises(InputError, match=message):
        load(rewritten(saved, change, reseal))


def test_a_pickle_is_refused(write):
    with pytest.raises(InputError, match="not a lowdim model"):
        load(write("model.pkl", pickle.dumps(PCA())))
