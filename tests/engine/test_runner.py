import os
import signal
import threading
import time

import pytest

from ooc_diffcorr.engine.memory import Budget
from ooc_diffcorr.engine.runner import Counted, Runner
from ooc_diffcorr.engine.threads import Threads
from tests.disturbed import wait_until


def runner(threads=2):
    return Runner(Threads(Budget(10**9, threads, threads)))


@pytest.mark.parametrize("count", [1, 8, 9, 65, 1000])
def test_results_are_combined_in_order_and_counted(count):
    running, finished = runner(), []
    text = running.run(
        lambda job, n: Counted(f"{job}{n}", n % 2, 1 - n % 2), ",", range(count), finished.append
    )
    assert text == "".join(f",{n}" for n in range(count))
    assert finished == [1] * count
    assert (running.work.computed, running.work.reused) == (count // 2, count - count // 2)


def test_a_failure_does_not_wait_for_the_queue():
    started = []

    def fail(job, item):
        started.append(item)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        runner().map("", fail, None, range(1000))
    assert len(started) <= 2


def test_ctrl_c_stops_the_running_tasks_too():
    both, stopped = threading.Barrier(2), []

    def endless(job, item):
        try:
            if both.wait() == 0:
                time.sleep(0.3)  # Python can miss a signal that comes as its main thread lies down
                os.kill(os.getpid(), signal.SIGINT)
            for _ in range(3000):
                time.sleep(0.01)
        except KeyboardInterrupt:
            stopped.append(item)
            raise

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            runner().map("", endless, None, range(100))
    finally:
        signal.signal(signal.SIGINT, before)
    wait_until(lambda: len(stopped) == 2, seconds=20)
