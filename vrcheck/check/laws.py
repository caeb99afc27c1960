"""Finds the laws that a subject claims."""

import pkgutil
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points

from vrcheck.claims.claim import Claim, Holds
from vrcheck.claims.law import Law, Procedure
from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput

# The order in which results are shown; laws of other names follow.
ORDER = (
    *("contraction", "monotone", "shift", "fixed_point", "same_policy", "affine_in_P", "unbiased"),
    *("variance_reduced", "one_entry", "matches_reference", "pure", "numerics"),
    *("unit_interval", "mgf_recursion", "coverage"),
)


@cache
def laws_of(kind: str) -> dict[str, Law]:
    """The laws for this kind in every package under the entry point `vrcheck.laws`."""
    packages = [point.load() for point in entry_points(group="vrcheck.laws")]
    modules = [
        import_module(f"{package.__name__}.{module.name}")
        for package in packages
        for module in pkgutil.iter_modules(package.__path__)
    ]
    laws = [x for m in modules for x in vars(m).values() if isinstance(x, Law) and kind in x.kinds]
    laws.sort(key=lambda law: (*ORDER, law.name).index(law.name))
    return {law.name: law for law in laws}


def resolve(law: Law | str, subject: Subject | None) -> Law:
    if isinstance(law, Law):
        return law
    if subject is None or not isinstance(law, str):
        raise InvalidInput(f"{law!r} is neither the name of a law nor marked with @vr.law")
    known = laws_of(subject.kind.name)
    if law not in known:
        raise InvalidInput(
            f"{place(subject)}: {law!r} is not a law of @vr.{subject.kind.name}; "
            f"the choices are {', '.join(known)}"
        )
    return known[law]


def place(subject: Subject) -> str:
    code = getattr(subject.function, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}: {subject.name}" if code else subject.name


def claims_of(subject: Subject) -> list[Claim]:
    if subject.claims is None:
        laws = [law for law in laws_of(subject.kind.name).values() if law.applies(subject)]
    else:
        laws = list(dict.fromkeys(resolve(law, subject) for law in subject.claims))
    if len({law.name for law in laws}) < len(laws):
        raise InvalidInput(f"{place(subject)}: two of its laws have one name")
    return [
        Claim(
            f"{subject.name}.{law.name}",
            [law.check(subject) if isinstance(law, Procedure) else Holds(law, subject)],
            law.statement,
        )
        for law in laws
    ]
