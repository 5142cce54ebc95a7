# Every target sets up what it needs in .venv, at the versions in constraints.txt.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-bounds lint docs benchmarks

demo: .venv/product
	$(BIN)/netgames benchmark

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --dist worksteal

# The tests that reach the kernels, with every index checked and nothing taken from a cache.
test-bounds: .venv/dev
	cache=$$(mktemp -d); trap 'rm -rf "$$cache"' EXIT; \
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$$cache" $(BIN)/pytest --numprocesses auto --dist worksteal \
		--ignore tests/project --ignore tests/experiments --ignore tests/cli

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev
	$(BIN)/mkdocs build --strict

benchmarks: .venv/peers
	$(BIN)/python benchmarks/run.py

.venv/product: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade pip
	$(INSTALL) --editable '.[deep]'
	touch $@

.venv/dev: .venv/product
	$(INSTALL) --editable '.[cluster]' --group dev
	touch $@

.venv/peers: .venv/product
	$(INSTALL) --group peers
	touch $@
