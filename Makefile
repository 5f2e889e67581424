# The tests need h5py, which has no build for Python 3.15 yet.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BIN := .venv/bin
OLDEST := .venv-oldest
PEERS := .venv-peers
# rinnd has wheels only up to Python 3.12, and otherwise needs Rust. A slower Python would flatter us.
PEERS_PYTHON ?= $(PYTHON)
NPM := $(shell command -v npm)

.PHONY: demo test test-oldest bench format fuzz

demo: .venv/.installed
	$(BIN)/lowdim demo

test: .venv/.developing $(if $(NPM),node_modules/.installed)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(if $(NPM),npm run --silent check,@echo "npm is not installed, so the viewer's JavaScript is not checked.")
	$(BIN)/pytest

test-oldest:
	$(PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/pip install --quiet uv
	$(OLDEST)/bin/uv pip install --quiet --python $(OLDEST) --resolution lowest-direct --editable ".[test]"
	$(OLDEST)/bin/pytest

# make fuzz [SECONDS=300] [SEED=0]
fuzz: .venv/.developing
	$(BIN)/python -m fuzz.run --seconds $(or $(SECONDS),300) --seed $(or $(SEED),0)

format: .venv/.developing $(if $(NPM),node_modules/.installed)
	$(if $(NPM),npm run --silent format)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/python docs/build_reference.py

# make bench DATA=folder [ONLY="tsne pca"] [ALONE=1]
# These two settings pin OpenBLAS to an older kernel, which would slow some contestants.
bench: .venv/.benchmarking $(if $(DATA),$(PEERS)/.installed)
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE \
		$(BIN)/python -m benchmarks.run --peers $(PEERS)/bin/python $(if $(DATA),"$(DATA)") \
		$(if $(ALONE),--alone) --only $(ONLY)

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

.venv/.benchmarking: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[bench]"
	touch $@

node_modules/.installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund
	touch $@

$(PEERS)/.installed: benchmarks/requirements.txt
	$(PEERS_PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement $<
	touch $@
