import numpy as np
import proclimits
import pytest
from proclimits import _cgroup

import lowdim
from lowdim.maps import neighborhoods
from lowdim.runtime import memory

GIGABYTE = 2**30
CGROUPS = {
    1: ("4:memory:", "cgroup cgroup rw,memory", "limit_in_bytes", "usage_in_bytes", 2**63 - 4096),
    2: ("0::", "cgroup2 cgroup2 rw", "max", "current", "max"),
}


@pytest.fixture
def limits_read_anew():
    def forget():
        memory.memory_limit.cache_clear()
        proclimits.clear_cache()

    forget()
    yield
    forget()


@pytest.mark.usefixtures("limits_read_anew")
@pytest.mark.parametrize("version", CGROUPS)
@pytest.mark.parametrize("limited", ["", "slurm", "slurm/job"])
def test_the_limit_of_any_enclosing_cgroup_is_seen(version, limited, write, tmp_path, monkeypatch):
    line, mount, limit, usage, unlimited = CGROUPS[version]
    for group in "", "slurm", "slurm/job":
        write(f"root/{group}/memory.{limit}", str(GIGABYTE if group == limited else unlimited))
        write(f"root/{group}/memory.{usage}", "1000")
        write(f"root/{group}/memory.stat", "inactive_file 0\ntotal_inactive_file 0\n")
    mounts = f"40 36 0:36 / {tmp_path / 'root'} rw - {mount}\n"
    monkeypatch.setattr(_cgroup, "_PROC_SELF_CGROUP", write("cgroup", f"{line}/slurm/job\n"))
    monkeypatch.setattr(_cgroup, "_PROC_SELF_MOUNTINFO", write("mountinfo", mounts))
    assert memory.memory_limit() == GIGABYTE


@pytest.mark.parametrize("method", [lowdim.UMAP, lowdim.PaCMAP])
def test_a_graph_that_cannot_fit_is_refused_before_the_search(method, rng, monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 4 * GIGABYTE)
    monkeypatch.delattr(neighborhoods._Searched, "nearest")
    with pytest.raises(lowdim.InputError, match=r"the limit here is 4\.0 GB"):
        method(n_neighbors=20_000).fit(rng.random((100_000, 2), np.float32))
