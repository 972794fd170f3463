PYTHON ?= python$(shell cat .python-version)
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

# uv unpacks PyTorch's several GB in a quarter of pip's time.
$(INSTALLED): pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python .venv --constraint constraints.txt --editable ".[dev]"
	touch $@
