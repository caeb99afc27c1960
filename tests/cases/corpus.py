"""Every subject whose verdict is known: the faults of each kind, and correct code."""

from tests.cases import authors, known_answers, literature, papers, rewritings, variants
from tests.checking import subjects_in
from tests.faults import (
    bonuses,
    budgeted,
    learners,
    mistakes,
    mutants,
    operators,
    shortcuts,
    slips,
    solvers,
    stepsizes,
    transitions,
    updates,
)

# The tests of the statistical laws have the rest of the faults.
ONE_STEP_FAULTS = [
    *(getattr(known_answers, fault) for fault in known_answers.FAULTS),
    *subjects_in(operators, updates, transitions, stepsizes, solvers),
    *mutants.MUTANTS,
    *subjects_in(slips, shortcuts, mistakes),
]
FAULTS = [*ONE_STEP_FAULTS, *bonuses.UNCOVERED, *budgeted.OUT_OF_BOUNDS, *learners.BROKEN]
REWRITINGS = subjects_in(rewritings)
CORRECT = [*REWRITINGS, *subjects_in(variants, papers, authors, literature)]
