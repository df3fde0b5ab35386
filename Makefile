PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin

.PHONY: demo test lint bench models

demo: .venv/has-core
	@$(BIN)/monitor demo

test: .venv/has-dev
	$(BIN)/pytest -n 4 --dist worksteal

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-bench
	for name in front_end parts tasks live scaling; do $(BIN)/python -m benchmarks.$$name || exit; done

models: .venv/has-neural
	$(BIN)/python -m models.recipes.bore $(DATA)
	$(BIN)/python -m models.recipes.emotion $(DATA)
	$(BIN)/python -m models.recipes.whisper $(DATA)
	$(BIN)/python -m models.recipes.credits $(DATA)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "monitor needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv; this takes a minute."
	$(BIN)/pip install --quiet --editable '.$(if $(filter-out core,$*),[$*])'
	@touch $@
