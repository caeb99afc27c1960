"""Every subject whose verdict is known: the faults of each kind, and correct code."""

from tests.cases import authors, known_answers, papers, rewritings, variants
from tests.checking import subjects_in
from tests.faults import (
    bonuses,
    budgeted,
    learners,
    mutants,
    operators,
    shortcuts,
    slips,
    solvers,
    stepsizes,
    transitions,
    updates,
)

# No p-series or geometric series is found to compare these with, so they are `unknown`.
UNSETTLED = [slips.harmonic_over_a_squared_logarithm, slips.mcclain_with_a_tiny_target]
# The tests of the statistical laws have the rest of the faults.
ONE_STEP_FAULTS = [
    *(getattr(known_answers, fault) for fault in known_answers.FAULTS),
    *subjects_in(operators, updates, transitions, stepsizes, solvers),
    *mutants.MUTANTS,
    *(x for x in subjects_in(slips, shortcuts) if x not in UNSETTLED),
]
FAULTS = [*ONE_STEP_FAULTS, *bonuses.UNCOVERED, *budgeted.OUT_OF_BOUNDS, *learners.BROKEN]
REWRITINGS = subjects_in(rewritings)
CORRECT = [*REWRITINGS, *subjects_in(variants, papers, authors)]
