PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/.run
	$(BIN)/python app.py $(ARGS)

# The tests start many processes, which leave the cores to each other and share cached bytecode.
test: .venv/.dev
	OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/.dev .venv/named
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.venv/named $(BIN)/lint-imports --no-cache

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

# The checkers read no `packaging/sojourn.py`, so they get the source as a package of links.
.venv/named: | $(BIN)/python
	mkdir -p $@/sojourn && touch $@/sojourn/__init__.py
	ln -s $(addprefix ../../../,app.py components engine pages) $@/sojourn

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Sojourn needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.run: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.dev: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.run
