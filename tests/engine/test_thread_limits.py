"""OpenBLAS has one setting for the process. OpenMP, like MKL, has one for each thread."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from ooc_diffcorr.engine.backends import open_backend
from ooc_diffcorr.engine.runner import Runner
from tests.cluster_tasks import blas_threads, openmp_threads, use_blas_threads


@pytest.fixture(autouse=True)
def _three_blas_threads():
    openmp_threads()  # loads SciPy's BLAS too
    before = blas_threads()
    use_blas_threads(3)
    yield
    use_blas_threads(before)


def test_blas_has_one_thread_during_a_run_only():
    with open_backend(None, 2, None, []) as backend:
        assert blas_threads() == 1
        assert Runner(backend).map("", blas_threads, None, range(3)) == [1] * 3
    assert blas_threads() == 3


def test_openmp_has_one_thread_in_each_task_thread():
    with ThreadPoolExecutor(1) as other:
        if other.submit(openmp_threads).result() == 1:
            pytest.skip("OpenMP has one thread anyway")
    both = threading.Barrier(2)

    def in_two_threads(job, item):
        both.wait(60)
        return openmp_threads()

    with open_backend(None, 2, None, []) as backend:
        assert Runner(backend).map("", in_two_threads, None, range(2)) == [1, 1]


def test_calls_that_overlap_leave_the_pools_as_they_were():
    first, second = ExitStack(), ExitStack()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.enter_context, open_backend(None, 1, None, [])).result()
        other.submit(second.enter_context, open_backend(None, 1, None, [])).result()
        one.submit(first.close).result()
        while_the_second_runs = blas_threads()
        other.submit(second.close).result()
    assert (while_the_second_runs, blas_threads()) == (1, 3)
