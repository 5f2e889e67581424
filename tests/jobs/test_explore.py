import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import lowdim
from lowdim import TSNE, InputError, explore
from lowdim.cli import main
from lowdim.io import source
from lowdim.jobs import placing
from tests.inputs import LABELS, TEXTS


@pytest.fixture
def frame(rng):
    numbers = {
        "id": rng.permutation(9000)[:40],
        "mass": rng.normal(900, 90, 40),
        "size": rng.random(40),
    }
    return pd.DataFrame(numbers | {"town": ["Oslo", "Rome", None, "Bern"] * 10})


@pytest.mark.parametrize("form", [pd.DataFrame, pd.DataFrame.convert_dtypes, pl.from_pandas])
def test_a_frame_is_mapped_as_its_file_is(frame, form, tmp_path):
    frame.to_csv(tmp_path / "frame.csv", index=False)
    made = explore(form(frame), method="pca")
    np.testing.assert_allclose(
        made.coordinates, explore(tmp_path / "frame.csv", method="pca").coordinates
    )
    assert made.dataset.ids == list(map(str, frame["id"]))
    assert made._repr_html_().startswith('<iframe srcdoc="&lt;!doctype')


def test_a_model_matches_columns_by_name_and_categories_in_any_case(frame):
    made = explore(frame, method="pca")
    other = frame.assign(town=frame["town"].str.lower()).iloc[:, ::-1]
    np.testing.assert_allclose(explore(other, model=made.model).coordinates, made.coordinates)


def test_distances_in_a_table_are_not_standardised(rng):
    distances = cdist(*[rng.normal(size=(8, 3))] * 2)
    made = explore(pd.DataFrame(distances, columns=list("abcdefgh")), metric="precomputed")
    np.testing.assert_array_equal(
        made.coordinates, TSNE(metric="precomputed").fit_transform(distances)
    )


def test_texts_without_terms_share_a_spot_and_are_counted(stories):
    made = explore(iter([*stories(30)[0], "", "the of"]))
    np.testing.assert_array_equal(made.coordinates[-1], made.coordinates[-2])
    assert "2 texts" in made.notes[0]


@pytest.mark.parametrize("data", [None, [[1, 2], [3]], [], [[1, 2]]])
def test_unusable_data_is_refused(data):
    with pytest.raises(InputError):
        explore(data)


def test_rows_of_zeros_are_counted_under_cosine(rng):
    made = explore(np.vstack([rng.random((30, 4)), np.zeros((3, 4))]), metric="cosine")
    assert "3 rows" in made.notes[0]


def test_explore_streams_a_file_that_memory_would_not_hold(digits, tmp_path, monkeypatch):
    pd.DataFrame(digits[0]).add_prefix("p").assign(label=digits[1]).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    monkeypatch.setattr(placing, "memory_limit", lambda: 1000)
    monkeypatch.setattr(source, "BLOCK_BYTES", 100_000)
    made = lowdim.explore(path, sample=600)
    assert (len(made.dataset), made.dataset.table, made.assessment.verdict) == (1797, None, "good")
    assert lowdim.assess(digits[0], made.coordinates, made.dataset.labels).label_agreement > 0.9
    lowdim.save(made, tmp_path / "map")
    assert lowdim.load(tmp_path / "map").page() == made.page()
    with pytest.raises(lowdim.InputError, match="would replace"):
        made.save(path)


@pytest.fixture
def tagged(tmp_path, monkeypatch):
    """A file of texts with two labels each, which is streamed, and its map in memory."""
    tags = [f"{label};all" for label in LABELS]
    pd.DataFrame({"text": TEXTS, "tags": tags}).to_csv(path := tmp_path / "t.csv", index=False)
    model = lowdim.Categorizer().fit(TEXTS, LABELS)
    in_memory = explore(path, model=model, label="tags", label_separator=";")
    monkeypatch.setattr(placing, "memory_limit", lambda: 5)
    monkeypatch.setattr(source, "BLOCK_BYTES", 1000)
    return path, model, in_memory


def test_a_streamed_map_has_the_labels_and_predictions_of_one_in_memory(tagged, tmp_path):
    path, model, in_memory = tagged
    made = explore(path, model=model, sample=30, label="tags", label_separator=";")
    assert (made.dataset.texts, made.dataset.labels) == (None, [[x, "all"] for x in LABELS])
    assert made.predictions == in_memory.predictions
    lowdim.save(model, saved := tmp_path / "model")
    table = tmp_path / "points.csv"
    assert main(f"map {path} --model {saved} --sample 30 -o {table}".split()) == 0
    assert pd.read_csv(table)["predicted"].tolist() == in_memory.predictions["predicted"]


@pytest.mark.parametrize("sample", [0, -5, 1, 2.5])
def test_a_streamed_map_refuses_a_sample_that_is_no_count(tagged, sample):
    with pytest.raises(InputError, match="sample"):
        explore(tagged[0], sample=sample)


def test_the_seed_chooses_a_streamed_sample(tagged):
    first, again, other = (
        explore(tagged[0], method="pca", sample=30, random_state=seed).coordinates
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(abs(first), abs(other), atol=1e-3)
