"""A law about a subject, as the statement that a proof must establish."""

from vrcheck.claims.law import Law
from vrcheck.claims.subject import Subject
from vrcheck.inputs.domain import domain_of
from vrcheck.inputs.symbolic import Symbolic
from vrcheck.trace.build import recording
from vrcheck.trace.graph import Statement, Untraceable, walk
from vrcheck.trace.library import UNSET
from vrcheck.trace.purity import locating
from vrcheck.trace.symbol import apply

COMPARISONS = {"≤": "less_equal", "<": "less", "=": "equal"}


def state(law: Law, subject: Subject | None = None) -> Statement:
    """Raises Untraceable, naming the line."""
    world = Symbolic(subject, domain_of(law, subject))
    with locating(), recording() as partial:
        goals = [apply(COMPARISONS[x.sign], x.left, x.right).node for x in world.relations(law)]
        if any(x.value == UNSET for x in walk([*goals, *world.hypotheses]) if x.op == "input"):
            raise Untraceable("entries that np.empty left unset are read")
        if not goals:
            raise Untraceable("the law states nothing")
    return Statement(
        tuple(world.hypotheses), tuple(goals), tuple(dict.fromkeys(partial)), tuple(world.hints)
    )
