PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/has-test
	$(BIN)/graphdyn wta studies/data/devoe-4x4.csv --tau 0.0002 --centred --trials 500 --seed 1 --plot demo.png

test: .venv/has-test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile -q

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Each script prints its table and fails if it misses a target; the others still run.
bench: .venv/has-bench
	@missed=0; for script in benchmarks/[a-z]*.py; do echo "== $$script"; $(BIN)/python $$script || missed=1; done; exit $$missed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
