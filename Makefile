PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed .venv/compiled

.PHONY: demo test lint bench models

demo: $(READY)
	$(BIN)/python examples/demo.py

test: lint
	$(BIN)/python -m pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is a folder of public data sets and models, for the benchmarks that use them.
bench: $(READY)
	$(BIN)/python benchmarks/speed.py --write $(if $(DATA),--data $(DATA))
	$(if $(DATA),$(BIN)/python benchmarks/public_models.py --write $(DATA))

models: $(READY)
	$(BIN)/python models/regenerate.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[all,dev]"
	touch $@

# Numba's cache does not notice a change in a function that is called from another file.
.venv/compiled: $(shell grep -rlE --include='*.py' '^@(compiled|step|inlined)|numba' src) | .venv/installed
	find src -name '*.nb[ic]' -delete
	touch $@
