import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import lowdim
from lowdim.runtime.threads import parallel_map, usable_cores, using_threads
from tests.processes import run

needs_two_cores = pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")


def small_map(seed):
    return lowdim.TSNE(max_iter=40).fit_transform(
        np.random.default_rng(seed).normal(size=(1500, 5))
    )


@needs_two_cores
def test_work_runs_side_by_side_and_nested_work_runs_inline():
    meeting = threading.Barrier(2, timeout=20)

    def outer(item):
        meeting.wait()
        return item, set(parallel_map(lambda _: threading.get_ident(), range(50)))

    (first, here), (second, there) = parallel_map(outer, "ab")
    assert (first, second, len(here), len(there)) == ("a", "b", 1, 1)
    assert here != there


def test_one_job_stays_on_the_calling_thread_whatever_inner_work_asks():
    with using_threads(1), using_threads(-1):
        assert set(parallel_map(lambda _: threading.get_ident(), range(99))) == {
            threading.get_ident()
        }


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda item: 1 / item, range(-50, 50))


def test_fits_at_the_same_time_agree_and_give_blas_its_threads_back():
    expected = [small_map(seed) for seed in range(4)]
    before = [library["num_threads"] for library in threadpool_info()]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(small_map, range(4))), expected)
    assert [library["num_threads"] for library in threadpool_info()] == before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_can_fit():
    expected = small_map(0)
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(small_map(0)), daemon=True)
    child.start()
    np.testing.assert_array_equal(results.get(timeout=60), expected)
    child.join()


def blas_threads():
    return {
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    }


def blas_threads_inside():
    with using_threads(-1):
        return blas_threads()


@needs_two_cores
def test_the_callers_blas_limits_hold_around_work_on_a_pool_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(blas_threads_inside).result() == {1}
        for limit in 1, 2:
            with threadpool_limits(limit):
                assert blas_threads() == {limit}
                assert pool.submit(blas_threads_inside).result() == {1}
                assert blas_threads() == {limit}


@needs_two_cores
def test_blas_gets_its_threads_back_when_the_first_to_arrive_is_not_the_last_to_leave():
    first, second = using_threads(-1), using_threads(-1)
    with threadpool_limits(2), ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert blas_threads() == {1}
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == {2}


@needs_two_cores
@pytest.mark.parametrize(("variable", "expected"), [("1", "1 2"), ("1,4", "1 2"), ("2", "2 2")])
def test_omp_num_threads_sets_the_default_and_n_jobs_overrides_it(variable, expected):
    code = """
from lowdim.runtime.threads import thread_count, using_threads
for n_jobs in -1, 2:
    with using_threads(n_jobs), using_threads(-1):
        print(thread_count(), end=" ")
"""
    assert run(code, OMP_NUM_THREADS=variable) == expected


@pytest.mark.parametrize("early", ["", "lowdim.UMAP"])
def test_a_fit_can_outlive_the_main_thread(early):
    code = f"""
import threading, numpy, lowdim
def fit():
    threading.main_thread().join()
    print(lowdim.UMAP().fit_transform(numpy.random.default_rng(0).random((3000, 5))).shape)
{early}
threading.Thread(target=fit).start()
"""
    assert run(code) == "(3000, 2)"
