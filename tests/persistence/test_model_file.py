import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import NotFittedError

from lowdim import PCA, Categorizer, InputError, explore, load, save
from lowdim.persistence.container import seal_of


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
        new.comment = seal_of(new) if reseal else old.comment
    return path.with_name("rewritten")


@pytest.mark.parametrize(
    ("change", "reseal", "message"),
    [
        (lambda manifest: manifest.update(version=99), True, "newer lowdim"),
        (lambda manifest: manifest["model"]["parameters"].update(whiten=True), False, "altered"),
        (lambda manifest: manifest["model"].update(model="os.system"), True, "not a lowdim model"),
        (lambda manifest: manifest["model"].update(model="read"), True, "not a lowdim model"),
        (lambda manifest: manifest["model"]["state"].pop("mean"), True, "not a lowdim model"),
        (lambda manifest: manifest["model"]["parameters"].update(later=1), True, "newer lowdim"),
    ],
)
def test_an_altered_or_newer_file_is_refused(change, reseal, message, saved):
    with pytest.raises(InputError, match=message):
        load(rewritten(saved, change, reseal))


def test_what_a_user_has_set_on_a_model_comes_back(tmp_path):
    model = PCA(1).set_output(transform="pandas").fit(np.eye(3))
    model.note = {"made": "in March"}
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.note, list(loaded.transform(np.eye(3)))) == (model.note, ["pca0"])


def test_a_pickle_is_refused(write):
    with pytest.raises(InputError, match="not a lowdim model"):
        load(write("model.pkl", pickle.dumps(PCA())))


@given(
    st.data(), st.sampled_from(sorted(Path(__file__).parents[1].glob("models/*/numbers-*.lowdim")))
)
def test_arrays_that_do_not_fit_together_are_refused_before_a_kernel_sees_them(
    tmp_path_factory, data, path
):
    changed = tmp_path_factory.mktemp("changed") / "model"
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(changed, "w") as new:
        target = data.draw(st.sampled_from(old.namelist()[1:]))
        for name in old.namelist():
            with old.open(name) as source, new.open(name, "w") as entry:
                if name != target:
                    entry.write(source.read())
                    continue
                array = np.load(source)
                wrong = [array[1:], array[..., 1:], array[None], np.full_like(array, 10**4)]
                np.save(entry, data.draw(st.sampled_from(wrong)))
        new.comment = seal_of(new)
    try:
        model = load(changed)
    except InputError:
        return
    with np.errstate(all="ignore"):
        assert (
            getattr(model, "predict", getattr(model, "transform", None))(np.ones((3, 4))).shape[0]
            == 3
        )


def test_a_map_comes_back_whole_but_for_ignored_columns(tmp_path, rng):
    frame = pa.table({"a": rng.random(40), "b": ["x", "y"] * 20, "pay": ["hush"] * 40})
    save(made := explore(frame, method="tsne,som", ignore="pay"), tmp_path / "map")
    assert load(tmp_path / "map").page() == made.page()
    assert b"hush" not in (tmp_path / "map").read_bytes()
