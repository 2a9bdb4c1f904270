# Each target sets up what it needs, in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check

# A tested version may have no wheel for a newer Python or a rarer platform. Then pip chooses, except in CI.
install = echo "pip install --constraint constraints.txt --editable" $(1); \
	$(PIP) --constraint constraints.txt --only-binary :all: --editable $(1) || { test -z "$(CI)" && \
	echo "The tested versions cannot be installed here, so pip will choose others." && $(PIP) --editable $(1); }

.PHONY: report test conformance lint examples docs-example benchmarks constraints pango

report: $(VENV)/has-reportgen pango
	$(BIN)/reportgen build specs/quickstart.yaml -o reports/quickstart

test: $(VENV)/has-test pango
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Every family of saved models against its own library. No test can skip for lack of one.
conformance: $(VENV)/has-test $(VENV)/has-conformance
	REPORTGEN_CONFORMANCE=1 $(BIN)/pytest tests/sources/saved

lint: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

examples: $(VENV)/has-reportgen pango
	$(BIN)/reportgen build specs/*.yaml

docs-example: $(VENV)/has-reportgen pango
	$(BIN)/reportgen build specs/quickstart.yaml -o docs/example
	$(BIN)/python docs/example/picture.py

benchmarks: $(VENV)/has-bench pango
	$(BIN)/python -m benchmarks.speed $(ARGS)

constraints: | $(BIN)/pip
	$(PIP) --dry-run --ignore-installed --only-binary :all: --report $(VENV)/newest.json ".[test,conformance,lint,bench]"
	$(BIN)/python .ci/newest.py $(VENV)/newest.json constraints.txt

pango: $(VENV)/has-reportgen
	@$(BIN)/python -c "import weasyprint" >/dev/null 2>&1 || sh .ci/install-system pango

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "reportgen needs Python 3.11 or newer; name one, as in: make report PYTHON=python3.12")'
	@$(PYTHON) -c "import ensurepip" >/dev/null 2>&1 || sh .ci/install-system venv
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-reportgen: pyproject.toml constraints.txt | $(BIN)/pip
	@$(call install,.)
	@touch $@

$(VENV)/has-%: $(VENV)/has-reportgen
	@$(call install,".[$*]")
	@touch $@
