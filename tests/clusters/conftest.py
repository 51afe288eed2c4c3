import distributed
import pytest

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def cluster():
    """Two worker processes."""
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="2GB",
        silence_logs=50,
        **LOOPBACK,
    ) as started:
        yield started


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster, set_as_default=False) as connected:
        connected.wait_for_workers(2)
        yield connected


@pytest.fixture
def in_process():
    """Makes clusters whose workers are threads of this process, which start at once."""
    started = []

    def start(n_workers, **keywords):
        settings = {"processes": False, "threads_per_worker": 1, "silence_logs": 50} | keywords
        started.append(distributed.LocalCluster(n_workers=n_workers, **settings, **LOOPBACK))
        return started[-1]

    yield start
    for one in started:
        one.close()
