PYTHON ?= python3
SHARED ?= ../shared
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# The tests start hundreds of processes, and compiling all of torch up front would take a minute.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint fresh-install accuracy setup

demo: .venv/.core
	@$(BIN)/python -m examples.demo

test: .venv/.all
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 4 --dist loadgroup

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# Needs the network: it takes the newest versions that pyproject.toml allows.
fresh-install: .venv/.all
	$(BIN)/python -m tests.project.fresh_install

accuracy: .venv/.all
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.accuracy $(SHARED)

setup: .venv/.all

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("wiescrapy needs Python 3.11 or newer: try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

# Crawling works without WordNet and the sentence encoder, so a failure to fetch them stops nothing.
.venv/.core: pyproject.toml requirements.txt | $(BIN)/python
	$(PIP) --constraint requirements.txt --editable .
	@$(BIN)/python -m compileall -q wiescrapy
	-$(BIN)/wiescrapy wordnet
	-$(BIN)/wiescrapy encoder
	@touch $@

.venv/.all: .venv/.core
	$(PIP) --no-compile --requirement requirements.txt
	@touch $@
