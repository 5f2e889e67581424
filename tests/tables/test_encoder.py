import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.preprocessing import scale

from lowdim import InputError
from lowdim.tables.encoder import TableEncoder
from lowdim.tables.roles import infer_roles


def test_roles_of_mixed_columns(stories):
    texts, labels = stories(30)
    table = pa.table(
        {
            "customer_id": range(100, 130),
            "when": [f"{day}/01/2024" for day in range(1, 31)],
            "paid": np.arange(30) / 7,
            "town": ["Oslo", "Rome", "Bern"] * 10,
            "story": texts,
            "code": [f"X{number}" for number in range(30)],
            "label": labels,
            "blank": pa.nulls(30, pa.string()),
        }
    )
    expected = ["id", "date", "number", "category", "text", "id", "label", "ignored"]
    assert list(infer_roles(table, {}).values()) == expected


def test_counters_and_the_label_in_other_words_stay_out_of_the_distances():
    table = pa.table(
        {
            "size": np.arange(30) / 3,
            "SampleNumber": range(1, 31),
            "label": [0, 1] * 15,
            "label_text": ["no", "yes"] * 15,
        }
    )
    assert list(infer_roles(table, {}).values()) == ["number", "id", "label", "ignored"]


def test_no_label_is_guessed_from_among_several_candidates(stories):
    texts, labels = stories(30)
    table = pa.table({"story": texts, "desk": labels})
    assert infer_roles(table, {})["desk"] == "label"
    assert "label" not in infer_roles(table.append_column("town", [["a", "b"] * 15]), {}).values()


def test_numbers_are_standardised_gaps_filled_and_columns_found_by_name():
    table = pa.table(
        {"mass": [1000, 2000, None, 6000], "kind": ["a", "b", "a", None], "key": range(4)}
    )
    encoder = TableEncoder({"mass": "number", "kind": "category", "key": "id"}).fit(table)
    mass = (np.array([1000, 2000, 2000, 6000]) - 3000) / np.std([1000, 2000, 6000])
    expected = np.column_stack([mass, [1, 0, 1, 0], [0, 1, 0, 0]])
    np.testing.assert_allclose(encoder.transform(table.select(["kind", "mass"])), expected)
    with pytest.raises(InputError, match="no column 'mass'"):
        encoder.transform(table.select(["kind"]))


@pytest.mark.parametrize(("setting", "expected"), [("auto", np.asarray), ("standard", scale)])
def test_pixels_keep_their_common_unit(setting, expected, digits):
    table = pa.table(list(digits[0].T), names=[f"pixel{number}" for number in range(64)])
    encoder = TableEncoder(dict.fromkeys(table.column_names, "number"), scale=setting)
    np.testing.assert_allclose(encoder.fit_transform(table), expected(digits[0]), atol=1e-9)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame])
def test_roles_are_inferred_from_a_frame_and_may_be_overruled(form):
    frame = form(
        {
            "id": ["a", "b", "c"],
            "price": ["1,5", "2,5", None],
            "floor": [1, 2, 1],
            "pay": [9.0, 1, 5],
        }
    )
    encoder = TableEncoder({"floor": "category"}, ignore="pay").fit(frame)
    assert encoder.get_feature_names_out().tolist() == ["price", "floor=1", "floor=2"]
    assert (encoder.transform(frame).tolist(), encoder.gaps_) == (
        [[-1, 1, 0], [1, 0, 1], [0, 1, 0]],
        {"price": 1},
    )
    assert TableEncoder(["pay"]).fit(frame).get_feature_names_out().tolist() == ["pay"]
    with pytest.raises(InputError, match="matched by name"):
        encoder.transform(np.ones((3, 4)))


def test_a_date_counts_in_days_when_asked_for_and_its_order_is_never_guessed():
    encoder = TableEncoder(["when"], scale="none")
    for dates in (
        ["13/01/1970", "01/02/1970"],
        ["01/13/1970", "Feb 1, 1970"],
        ["1970-01-13", "01.02.1970"],
    ):
        assert encoder.fit_transform(pa.table({"when": dates})).ravel().tolist() == [12, 31]
    with pytest.raises(InputError, match="day first or the month"):
        encoder.fit(pa.table({"when": ["01/02/1970", "03/04/1970"]}))


def test_later_rows_are_read_as_the_fitted_ones_were():
    frame = pd.DataFrame({
        "x": ["1,5", "2,125", "3,25"], "day": ["25/01/2024", "01/02/2024", "03/04/2024"],
        "paid": [True, False, True],
    })  # fmt: skip
    rows = (encoder := TableEncoder(["x", "day", "paid"])).fit_transform(frame)
    np.testing.assert_array_equal(encoder.transform(frame[1:2].assign(paid=0)), rows[1:2])


def test_an_index_is_no_feature_and_a_category_is_one():
    frame = pd.DataFrame({"x": [1.0, 2, 3, 5], "category": list("abab")}, index=[7.5, 3, 9, 1])
    names = TableEncoder().fit(frame).get_feature_names_out()
    assert names.tolist() == ["x", "category=a", "category=b"]
