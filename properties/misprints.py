"""How a statement that is false as printed is listed. It must be refuted, and names its repair."""

from vrcheck.claims.claim import Check, Claim, Erratum, Holds

# One witness cannot refute every "universal constant". Where the slides have one it is taken to be
# this, and the witness comes from a family whose ratio to the bound grows without limit.
UNIVERSAL = 100
ANY_CONSTANT = f"(with c = {UNIVERSAL}; a larger c fails in the same way)"


def misprint(slides: str, id: str, check: Check | Holds, statement: str, erratum: Erratum) -> Claim:
    source = f"A transcription of {slides}, not the paper"
    return Claim(f"{id}.printed", [check], statement, source, erratum)
