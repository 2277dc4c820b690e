PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
WORKERS := --numprocesses auto --maxprocesses 4 --dist worksteal
# The tests start many processes, each of which would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint lowest docs bench models

demo: $(READY)
	$(BIN)/python examples/demo.py

# The demo compiles what most tests need, on the core that the linters leave idle.
test: $(READY)
	$(MAKE) --jobs 2 lint demo
	$(BIN)/python -m pytest $(WORKERS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is a folder of public data sets and models, for the benchmarks that use them.
bench: $(READY)
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python benchmarks/speed.py --write $(if $(DATA),--data $(DATA))
	for name in soft_streams redundancy data_files; do \
		$(BIN)/python benchmarks/$$name.py --write || exit; done
	for name in solving modeling; do $(BIN)/python -m benchmarks.$$name --write || exit; done
	for name in $(if $(DATA),soft_margin kernel_svms public_models model_files); do \
		$(BIN)/python benchmarks/$$name.py --write $(DATA) || exit; done

# The same tests on the lowest versions that pyproject.toml allows.
lowest:
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/python -m pip install --quiet uv
	.venv-lowest/bin/python -m uv pip install --quiet --resolution lowest-direct --editable ".[all,dev]"
	.venv-lowest/bin/python -m pytest $(WORKERS)

docs: $(READY)
	$(BIN)/python -m pip install --quiet --editable ".[docs]"
	$(BIN)/python docs/generate.py
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
	@echo "Open build/site/docs/contents.html"

models: $(READY)
	$(BIN)/python models/regenerate.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[all,dev]"
	touch $@
