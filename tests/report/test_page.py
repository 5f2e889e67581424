"""The page, opened from disk in a real browser."""

import csv
import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import lowdim
from lowdim.cli import main

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="Chromium is not installed, so the page is untested"
)

MARKUP = '</script><img src=x onerror="document.title=1"><!--'
INK = """([x, y]) =>
    [...document.querySelector("#points").getContext("2d").getImageData(x, y, 1, 1).data]"""
FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
BLUE, ORANGE = [0, 114, 178], [230, 159, 0]
WEST, MIDDLE, EAST = (130, 570), (400, 300), (670, 30)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "<b>.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([
            ["id", "label", MARKUP, "size", "secret"],
            ["west", "a", "=1+1", -1.5, "hush1"],
            ["middle", MARKUP, "y", 2.5, "hush2"],
            ["east", "a", "y", 4.5, "hush3"],
        ])  # fmt: skip
    made = lowdim.explore(path, ignore="secret", method="tsne,pca")
    diagonal = np.array([[-1.0, -1], [0, 0], [1, 1]])
    return replace(
        made,
        layouts=[
            replace(x, coordinates=diagonal * [way, 1])
            for x, way in zip(made.layouts, (1, -1), strict=True)
        ],
    )


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    page = browser.new_page(viewport={"width": 1088, "height": 600}, offline=True)
    path, troubles = tmp_path / "map.html", []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: message.type != "error" or troubles.append(message.text))
    page.on(
        "request",
        lambda x: x.url.startswith((path.as_uri(), "blob:", "data:")) or troubles.append(x.url),
    )

    def show(made, **settings):
        if made is not None:
            made.save(path, **settings)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]" if made else "h1")
        return page

    yield show
    page.close()
    assert not troubles


def ink(page, place):
    page.evaluate(FRAMES)
    return page.evaluate(INK, place)


def hover(page, place):
    page.locator("#points").hover(position={"x": place[0], "y": place[1]})
    return page.locator("#card")


def selected(page):
    return page.locator("#details td:first-child")


def test_hover_shows_the_row_and_markup_stays_text(show, made):
    page = show(made)
    expect(hover(page, MIDDLE)).to_have_text(f"middlelabel{MARKUP}{MARKUP}ysize2.5")
    expect(hover(page, EAST)).to_contain_text("east")
    expect(hover(page, (100, 100))).to_be_hidden()
    page.locator("#search").fill("onerror")
    expect(page.locator("#details")).to_contain_text(MARKUP)
    assert (page.title(), page.locator("img, h1 b").count()) == ("<b>.csv", 0)


def test_pan_zoom_and_fit(show, made):
    hover(page := show(made), MIDDLE)
    page.mouse.down()
    hover(page, (300, 350))
    page.mouse.up()
    assert (ink(page, MIDDLE)[3], ink(page, (300, 350))[3] > 0) == (0, True)
    page.mouse.wheel(0, 500 * np.log(2))
    expect(hover(page, (435, 215))).to_contain_text("east")
    page.locator("#points").press("0")
    expect(hover(page, WEST)).to_contain_text("west")


def test_colours_follow_the_legend_and_the_chosen_column(show, made):
    page = show(made)
    assert (ink(page, MIDDLE)[:3], ink(page, EAST)[:3]) == (
        pytest.approx(BLUE, abs=2),
        pytest.approx(ORANGE, abs=2),
    )
    page.locator("#coloring").select_option(index=1)
    expect(page.locator("#legend span")).to_have_text(["=1+1", "y"])
    assert ink(page, MIDDLE)[:3] == pytest.approx(ORANGE, abs=2)
    page.locator("#legend button").first.click()
    expect(selected(page)).to_have_text(["west"])
    assert 0 < ink(page, (224, 300))[3] < 50  # the middle, now that the panel is open


def test_search_finds_rows_with_every_word_and_no_ignored_column(show, made):
    page = show(made)
    for query, rows in (
        ("WE", ["west"]),
        ("st", []),
        ('"img src" y', ["middle"]),
        ("y 4.5", ["east"]),
        ("1+1", ["west"]),
        ("hush", []),
    ):
        page.locator("#search").fill(query)
        expect(selected(page)).to_have_text(rows)
    page.keyboard.press("Escape")
    expect(page.locator("#details")).to_be_hidden()


def test_a_lasso_selects_and_the_export_is_safe_in_a_spreadsheet(show, made):
    page = show(made)
    page.get_by_role("button", name="Lasso").click()
    hover(page, (20, 595))
    page.mouse.down()
    for corner in (20, 250), (450, 250), (450, 595):
        page.mouse.move(288 + corner[0], corner[1], steps=3)
    page.mouse.up()
    expect(selected(page)).to_have_text(["west", "middle"])
    expect(page.locator("#traits")).to_contain_text("low size0.5 against 4.5")
    with page.expect_download() as download:
        page.get_by_text("Export CSV").click()
    assert list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines())) == [
        ["id", "label", MARKUP, "size"],
        ["west", "a", "'=1+1", "-1.5"],
        ["middle", MARKUP, "y", "2.5"],
    ]


