PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := laws proofs derivations simulation solvers learners power commands

.PHONY: run test lint bench axioms catalogue

run: .venv/.test
	$(BIN)/vrcheck check --mdp gym:Taxi-v4 --gamma 0.99

test: .venv/.test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 8

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For one of them: make bench BENCHMARKS=simulation
bench: .venv/.bench
	for name in $(BENCHMARKS); do $(BIN)/python -m tests.benchmarks.$$name || exit; done

# Needs Rocq (Debian's coq), which litters the folder that it runs in.
axioms:
	d=$$(mktemp -d) && cp docs/axioms/Axioms.v $$d && cd $$d && coqc -q Axioms.v

catalogue: .venv/.test
	$(BIN)/vrcheck list --markdown > docs/catalogue.md

# One stamp for each extra of pyproject.toml.
.venv/.%: pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
