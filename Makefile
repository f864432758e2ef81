PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo calls test lint bench

demo: $(VENV)/.site
	@$(BIN)/python -m project.demo --port $(PORT)

calls: $(VENV)/.test
	@$(BIN)/python -m project.demo.calls --port $(PORT) $(ARGS)

test: $(VENV)/.test
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.test
	$(BIN)/python -m tests.benchmarks $(ARGS)

# Each stamp file records a finished install. Dependency groups need pip 25.1.
$(VENV)/.pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one with: make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'pip>=25.1'
	@touch $@

$(VENV)/.site: pyproject.toml $(VENV)/.pip
	$(INSTALL) --editable '.[llm,map]' --group site
	@touch $@

$(VENV)/.test: pyproject.toml $(VENV)/.pip
	$(INSTALL) --editable '.[client,llm,map,postgres]' --group test
	@touch $@

# mypy reads the example bot's use of Pipecat, so this builds on the test install.
$(VENV)/.lint: $(VENV)/.test
	$(INSTALL) --group lint
	@touch $@
