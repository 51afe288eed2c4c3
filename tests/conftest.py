import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and reference values, which is not part of the project."""
    folder = os.environ.get("OOC_DIFFCORR_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("OOC_DIFFCORR_SHARED does not name the folder of reference data")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Run each test in an empty folder, so that it starts with an empty default cache."""
    monkeypatch.chdir(tmp_path)
