PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: lab test demo

# Students' work goes in work/, where nothing is ever overwritten.
lab: .venv/installed
	@mkdir -p work
	@for notebook in notebooks/*.ipynb; do \
		[ -e "work/$${notebook##*/}" ] || cp "$$notebook" work/; \
	done
	$(BIN)/python -m jupyterlab work $(if $(filter 0,$(shell id -u)),--allow-root) $(LAB_FLAGS)

test: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/python -m mypy
	$(PYTEST)
	$(PYTEST) --nbval grader/course

demo: .venv/installed
	$(BIN)/python -m grader demo --out demo

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet -e ".[dev,spark]"
	@touch $@
