import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import lowdim
from lowdim import TableEncoder, explore
from lowdim.jobs.inspection import inspect_dataset
from lowdim.jobs.training import train
from lowdim.tables.preparing import Preparation
from tests.measures import neighbors_of, vote


def frame_of(values):
    return pd.DataFrame(values, columns=list("abcdefghijklmnop")[: values.shape[1]])


@pytest.fixture
def groups(rng):
    labels = rng.integers(4, size=600)
    return frame_of(1.5 * rng.normal(size=(4, 6))[labels] + rng.normal(size=(600, 6))), labels


def test_one_typo_leaves_its_column_counting():
    clean = load_iris(as_frame=True).data
    typed = clean.copy()
    typed.iloc[0, 2] *= 100
    rows = (encoder := TableEncoder()).fit_transform(typed)
    assert np.abs(rows - scale(clean))[1:].max() < 0.25
    assert rows[0, 2] == rows.max()
    assert encoder.treatments_[clean.columns[2]] == ["1 outlier drawn in", "standardised"]
    np.testing.assert_allclose(TableEncoder(skip="outliers").fit_transform(typed), scale(typed))


@pytest.mark.parametrize("names", [list("abcdefghijkl"), [f"marker{n}" for n in range(12)]])
def test_log_normal_columns_are_as_after_logs(names, rng):
    logs = 1.2 * rng.normal(size=(500, 12))
    rows = TableEncoder().fit_transform(pd.DataFrame(np.exp(logs), columns=names))
    assert min(np.corrcoef(x, y)[0, 1] for x, y in zip(rows.T, logs.T, strict=True)) > 0.98


def test_ordinary_columns_pixels_and_arrays_are_not_bent(groups, digits, rng):
    table = groups[0].assign(rating=rng.integers(1, 6, 600), tick=rng.random(600) < 0.02)
    table = table.astype(float)
    np.testing.assert_allclose(TableEncoder().fit_transform(table), scale(table), atol=1e-9)
    pixels = pd.DataFrame(digits[0]).add_prefix("pixel")
    np.testing.assert_array_equal(TableEncoder().fit_transform(pixels), digits[0])
    skewed = np.exp(2 * groups[0].to_numpy())
    np.testing.assert_array_equal(explore(skewed, method="pca").dataset.features, skewed)


@pytest.mark.parametrize("sizes", [(600, 200, 200), (930, 70, 0)])
def test_far_groups_get_no_logs(sizes, rng):
    values = np.repeat([8, 60, 80], sizes) + 2 * rng.normal(size=1000)
    assert "logs taken" not in TableEncoder().fit(pd.DataFrame({"x": values})).treatments_["x"]


@pytest.mark.parametrize("sign", [1, -1])
def test_zeros_and_refunds_do_not_keep_logs_away(sign, rng):
    logs = 1.5 * rng.normal(size=500)
    values = sign * np.exp(logs) * np.repeat([0, -0.01, 1], [15, 25, 460])
    rows = TableEncoder().fit_transform(pd.DataFrame({"x": values}))
    assert sign * np.corrcoef(rows[40:, 0], logs[40:])[0, 1] > 0.98


def test_a_wide_survey_is_not_taken_for_counts(rng):
    table = pd.DataFrame(rng.integers(1, 6, (300, 120))).add_prefix("Q")
    assert TableEncoder().fit(table.assign(age=rng.integers(18, 90, 300))).total_ is None


def test_a_stand_in_that_the_fit_never_met_is_a_gap(groups):
    encoder, new = TableEncoder().fit(groups[0]), groups[0][:1]
    as_code, as_gap = (encoder.transform(new.assign(a=x)) for x in (-999, np.nan))
    np.testing.assert_array_equal(as_code, as_gap)


def test_gaps_make_no_islands(rng):
    values, lacking = rng.normal(size=(1000, 8)), rng.random(1000) < 0.4
    values[lacking, 2:] = np.nan
    made = explore(frame_of(values))
    assert np.mean(lacking[neighbors_of(made.coordinates)][lacking]) < 0.55
    plain = explore(frame_of(values), skip="gaps")
    assert np.mean(lacking[neighbors_of(plain.coordinates)][lacking]) > 0.9
    for misleading in plain, explore(values):
        assert misleading.assessment.verdict == "weak"
        assert "values are missing" in misleading.assessment.explanation


