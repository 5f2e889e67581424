import re
import runpy
from operator import attrgetter
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import lowdim

ROOT = Path(__file__).parents[1]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    plt.close("all")


def test_the_reference_is_that_of_the_source():
    built = runpy.run_path(ROOT / "docs/build_reference.py")["reference"]()
    assert (ROOT / "docs/reference.md").read_text() == built, "Run make format."


@pytest.mark.parametrize("line", (ROOT / "tests/released_names.txt").read_text().splitlines())
def test_every_name_in_the_released_reference_is_still_there(line):
    name, *methods = line.split()
    thing = attrgetter(name)(lowdim)
    assert [method for method in methods if not callable(getattr(thing, method, None))] == []
