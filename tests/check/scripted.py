"""Checks that do what a test tells them to, so that the runner is tested on its own."""

import os
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

from vrcheck.claims.claim import Check, Claim
from vrcheck.claims.evidence import Evidence, Verdict


@dataclass(frozen=True)
class Does(Check):
    function: Any

    def run(self, settings):
        return self.function(settings)


class Samples(Does):
    statistical = True


def says(verdict, *premises, **fields):
    return Does(
        lambda _: Evidence(Verdict(verdict), f"it is {verdict}", premises=premises, **fields)
    )


def claim(id, *checks, **fields):
    return Claim(id, [says(each) if isinstance(each, str) else each for each in checks], **fields)


def tested(summary):
    return Evidence(Verdict.TESTED, str(summary))


tested.__test__ = False

PRELUDE = """\
from vrcheck.claims.claim import Check, Claim, Erratum
from vrcheck.claims.evidence import Evidence, Verdict
class Is(Check):
    def __init__(self, truth): self.truth = truth
    def run(self, settings):
        if self.truth(settings.seed):
            return Evidence(Verdict.PROVED, "for all x", certificate={"x": settings.seed})
        return Evidence(Verdict.REFUTED, "", (("got", "1 > 0"),), witness={"x": settings.seed})
    def replay(self, saved):
        return Evidence(Verdict.TESTED if self.truth(saved["x"]) else Verdict.REFUTED, "again")
"""


def vrcheck(*arguments, cwd=None, **environment):
    command = [sys.executable, "-m", "vrcheck", *map(str, arguments)]
    options = {"capture_output": True, "text": True, "timeout": 300}
    return subprocess.run(command, cwd=cwd, env={**os.environ, **environment}, **options)
