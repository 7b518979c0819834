PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: plugin demo test test-e2e lint

demo: $(VENV)/.run
	$(BIN)/pumice demo

test: $(VENV)/.dev
	$(BIN)/python -m pytest -q -n auto

test-e2e: $(VENV)/.dev
	$(BIN)/python -m pytest -q tests/e2e

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

plugin: $(VENV)/.run
	$(BIN)/python plugins/generate.py --zip dist/pumice.plugin

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ $(VENV)/.run
