PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/.test
	$(BIN)/vrcheck check --mdp gym:Taxi-v4 --gamma 0.99

test: .venv/.test
	$(BIN)/pytest -q

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One stamp for each extra of pyproject.toml.
.venv/.%: pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
