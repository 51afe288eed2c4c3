"""Print the tables of docs/benchmarks.md: `python -m benchmarks [PART[.FUNCTION] ...]`."""

import sys
from importlib import import_module

from threadpoolctl import threadpool_info

PARTS = (
    "release",
    "headline",
    "scale",
    "features",
    "sets",
    "reading",
    "clustering",
    "tasks",
    "storage",
)

if __name__ == "__main__":
    import_module("numpy")
    print(
        "BLAS:",
        *(f"{pool['internal_api']} {pool.get('architecture')}" for pool in threadpool_info()),
    )
    for part in sys.argv[1:] or PARTS:
        module, _, function = part.partition(".")
        getattr(import_module(f"benchmarks.{module}"), function or "main")()
