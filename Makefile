PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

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
