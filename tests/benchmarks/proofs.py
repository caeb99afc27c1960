"""CPU time of proofs, search and check included, beside z3 on one small MDP.

Run from the checkout: python -m tests.benchmarks.proofs
"""

import json
import statistics
import time

import z3

import vrcheck as vr
from tests.cases import known_answers
from tests.prove import scalar_cases, variants
from tests.prove.statements import statement
from vrcheck.claims.subject import Subject
from vrcheck.prove import checker, scalar, search
from vrcheck.prove.lowering import lowered
from vrcheck.prove.witness import Grounding, inputs_of

BASELINE_SHAPE = {"S": 2, "A": 2}


@vr.law(tables=["w"])
def lemma6(mdp, w, q_star, solve, resolvent):
    q_hat = solve(mdp.replace(r=mdp.r + w))
    for high, low in (q_star, q_hat), (q_hat, q_star):
        yield vr.at_most(high - low, resolvent(mdp, high.argmax(axis=1), abs(w)))


def timed(job, *args):
    start = time.process_time()
    return job(*args), time.process_time() - start


def for_every_size(stated):
    certificate = search.prove(stated)
    return checker.accepts(stated, json.loads(json.dumps(certificate)))


def for_one_size(stated):
    """z3 is asked whether the law can fail, within the resource limit that vrcheck gives it."""
    grounding = Grounding(inputs_of(stated), BASELINE_SHAPE)
    grounding.deny(lowered(stated))
    return grounding.solver.check() == z3.unsat


def inequality(goal, assuming, options=None):
    options = options or {}
    certificate = scalar.prove(goal, assuming, **options)
    return scalar.accepts(goal, certificate, assuming, options.get("induction"))


def known():
    for name, answers in known_answers.EXPECTED.items():
        subject = getattr(known_answers, name)
        for law in subject.claims:
            if answers[getattr(law, "name", law)] == "provable":
                yield statement(subject, law)


def from_the_literature():
    subjects = [x for x in vars(variants).values() if isinstance(x, Subject)]
    return [statement(subject, law) for subject in subjects for law in subject.claims]


def report(label, results):
    seconds = [cost for _, cost in results]
    proved = f"{sum(found for found, _ in results)} of {len(results)}"
    print(f"{label:44}{proved:>12}{statistics.median(seconds):10.3f}{max(seconds):10.3f}")


def main():
    print(f"{'':44}{'proved':>12}{'median s':>10}{'most s':>10}")
    answers = list(known())
    report("known answers, every size", [timed(for_every_size, x) for x in answers])
    report("known answers, z3 alone at S = A = 2", [timed(for_one_size, x) for x in answers])
    report("Lemma 6, both halves", [timed(for_every_size, statement(None, lemma6))])
    report("variants, every size", [timed(for_every_size, x) for x in from_the_literature()])
    report("scalar inequalities", [timed(inequality, *x) for x in scalar_cases.TRUE.values()])


if __name__ == "__main__":
    main()
