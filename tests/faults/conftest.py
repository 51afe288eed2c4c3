import pytest

from tests.disturbed import analyse


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The answers of runs that nothing happened to. They also leave the kernels compiled."""
    cache = tmp_path_factory.mktemp("undisturbed")
    return {kind: analyse(kind, cache=cache) for kind in ("pairs", "genes")}
