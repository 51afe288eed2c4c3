PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow test-lowest lint benchmark

demo: .venv/installed
	$(BIN)/ooc-diffcorr demo

test: .venv/installed-dev
	$(BIN)/pytest -n 2

# A first run's memory, the guides' studies, and a cluster across hosts, which skips without root.
test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow

# The demo, a cluster and the extras, on the lowest versions that pyproject.toml allows.
test-lowest: .venv/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct \
		".[gcs,hpc,http,s3]"
	.ci/try-installed .venv-lowest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Either variable would hold OpenBLAS to a slower kernel than the processor's own.
benchmark: .venv/installed .venv-peers/installed
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(PARTS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed

.venv-peers/installed:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet corals dcona
	touch $@
