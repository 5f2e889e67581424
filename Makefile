PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers

.PHONY: demo test bench format

demo: .venv/.installed
	$(BIN)/lowdim demo

test: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

format: .venv/.developing
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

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

$(PEERS)/.installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement $<
	touch $@