def test_filled_rows_keep_their_class_and_are_the_same_alone(groups, rng, tmp_path):
    table, labels = groups
    holed = table.mask(rng.random(table.shape) < 0.15)
    rows = (encoder := TableEncoder()).fit_transform(holed)
    assert vote(rows, labels) >= vote(scale(holed.fillna(holed.median())), labels)
    lowdim.save(encoder, tmp_path / "model")
    np.testing.assert_allclose(lowdim.load(tmp_path / "model").transform(holed[7:8]), rows[7:8])
    np.testing.assert_allclose(TableEncoder().fit(holed[::-1]).transform(holed), rows, atol=1e-9)


@pytest.mark.parametrize("code", [-200, -999, -99.9, 9999, -1, 65535, 1e20])
def test_an_evident_stand_in_is_a_gap(code, groups, rng):
    holed = (groups[0] + 20).mask(rng.random(groups[0].shape) < 0.1)
    expected = TableEncoder().fit_transform(holed)
    np.testing.assert_allclose(TableEncoder().fit_transform(holed.fillna(code)), expected)


@pytest.mark.parametrize(
    "values",
    [
        [-1, 0, 1],
        [-200, -150, 30, 80],
        [60, 99, 70, 85],
        [-50, 5, 9],
        [9, 29, 99],
        [-100, -5, 3, 20],
    ],
)
def test_a_true_value_is_no_stand_in(values):
    assert TableEncoder().fit(pd.DataFrame({"x": values * 20})).gaps_ == {}


@pytest.mark.parametrize("word", ["-Inf", "ND", "BLQ", "<LOD", "n.d.", "not detected"])
def test_a_value_below_the_limit_is_not_above_any_measured(word, write):
    lines = [f"{word if n % 3 == 0 else n / 10},{n * 7 % 11}" for n in range(1, 60)]
    level = lowdim.read(write("t.csv", "\n".join(["level,other", *lines]))).features[:, 0]
    assert level[2::3].max() <= level.min()
    logs = np.array([[-np.inf, 1], [0, 2], [5, np.inf], [6, np.nan]])
    assert explore(logs, method="pca").dataset.features.tolist() == [
        [0, 1],
        [0, 2],
        [5, 2],
        [6, 1.5],
    ]


def test_every_category_counts(rng):
    codes = rng.integers(300, size=(2, 3000))
    table = pd.DataFrame({"shop": [f"s{x}" for x in codes[0]], "item": [f"i{x}" for x in codes[1]]})
    rows = TableEncoder().fit_transform(table)
    assert len(np.unique(rows, axis=0)) == len(table.drop_duplicates())
    dataset = explore(table.assign(label=codes[0] % 3), method="pca").dataset
    assert train(dataset, []).last.cross_validation_.micro_f1 > 0.99


@pytest.fixture
def counts(rng):
    labels, depths = rng.integers(4, size=400), np.exp(rng.normal(size=(400, 1)))
    rates = rng.gamma(1, 5, 300) * np.exp(0.3 * rng.normal(size=(4, 300)))
    return rng.poisson(depths * rates[labels]).astype(np.float32), labels


@pytest.mark.parametrize("place", ["X", "layers/counts", "counts", "raw", "a table"])
def test_raw_counts_are_as_after_the_usual_steps(place, counts):
    X, labels = counts
    cells = anndata.AnnData(sp.csr_matrix(X), layers={"counts": X})
    cells.raw = cells
    if place == "a table":
        made = explore(
            pd.DataFrame(X).add_prefix("gene").assign(total=X.sum(axis=1), share=0.5 + labels % 2)
        )
    else:
        cells.X = cells.X if place == "X" else 0 * cells.X
        made = explore(cells, **({} if place == "X" else {"features": place}))
    totals = X.sum(axis=1, keepdims=True)
    by_hand = PCA(50, random_state=0).fit_transform(np.log1p(X / totals * np.median(totals)))
    assert vote(made.coordinates, labels) >= vote(explore(by_hand).coordinates, labels) - 0.02
    assert "raw counts" in " ".join(made.notes)


def test_a_model_of_counts_refuses_logs(counts):
    made = explore(anndata.AnnData(counts[0]), method="pca")
    with pytest.raises(lowdim.InputError, match="look normalised"):
        explore(anndata.AnnData(np.log1p(counts[0])), model=made)


def test_messages_beside_related_figures_decide(groups, rng):
    words = ["".join(rng.choice(list("abcdefgh"), 5)) for _ in range(300)]
    table = groups[0].assign(request=[" ".join(rng.choice(words, 8)) for _ in range(600)])
    assert "by the text alone" in " ".join(explore(table, method="pca").notes)


