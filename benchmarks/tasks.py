"""What a task costs the driver, which decides how many cores a job can use."""

import operator

from benchmarks.harness import LOOPBACK, apart, header, row, timed

N_TASKS = 50_000


def _empty_tasks(processes):
    from distributed import Client

    from ooc_diffcorr.engine.backends import open_backend
    from ooc_diffcorr.engine.runner import Runner

    with (
        Client(n_workers=processes, threads_per_worker=1, **LOOPBACK) as client,
        open_backend(client, None, None, []) as backend,
    ):
        ours = timed(Runner(backend, False).reduce, "", operator.add, 1, range(N_TASKS))
        plain = timed(lambda: client.gather(client.map(operator.neg, range(N_TASKS))))
    return ours, plain.seconds


def main():
    header("The scheduler (two processes)")
    ours, plain = apart(_empty_tasks, 2)
    row(f"{N_TASKS:,} empty tasks and their reduction", ours, "`Client.map`", plain)
