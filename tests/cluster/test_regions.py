import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from lowdim import explore
from lowdim.cluster.regions import by_level


def codes(regions, count):
    found = np.full(count, -1)
    for number, region in enumerate(regions):
        found[region.rows] = number
    return found


def test_regions_follow_the_data_whatever_the_picture_and_nest(digits):
    X, y = digits
    regions = explore(X, labels=y, method="pca", image_shape=(8, 8)).regions
    assert adjusted_rand_score(y, codes(regions, len(y))) > 0.75
    assert {f"label {digit}" for digit in range(10)} <= {region.name for region in regions}
    levels = by_level(regions)
    assert len(levels) >= 2
    for level in levels:
        assert len({region.name for region in level}) == len(level)
        assert all(
            np.isin(part.rows, region.rows).all() for region in level for part in region.parts
        )


def test_texts_are_named_by_real_words_of_their_own(stories):
    texts, labels = map(np.array, stories(300))
    for region in explore(texts.tolist()).regions:
        (label,) = set(labels[region.rows])
        others = set(" ".join(texts[labels != label]).split())
        assert set(region.name.split(", ")) <= set(" ".join(texts).split()) - others


def test_a_table_is_named_by_its_categories_and_its_highs_and_lows(rng):
    side = np.arange(40) % 2
    frame = pd.DataFrame(
        {
            "alcohol": 9 * side + rng.random(40),
            "density": rng.random(40) - 9 * side,
            "kind": np.array(["white", "tawny"])[side],
        }
    )
    named = {
        frozenset(region.name.split(", ")): set(side[region.rows])
        for region in explore(frame).regions
    }
    assert named == {
        frozenset(["high alcohol", "low density", "tawny"]): {1},
        frozenset(["low alcohol", "high density", "white"]): {0},
    }


@pytest.mark.parametrize("method", ["tsne", "umap", "pacmap", "pca", "kpca", "som"])
@pytest.mark.parametrize(
    "X", [np.eye(2), np.eye(5), np.ones((30, 3)), np.arange(12.0)[:, None]], ids=len
)
def test_tiny_and_constant_inputs_make_a_page(X, method, tmp_path):
    made = explore(X, method=method)
    assert np.isfinite(
        [
            made.assessment.neighbors_kept,
            made.assessment.trustworthiness,
            made.assessment.triplet_accuracy,
        ]
    ).all()
    assert "NaN" not in made.page()[0].partition('id="data"')[2].partition("</script>")[0]
