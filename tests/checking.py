"""Checks run in this process, which is quicker than `vr.check` for many small subjects."""

from vrcheck.check import holds
from vrcheck.check.laws import claims_of
from vrcheck.claims.claim import Holds
from vrcheck.claims.evidence import Settings
from vrcheck.claims.subject import Subject
from vrcheck.falsify.search import Search


def subjects_in(*modules):
    return [x for module in modules for x in vars(module).values() if isinstance(x, Subject)]


def name(subject):
    return subject.name


def evidence(subject, seed=0, prove=True, **settings):
    """Each law's name and evidence, one at a time."""
    for claim in claims_of(subject):
        (check,), chosen = claim.checks, Settings(seed, **settings)
        if not isinstance(check, Holds):
            found = check.run(chosen)
        elif prove:
            found = holds.run(check, chosen)
        else:
            found = Search(holds.posed(check)[0], chosen).run()
        yield claim.id.rpartition(".")[2], found


def verdicts(subject, seed=0, **options):
    return {law: found.verdict for law, found in evidence(subject, seed, **options)}


def caught(subject, seed=0, prove=True):
    return any(found.verdict == "refuted" for _, found in evidence(subject, seed, prove))
