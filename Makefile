PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint openapi

# Start the service with the demo. Options go in ARGS: make run ARGS="--port 8080"
run: $(VENV)/.run
	@exec $(BIN)/stolp serve --demo $(ARGS)

# The quick tests. With ALL=1, also those that start servers or a browser, or take seconds.
test: $(VENV)/.test
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile $(if $(ALL),,-m 'not slow') $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

openapi: $(VENV)/.run
	$(BIN)/stolp openapi > openapi.yaml

$(VENV)/.run: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("Stolp needs Python 3.15 or later. Name one with: make PYTHON=python3.15")'
	@echo "Installing Stolp into $(VENV)"
	@$(PYTHON) -m venv $(VENV)
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.run
	$(INSTALL) --editable '.[$*]'
	@touch $@
