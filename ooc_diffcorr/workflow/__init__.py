"""The public functions, `run`, and reading saved results."""