def test_a_click_or_enter_opens_the_row_with_its_true_neighbours(show, made):
    page = show(made)
    page.locator("#points").press("Enter")
    expect(page.locator("#details h2")).to_have_text("middle")
    expect(page.locator("#nearest button")).to_have_text(
        [made.dataset.ids[x] for x in made.neighbors[1]]
    )
    page.get_by_role("button", name="Close").click()
    page.evaluate(FRAMES)
    page.mouse.click(288 + WEST[0], WEST[1])
    expect(page.locator("#details h2")).to_have_text("west")


def test_switching_method_moves_the_points(show, made):
    page = show(made)
    page.get_by_role("button", name="PCA").click()
    for _ in range(500):
        if page.evaluate(INK, [130, 30])[3] > 200:
            break
        page.evaluate(FRAMES)
    expect(hover(page, (130, 30))).to_contain_text("east")
    expect(page.locator("details").nth(1)).to_be_visible()


def test_without_data_there_are_only_points_and_colours(show, made):
    page = show(made, data=False)
    expect(hover(page, EAST)).to_have_text("Row 3region1")
    assert "size" not in page.locator("#data").text_content()


def test_a_crowded_neuron_opens_its_child_map(show, rng):
    X = np.vstack([rng.normal(size=(200, 3)), 1e-3 * rng.normal(size=(150, 3))])
    made = lowdim.explore(X, method="som")
    view, page = made.layouts[0].som, show(made)
    parent, (rows, columns) = next(iter(view.som.children_)), view.som.root_.weights_.shape[:2]
    size = 0.9 * min(800 / columns, 600 / rows)
    page.mouse.click(
        288 + 400 + size * (parent % columns + 0.5 - columns / 2),
        300 + size * (parent // columns + 0.5 - rows / 2),
    )
    hits = np.bincount(view.child_neurons[view.neurons == parent])
    expect(page.locator("#child button:enabled")).to_have_text(list(map(str, hits[hits > 0])))
    page.locator("#layer").select_option("plane: column 2")
    page.locator("#child button").nth(int(hits.argmax())).click()
    expect(page.locator("#details h2")).to_have_text(f"{hits.max()} rows")


@pytest.mark.parametrize("width", [1088, 380])
def test_names_never_overlap_and_grow_finer(show, digits, width):
    made = lowdim.explore(digits[0], labels=digits[1], image_shape="8x8", method="pca")
    page, seen = show(made), []
    page.set_viewport_size({"width": width, "height": 700})
    for _ in range(5):
        page.evaluate(FRAMES)
        seen.append(set(page.locator("#names span").all_inner_texts()))
        boxes = [name.bounding_box() for name in page.locator("#names span").all()]
        for a, b in combinations(boxes, 2):
            assert any(
                a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at]
                for at, size in (("x", "width"), ("y", "height"))
            )
        page.locator("#points").press("+")
    coarse = {region.name for region in made.regions}
    assert seen[0] <= coarse
    assert min(len(seen[0]), len(seen[2] - coarse)) >= 3
    page.locator("#points").press("Enter")
    expect(page.locator("#details canvas")).to_have_count(6)


def test_new_rows_stand_out_against_the_saved_map(show, digits):
    old = lowdim.explore(digits[0][:500])
    page = show(lowdim.explore(digits[0][500:501], model=old))
    page.evaluate(FRAMES)
    alphas = np.array(
        page.evaluate(
            "[...document.querySelector('#points').getContext('2d').getImageData(0, 0, 800, "
            "600).data.filter((_, at) => at % 4 === 3).filter(Boolean)]"
        )
    )
    assert (alphas.size > 5000, 30 < np.sum(alphas > 200) < 100) == (True, True)


def test_a_page_of_70_000_texts_stays_within_5_mb(made, rng):
    texts = [rng.bytes(150).hex() for _ in range(70_000)]
    dataset = lowdim.Dataset([text[-16:] for text in texts], texts=texts)
    layouts = [replace(made.layouts[0], coordinates=rng.random((70_000, 2)), assessment=None)]
    page, contents = lowdim.Map(
        layouts, dataset, [], rng.integers(70_000, size=(70_000, 5)), []
    ).page()
    assert (len(page.encode()) <= 5_000_000, "characters of each text" in contents) == (True, True)


@pytest.mark.parametrize(
    "command", ["train {0} -o {0}.m --report {1}", "compare {0} -k 2,5 --seeds 2 -o {1}"]
)
def test_a_report_shows_its_figures_and_markup_stays_text(show, stories, tmp_path, command):
    texts, labels = stories(90)
    with (path := tmp_path / "<b>.csv").open("w", newline="") as file:
        rows = zip(
            [f"{MARKUP} {texts[0]}", *texts[1:]], [f"$\\bad{MARKUP}$", *labels[1:]], strict=True
        )
        csv.writer(file).writerows([["text", "label"], *rows])
    assert main(command.format(path, tmp_path / "map.html").split()) == 0
    page = show(None)
    expect(page.locator("h1")).to_contain_text("<b>.csv")
    expect(page.locator(".finding")).to_contain_text("micro-F1")
    assert set(page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)")) == {
        True
    }
