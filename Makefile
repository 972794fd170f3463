PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

MAKEFLAGS += --jobs 2

.PHONY: demo test lint pytest

demo: $(INSTALLED)
	$(BIN)/earwise train phones demo/corpus --out runs/demo --minutes 0.75 --force
	$(BIN)/earwise eval runs/demo demo/corpus/test
	$(BIN)/earwise label demo/corpus/test/slt/slt-test-00.opus --model runs/demo

test: lint pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

pytest: $(INSTALLED)
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@
