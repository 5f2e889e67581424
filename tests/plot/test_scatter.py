import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import to_hex

import lowdim
from lowdim.colors import PALETTE, Coloring
from lowdim.tables.groups import Groups


def test_each_point_has_its_labels_colour_and_names_stay_text():
    labels = ["10", "_x", "2", r"$\bad$", None, "2"]
    ax = lowdim.plot.scatter(np.arange(12).reshape(6, 2), labels)
    ax.figure.canvas.draw()
    legend, dots = ax.get_legend(), ax.collections[0]
    color_of = {
        text.get_text(): dot.get_color()
        for text, dot in zip(legend.get_texts(), legend.legend_handles, strict=True)
    }
    assert list(color_of) == ["2", "10", r"$\bad$", "_x", "(none)"]
    for (x, _), color in zip(dots.get_offsets(), dots.get_facecolors(), strict=True):
        assert to_hex(color) == color_of[labels[int(x) // 2] or "(none)"]
    plt.close(ax.figure)


def test_labels_beyond_the_palette_share_a_grey():
    coloring = Coloring.of(Groups.of([*range(30), *range(10, 30)], 50))
    assert coloring.names == [*map(str, range(10, 30)), "(other)"]
    assert coloring.codes[:10].tolist() == [len(PALETTE)] * 10
