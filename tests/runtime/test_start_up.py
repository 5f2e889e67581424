import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import lowdim
from tests.processes import run

SEARCH = """
import lowdim
from lowdim.neighbors.flat import SQUARED, _scanner
assert lowdim.neighbor_graph([[0.0], [1.0], [3.0]], 1).indices.ravel().tolist() == [1, 0, 1]
print("loaded" if _scanner(SQUARED).stats.cache_hits else "compiled")
"""
SMALL_KERNEL = """
import numpy as np
from lowdim.maps.affinities import _pool
_pool(weights := np.full((1, 4), 0.25, np.float32), 0.5)
assert weights.tolist() == [[0.5, 0, 0.5, 0]]
print("loaded" if _pool.stats.cache_hits else "compiled")
"""


def test_kernels_are_cached_until_code_that_they_inline_changes(tmp_path):
    shutil.copytree(Path(lowdim.__file__).parent, tmp_path / "lowdim")
    where = {"PYTHONPATH": tmp_path, "LOWDIM_CACHE": tmp_path / "cache"}
    assert [run(SEARCH, **where), run(SEARCH, **where)] == ["compiled", "loaded"]
    with (tmp_path / "lowdim/neighbors/reservoir.py").open("a") as source:
        source.write("# changed\n")
    assert run(SEARCH, **where) == "compiled"


def test_kernels_run_where_no_cache_can_be_written(write):
    assert run(SEARCH, LOWDIM_CACHE=write("a file", "") / "cache") == "compiled"


def test_importing_the_package_or_the_command_loads_nothing_heavy():
    assert (
        run("import sys, lowdim, lowdim.cli; print({'numpy', 'numba'} & set(sys.modules))")
        == "set()"
    )


def test_every_public_name_loads():
    assert [getattr(lowdim, name).__name__.rpartition(".")[2] for name in dir(lowdim)] == dir(
        lowdim
    )


def test_progress_goes_to_standard_error_and_only_when_wanted(capsys):
    lowdim.TSNE(max_iter=5).fit(np.eye(9))
    assert capsys.readouterr() == ("", "")
    lowdim.TSNE(max_iter=5, verbose=True).fit(np.eye(9))
    shown = capsys.readouterr()
    assert (shown.out, "TSNE" in shown.err, "100%" in shown.err) == ("", True, True)


def test_a_pickled_estimator_keeps_its_kind_of_output_in_a_new_process():
    kept = pickle.dumps(lowdim.PCA(1).set_output(transform="pandas").fit(np.eye(3)))
    code = f"import pickle, numpy; print(*pickle.loads({kept!r}).transform(numpy.eye(3)).columns)"
    assert run(code) == "pca0"


@pytest.mark.parametrize("kept", [0, 20, -100])
def test_a_cut_off_file_in_the_cache_is_compiled_again(kept, tmp_path):
    assert run(SMALL_KERNEL, LOWDIM_CACHE=tmp_path) == "compiled"
    for path in (files := list(tmp_path.rglob("*.nb?"))):
        path.write_bytes(path.read_bytes()[:kept])
    assert files
    assert [run(SMALL_KERNEL, LOWDIM_CACHE=tmp_path) for _ in range(2)] == ["compiled", "loaded"]


def test_a_failed_write_to_the_cache_spoils_neither_this_run_nor_the_next(tmp_path):
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"
    runs = [full_disk + SMALL_KERNEL, SMALL_KERNEL, SMALL_KERNEL]
    assert [run(code, LOWDIM_CACHE=tmp_path) for code in runs] == ["compiled", "compiled", "loaded"]


def test_first_runs_that_compile_two_types_at_once_keep_both(tmp_path):
    # Neither sees what the other has written, as if each had a cache of its own to merge later.
    kinds = "float32", "float64"
    for kind in kinds:
        run(SMALL_KERNEL.replace("float32", kind), LOWDIM_CACHE=tmp_path / kind)
        shutil.copytree(tmp_path / kind, tmp_path / "both", dirs_exist_ok=True)
    both = [run(SMALL_KERNEL.replace("float32", x), LOWDIM_CACHE=tmp_path / "both") for x in kinds]
    assert both == ["loaded", "loaded"]
