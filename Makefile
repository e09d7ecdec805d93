PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench

demo: .venv/has-test
	$(BIN)/graphdyn wta studies/data/devoe-4x4.csv --tau 0.0002 --centred --trials 500 --seed 1 --plot demo.png

test: .venv/has-test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile -q

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/has-docs
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning docs build/manual

# Rewrites the table in docs/speed.md. CASES=million picks groups or cases.
bench: .venv/has-bench
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks $(CASES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
