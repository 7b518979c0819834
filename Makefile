PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
HOST_PACKAGES := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0

.PHONY: bench plugin demo test test-e2e test-hindsight lint lint-integrations

demo: $(VENV)/.run
	$(BIN)/pumice demo

test: $(VENV)/.dev
	$(BIN)/python -m pytest -q -n auto

test-e2e: $(VENV)/.dev .hosts/.installed
	$(BIN)/python -m pytest -q tests/e2e

# Needs Linux and micromamba, and installs about 3 GB into HINDSIGHT_DIR (build/hindsight).
test-hindsight: $(VENV)/.dev
	tests/hindsight/install.sh
	tests/hindsight/with-hindsight.sh -- $(BIN)/python -m pytest -q tests/hindsight/real_bank.py

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for platform in linux darwin win32; do \
		$(BIN)/mypy --platform $$platform --cache-dir .mypy_cache/$$platform || exit 1; done
	$(BIN)/lint-imports

# Needs actionlint and shellcheck.
lint-integrations: $(VENV)/.dev
	$(BIN)/python .ci/lint_integrations.py

# DATA, QMD and HINDSIGHT add the comparisons that need them: see docs/benchmarks.md.
bench: $(VENV)/.run
	$(BIN)/python bench/all.py --data '$(DATA)' --qmd '$(QMD)' --hindsight '$(HINDSIGHT)'

plugin: $(VENV)/.run
	$(BIN)/python plugins/generate.py --zip dist/pumice.plugin

.hosts/.installed: Makefile
	npm install --prefix .hosts --ignore-scripts --no-save --no-package-lock --no-audit --no-fund \
		$(HOST_PACKAGES)
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ $(VENV)/.run