def test_a_map_by_row_totals_is_not_called_good(counts):
    X, labels = counts
    assert "--scale counts" in (made := explore(X)).assessment.explanation
    assert made.assessment.verdict == "weak"
    assert vote(explore(X, scale="counts").coordinates, labels) > vote(made.coordinates, labels)


def test_a_map_by_boilerplate_is_not_called_good(stories):
    footer = "\nThis confidential mail is intended solely for its named addressee and nobody else."
    texts = [text + footer * (at % 2) for at, text in enumerate(stories(300)[0])]
    assert "boilerplate" in explore(texts, skip="all").assessment.explanation
    assert explore(texts).assessment.verdict != "weak"


@pytest.mark.parametrize("filled", [0.2, 1])
def test_measurements_with_a_comment_are_mapped_by_the_measurements(filled, groups, stories, rng):
    table, labels = groups
    comments = np.where(rng.random(600) < filled, stories(600)[0], "")
    made = explore(table.assign(comment=comments))
    np.testing.assert_array_equal(made.coordinates, explore(table).coordinates)
    assert "name it with --text" in " ".join(made.notes)
    assert train(made.dataset.with_labels(labels), []).last.cross_validation_.micro_f1 > 0.9


def test_a_surveys_comments_are_text_though_most_are_short(stories):
    answers = stories(100)[0] + ["", "no", "none", "ok"] * 50
    table = pd.DataFrame({"Anything else?": answers, "team": ["a", "b", "c"] * 100})
    assert explore(table, method="pca").dataset.roles["Anything else?"] == "text"


@pytest.mark.parametrize("rows", [150, 1500])
@pytest.mark.parametrize("columns", [3, 8])
def test_groups_in_one_column_are_not_called_chance(rows, columns, rng):
    values = rng.normal(size=(rows, columns))
    assert "chance" in explore(frame_of(values)).assessment.explanation
    values[:, 0] += 8 * (np.arange(rows) % 3)
    assert "chance" not in explore(frame_of(values)).assessment.explanation


def test_inspect_says_what_is_done_to_each_column_and_which_decide(groups):
    table = groups[0][["a"]].assign(b=np.exp(groups[0].b), same=1.0, day="2024-01-31")
    found = inspect_dataset(explore(table, method="pca").dataset)
    treatments = [column.treatment for column in found.columns]
    assert treatments == [
        "standardised",
        "logs taken, standardised",
        "standardised",
        "only colours",
    ]
    (deciding,) = (note for note in found.notes if "decided most by" in note)
    assert "'a' 5" in deciding or "'a' 4" in deciding
    assert "same" not in deciding


@pytest.mark.parametrize("sign", [1, -1])
def test_the_long_tail_of_a_skewed_column_is_no_outlier(sign):
    # The quantiles of an exponential distribution, of which the last three lie past an even fence.
    waits = sign * -np.log(np.linspace(1, 0, 2500, endpoint=False))
    table = pd.DataFrame({"wait": waits, "age": np.linspace(20, 60, len(waits))})
    np.testing.assert_allclose(
        TableEncoder(skip="logs").fit_transform(table), scale(table), atol=1e-5
    )
    table.loc[5, "wait"] = sign * 50
    assert "1 outlier drawn in" in TableEncoder(skip="logs").fit(table).treatments_["wait"]


@pytest.mark.parametrize(
    ("answers", "codes", "columns"),
    [
        (range(1, 6), [98, 99], 1),
        (range(1, 6), [97, 98, 99], 1),
        (range(1, 6), [77, 88, 99], 1),
        (range(18, 90), [998, 999], 1),
        (range(1, 6), [-8, -9], 3),
        (range(1, 6), [-1], 3),
        (range(1, 6), [-1, -2], 3),
        ([-2, -1, 1, 2, 3, 4, 5, 6], [], 1),
        ([-8, -7, 0, 1, 2, 8, 9], [], 1),
        ([*range(5, 45), 95, 98, 99], [], 1),
        ([-200, -196, 4, 20], [], 1),
        (range(-1, 60), [], 3),
        (range(-9, 10), [], 3),
        ([-3, -2, -1, 1, 2, 3], [], 3),
        (range(100), [], 3),
    ],
)
def test_codes_are_told_from_true_answers(answers, codes, columns, rng):
    values = [np.append(rng.choice(answers, 500), codes * 20).astype(float) for _ in range(columns)]
    preparation = Preparation.fit(list("abc")[:columns], values, "auto", ())
    assert sorted(preparation.tamings[0].stand_ins) == sorted(codes)
