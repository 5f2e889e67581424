"""The page, opened from disk in a real browser."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import lowdim

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="Chromium is not installed, so the page is untested"
)

MARKUP = '</script><img src=x onerror="document.title=1"><!--'
INK = """([x, y]) =>
    [...document.querySelector("canvas").getContext("2d").getImageData(x, y, 1, 1).data]"""
BLUE, ORANGE = [0, 114, 178], [230, 159, 0]


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    with (folder / "<b>.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ["id", "label", MARKUP, "size", "secret"],
                ["west", "a", "z", 1.5, "hush1"],
                ["middle", MARKUP, "y", 2.5, "hush2"],
                ["east", "a", "y", 4.5, "hush3"],
            ]
        )
    made = lowdim.explore(folder / "<b>.csv", ignore="secret")
    replace(made, coordinates=np.array([[-1.0, -1], [0, 0], [1, 1]])).save(folder / "map.html")
    return folder / "map.html"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, html):
    page = browser.new_page(viewport={"width": 1072, "height": 600}, offline=True)
    troubles = []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: message.type != "error" or troubles.append(message.text))
    page.on("request", lambda request: request.url == html.as_uri() or troubles.append(request.url))
    page.goto(html.as_uri())
    yield page
    page.close()
    assert not troubles


def ink(page, x, y):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.evaluate(INK, [x, y])


def hover(page, x, y):
    page.locator("canvas").hover(position={"x": x, "y": y})
    return page.locator("#card")


def test_hover_shows_the_row_and_markup_stays_text(page):
    expect(hover(page, 400, 300)).to_have_text(f"middlelabel{MARKUP}{MARKUP}ysize2.5")
    expect(hover(page, 676, 24)).to_contain_text("east")
    expect(hover(page, 100, 100)).to_be_hidden()
    assert (page.title(), page.locator("img, b").count()) == ("<b>.csv", 0)


def test_an_ignored_column_is_not_in_the_file(html):
    assert "middle" in html.read_text()
    assert "hush" not in html.read_text()


def test_pan_zoom_and_fit(page):
    hover(page, 400, 300)
    page.mouse.down()
    hover(page, 300, 350)
    page.mouse.up()
    assert (ink(page, 400, 300)[3], ink(page, 300, 350)[3] > 0) == (0, True)
    page.mouse.wheel(0, 500 * np.log(2))
    expect(hover(page, 438, 212)).to_contain_text("east")
    page.get_by_text("Fit").click()
    expect(hover(page, 124, 576)).to_contain_text("west")


def test_colours_follow_the_legend_and_the_chosen_column(page):
    assert ink(page, 400, 300)[:3] == pytest.approx(BLUE, abs=2)
    assert ink(page, 676, 24)[:3] == pytest.approx(ORANGE, abs=2)
    page.locator("#legend button").first.click()
    assert ink(page, 676, 24)[3] < 50 < ink(page, 400, 300)[3]
    page.locator("select").select_option(index=1)
    assert ink(page, 676, 24)[:3] == pytest.approx(BLUE, abs=2)
