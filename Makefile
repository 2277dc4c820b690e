PYTHON ?= python3
BIN := .venv/bin
READY := .venv/built
WORKERS := --numprocesses auto --maxprocesses 4 --dist worksteal
COMPILED := setup.py $(wildcard psvopt/_native/*.pyx psvopt/_native/*.px[di] psvopt/_native/*.h)
# The tests start many processes, each of which would compile the Python anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint build compiler asan lowest docs bench models

demo: $(READY)
	$(BIN)/python examples/demo.py

test: $(READY)
	$(MAKE) --jobs 2 lint demo
	$(BIN)/python -m pytest $(WORKERS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(filter %.pyx %.pxd %.pxi,$(COMPILED))
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is a folder of public data sets and models, for the benchmarks that use them.
bench: $(READY)
	$(BIN)/python -m pip install --quiet --editable ".[bench,qpsolvers]"
	$(BIN)/python benchmarks/cold_start.py --write
	$(BIN)/python benchmarks/speed.py --write $(if $(DATA),--data $(DATA))
	for name in soft_streams redundancy data_files; do \
		$(BIN)/python benchmarks/$$name.py --write || exit; done
	for name in solving loops modeling explaining; do \
		$(BIN)/python -m benchmarks.$$name --write || exit; done
	for name in $(if $(DATA),soft_margin kernel_svms estimators integers); do \
		$(BIN)/python benchmarks/$$name.py --write $(DATA) || exit; done
	$(if $(DATA),$(BIN)/python -m benchmarks.public_models --write $(DATA))
	$(if $(DATA),$(BIN)/python -m benchmarks.model_files --write $(DATA))
	$(if $(DATA),$(BIN)/python -m benchmarks.comparing --write $(DATA)/qp)

# The tests under AddressSanitizer, on a copy of the project. TESTS narrows them. It needs GCC.
asan: $(READY)
	mkdir -p build/asan
	tar -c --exclude='./.*' --exclude=./build --exclude='*.so' . | tar -x -C build/asan
	cd build/asan && CFLAGS="-fsanitize=address -fno-omit-frame-pointer" \
		$(CURDIR)/$(BIN)/python setup.py --quiet build_ext --inplace
	cd build/asan && PYTHONPATH=$$PWD PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so.6)" \
		$(CURDIR)/$(BIN)/python -m pytest --capture=sys $(or $(TESTS),$(WORKERS))

# The same tests on the lowest versions that pyproject.toml allows.
lowest: compiler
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

build: $(READY)

# Installing builds too, so nothing is left to do just after it.
$(READY): $(COMPILED) .venv/installed
	$(if $(filter .venv/installed,$?),,$(BIN)/python setup.py --quiet build_ext --inplace)
	touch $@

# Most of the dependencies' modules are never imported, so pip need not compile them.
.venv/installed: pyproject.toml
	@$(MAKE) --no-print-directory compiler
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[all,dev]"
	touch $@

compiler:
	@command -v $(firstword $(CC)) >/dev/null || { echo "psvopt needs a C compiler, and there is" \
		"no $(CC). On Debian or Ubuntu: apt install gcc. See docs/install.md." >&2; exit 1; }
	@$(PYTHON) -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' \
		2>/dev/null || { echo "psvopt needs Python's headers, and there is no Python.h. On" \
		"Debian or Ubuntu: apt install python3-dev. See docs/install.md." >&2; exit 1; }
