"""Unicode text for pdflatex, which knows little beyond ASCII."""

import re
import unicodedata

ESCAPED = {
    **{c: f"\\{c}" for c in "#$%&_{}"},
    **{c: f"{{{c}}}" for c in "[]-"},  # not an optional argument, nor a dash
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    "–": "--",
    "—": "---",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
}
COMMANDS = r"""
‖:\| ≤:\le ≥:\ge ≠:\ne ≈:\approx ∼:\sim ≡:\equiv ∝:\propto ⪯:\preceq ⪰:\succeq ≪:\ll ≫:\gg
−:- ±:\pm ·:\cdot ×:\times ÷:\div ∘:\circ °:{}^\circ †:{}^\dagger √:\surd ∞:\infty ∂:\partial
′:{}' ″:{}'' …:\ldots ⋯:\cdots ∈:\in ∉:\notin ⊂:\subset ⊆:\subseteq ∪:\cup ∩:\cap ∅:\emptyset
→:\to ←:\leftarrow ↦:\mapsto ⇒:\Rightarrow ⇔:\Leftrightarrow ∀:\forall ∃:\exists ∧:\land ∨:\lor
¬:\lnot ⌈:\lceil ⌉:\rceil ⌊:\lfloor ⌋:\rfloor ⟨:\langle ⟩:\rangle ∑:\sum ∏:\prod ∫:\int ℓ:\ell
✓:\checkmark ⁄:/ ε:\varepsilon φ:\varphi λ:\lambda Λ:\Lambda Γ:\Gamma Δ:\Delta Θ:\Theta Ξ:\Xi
Π:\Pi Σ:\Sigma Φ:\Phi Ψ:\Psi Ω:\Omega α:\alpha β:\beta γ:\gamma δ:\delta ζ:\zeta η:\eta θ:\theta
ι:\iota κ:\kappa μ:\mu ν:\nu ξ:\xi π:\pi ρ:\rho σ:\sigma τ:\tau υ:\upsilon χ:\chi ψ:\psi ω:\omega
"""
SYMBOLS = dict(pair.split(":") for pair in COMMANDS.split())
ACCENTS = {  # a combining mark: over text, and over a symbol
    "\u0300": ("`", "grave"),
    "\u0301": ("'", "acute"),
    "\u0302": ("^", "hat"),
    "\u0303": ("~", "tilde"),
    "\u0304": ("=", "bar"),
    "\u0307": (".", "dot"),
    "\u0308": ('"', "ddot"),
    "\u030c": ("v", "check"),
}


def text(plain: str) -> str:
    """LaTeX that prints this text, and does nothing else."""
    clusters = re.findall("(.)([\u0300-\u036f]*)", " ".join(re.split(r"\s+", plain)))
    return "".join(_accented(_character(base), marks) for base, marks in clusters)


def formula(latex: str) -> str:
    """A formula may name a user's parameter, such as ω."""
    return re.sub(r"[^\x00-\x7f]+", lambda found: rf"\text{{{text(found[0])}}}", latex)


def _character(c: str) -> str:
    if c in ESCAPED or c.isascii():
        return ESCAPED.get(c, c)
    if c in SYMBOLS:
        return rf"\ensuremath{{{SYMBOLS[c]}}}"
    kind, plain = unicodedata.decomposition(c).partition(" ")[0], unicodedata.normalize("NFKD", c)
    if kind in ("<sub>", "<super>"):
        return rf"\text{kind[1:-1]}script{{{text(plain)}}}"
    if "DOUBLE-STRUCK CAPITAL" in unicodedata.name(c, "") and plain.isascii():
        return rf"\ensuremath{{\mathbb{{{plain}}}}}"
    return text(plain) if plain != c else f"{{[U+{ord(c):04X}]}}"


def _accented(base: str, marks: str) -> str:
    for over_text, over_symbol in (ACCENTS[mark] for mark in marks if mark in ACCENTS):
        letter = len(base) == 1 and base.isalpha()
        base = (
            rf"\{over_text}{{{base}}}"
            if letter
            else rf"\ensuremath{{\{over_symbol}{{\text{{{base}}}}}}}"
        )
    return base
