"""No check of the catalogue is one that cannot fail."""

import sys
from importlib import import_module

import pytest

from tests.catalogue.controls import CONTROLS
from vrcheck.check import holds
from vrcheck.check.entries import catalogue
from vrcheck.claims.claim import Holds
from vrcheck.claims.evidence import Settings, Verdict
from vrcheck.falsify.property import Property

PACKAGE = "vrcheck.properties"


def put_in_place(monkeypatch, module, name, broken):
    """Replace the value wherever it has been imported."""
    sound = getattr(import_module(module), name)
    replacement = broken(sound)
    for each in [m for known, m in sys.modules.items() if known.startswith("vrcheck.")]:
        if vars(each).get(name) is sound:
            monkeypatch.setattr(each, name, replacement)


@pytest.mark.parametrize(
    ("module", "name", "control"),
    [
        pytest.param(module, name, control, id=f"{module}.{name}-{control[1]}")
        for module, checks in CONTROLS.items()
        for name, controls in checks.items()
        for control in controls
    ],
)
def test_a_broken_version_is_refuted(module, name, control, monkeypatch):
    check = getattr(import_module(f"{PACKAGE}.{module}"), name)
    put_in_place(monkeypatch, *control)
    if isinstance(check, Property):
        evidence = check.run(Settings())
    else:
        evidence = holds.run(Holds(check), Settings())
    assert evidence.verdict is Verdict.REFUTED
    assert "needs" in dict(evidence.details), "the control crashed, which shows nothing"


def test_every_check_has_a_broken_version():
    functions = [
        (check.law if isinstance(check, Holds) else check).function
        for entry in catalogue()
        for check in entry.claim.checks
        if isinstance(check, Holds | Property) and not entry.claim.erratum
    ]
    checks = {(f.__module__.removeprefix(f"{PACKAGE}."), f.__name__) for f in functions}
    controlled = {(module, name) for module in CONTROLS for name in CONTROLS[module]}
    assert {check for check in checks if check[0] in CONTROLS} == controlled
