ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
# The quotes let cmd.exe take a path with slashes.
PIP := "$(BIN)/python" -m pip install --quiet --editable
PYTEST := "$(BIN)/pytest" --numprocesses 2 --dist worksteal

.PHONY: match test corpus lint clean

match: .venv/installed
	"$(BIN)/ggp" match

test: .venv/test-installed
	$(PYTEST)

corpus: .venv/test-installed .ci/node_modules
	$(PYTEST) -m "corpus or slow"

lint: .venv/test-installed .ci/node_modules
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache
	npm exec --prefix .ci --no -- biome ci --error-on-warnings
	npm exec --prefix .ci --no -- tsc --project .ci

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) .
	echo done > $@

.venv/test-installed: .venv/installed
	$(PIP) ".[test,lint]"
	echo done > $@

.ci/node_modules: .ci/package.json
	npm install --prefix .ci --no-package-lock --no-audit --no-fund
	$(PYTHON) -c "import os; os.utime('$@')"

clean:
	$(PYTHON) -c "import shutil; shutil.rmtree('.venv', ignore_errors=True)"
