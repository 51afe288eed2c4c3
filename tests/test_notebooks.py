"""The notebooks run from top to bottom, and show what their text says."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "notebooks"
CLAIMS = {
    "1_first_analysis": r"1[3-5] of 15 planted genes, and [0-3] false",
    "2_the_two_papers": r"0\.16\s+TP\s+99\.80?\s+0\.68\s+(99|100)",
    "3_larger_than_memory": r"the same again\s+0\s+[1-9]",
    "4_single_cell": r"cells: .* \d\d+ false\s+Shuffling donors: ([5-9]|1\d) of 15 .* \d false",
}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebook(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "Clear its outputs."
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "".join(o.get("text") or o["data"].get("text/plain", "") for o in outputs)
    assert re.search(CLAIMS[path.stem], shown), shown
