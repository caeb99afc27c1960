"""Every subject whose verdict is known: the faults of each kind, and correct code."""

from tests.cases import known_answers, rewritings, variants
from tests.checking import subjects_in
from tests.faults import (
    bonuses,
    budgeted,
    learners,
    mutants,
    operators,
    solvers,
    stepsizes,
    transitions,
    updates,
)

# The tests of the statistical laws have the other three kinds' faults.
ONE_STEP_FAULTS = [
    *(getattr(known_answers, fault) for fault in known_answers.FAULTS),
    *subjects_in(operators, updates, transitions, stepsizes, solvers),
    *mutants.MUTANTS,
]
FAULTS = [*ONE_STEP_FAULTS, *bonuses.UNCOVERED, *budgeted.OUT_OF_BOUNDS, *learners.BROKEN]
REWRITINGS = subjects_in(rewritings)
CORRECT = [*REWRITINGS, *subjects_in(variants)]
