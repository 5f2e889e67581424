import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import confusion_matrix

import lowdim
from lowdim import plot


@pytest.fixture
def ax():
    figure, ax = plt.subplots()
    yield ax
    figure.canvas.draw()
    plt.close("all")


def test_the_spectrum_marks_a_planted_rank(ax, rng):
    X = rng.normal(size=(300, 4)) @ rng.normal(size=(4, 30)) + 0.1 * rng.normal(size=(300, 30))
    assert plot.spectrum(lowdim.PCA().fit(X), ax=ax) is ax
    assert (ax.lines[0].get_ydata()[-1], ax.lines[1].get_label()) == (
        pytest.approx(1),
        "suggested cut: 4",
    )


def test_loadings_and_arrows_point_along_the_data(ax, rng):
    X = rng.normal(size=(500, 1)) * [3, 0, -4] + 0.01 * rng.normal(size=(500, 3))
    pca = lowdim.PCA(1).fit(X)
    shown = plot.loadings(pca, ["a", "b", "$c$"], features=2, ax=ax)
    np.testing.assert_allclose(shown.images[0].get_array().ravel(), [0.8, -0.6], atol=0.01)
    arrow = plot.principal_axes(pca, X, columns=(0, 2)).texts[0]
    np.testing.assert_allclose(np.subtract(arrow.xy, arrow.xyann), [-6, 8], rtol=0.1)


def test_denoising_shows_images_or_curves(ax, digits):
    X = digits[0]
    assert plot.denoising(X, X / 2, image_shape=(8, 8), count=3, ax=ax).images[0].get_size() == (
        20,
        30,
    )
    np.testing.assert_array_equal(plot.denoising(X, X / 2, count=1).lines[1].get_ydata(), X[0] / 2)


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
def test_views_of_a_som(ax, digits, topology):
    (X, y), som = digits, lowdim.SOM((4, 5), topology=topology).fit(digits[0])
    np.testing.assert_array_equal(
        plot.som(som, ax=ax).collections[0].get_array(), som.u_matrix_.ravel()
    )
    assert plot.som(som, X).collections[0].get_array().sum() == len(X)
    assert len(plot.som(som, X, y).patches) == len(set(zip(som.predict(X), y, strict=True)))


def test_an_animation_has_a_frame_for_every_so_many_steps(ax, digits, tmp_path):
    plot.animation(
        lowdim.TSNE(max_iter=30), digits[0][:50], digits[1][:50], path=tmp_path / "a.gif", ax=ax
    )
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames == 4


def test_confusions_agree_with_scikit_learn(ax, digits):
    X, y = digits[0][:, :20], digits[1]
    model = lowdim.SOMClassifier().fit(X[:200], y[:200])
    plot.confusion(scores := model.evaluate(X, y), ax=ax)
    expected = confusion_matrix(y, model.predict(X), labels=list(map(int, scores.per_label)))
    assert {text.get_position()[::-1]: int(text.get_text()) for text in ax.texts} == {
        place: count for place, count in np.ndenumerate(expected) if count
    }


def test_very_many_points_are_drawn_as_density(ax, rng):
    points = rng.random((250_000, 2))
    image = plot.scatter(points, (points[:, 0] > 0.5).tolist(), ax=ax).images[0].get_array()
    np.testing.assert_allclose(255 * image[:, :400, :3].max(axis=(0, 1)), [0, 114, 178], atol=1)
