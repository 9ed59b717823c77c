PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# The tests start hundreds of processes, and compiling all of torch up front would take a minute.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint setup

demo: .venv/.core
	@$(BIN)/python -m examples.demo

test: .venv/.all
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 4 --dist loadgroup

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup: .venv/.all

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("wiescrapy needs Python 3.11 or newer: try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

# Crawling works without WordNet, so a failure to fetch it stops nothing.
.venv/.core: pyproject.toml requirements.txt | $(BIN)/python
	$(PIP) --constraint requirements.txt --editable .
	@$(BIN)/python -m compileall -q wiescrapy
	-$(BIN)/wiescrapy wordnet
	@touch $@

.venv/.all: .venv/.core
	$(PIP) --no-compile --requirement requirements.txt
	@touch $@
