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
SYMBOLS = dict(
    pair.split(":")
    for pair in [r"‖:\|", r"≤:\le", r"≥:\ge", r"≠:\ne", r"≈:\approx", r"∼:\sim", r"≡:\equiv", r"∝:\propto", r"⪯:\preceq", r"⪰:\succeq", r"≪:\ll", r"≫:\gg", r"−:-", r"±:\pm", r"·:\cdot", r"×:\times", r"÷:\div", r"∘:\circ", r"°:{}^\circ", r"†:{}^\dagger", r"√:\surd", r"∞:\infty", r"∂:\partial", r"′:{}'", r"″:{}''", r"…:\ldots", r"⋯:\cdots", r"∈:\in", r"∉:\notin", r"⊂:\subset", r"⊆:\subseteq", r"∪:\cup", r"∩:\cap", r"∅:\emptyset", r"→:\to", r"←:\leftarrow", r"↦:\mapsto", r"⇒:\Rightarrow", r"⇔:\Leftrightarrow", r"∀:\forall", r"∃:\exists", r"∧:\land", r"∨:\lor", r"¬:\lnot", r"⌈:\lceil", r"⌉:\rceil", r"⌊:\lfloor", r"⌋:\rfloor", r"⟨:\langle", r"⟩:\rangle", r"∑:\sum", r"∏:\prod", r"∫:\int", r"ℓ:\ell", r"✓:\checkmark", r"⁄:/", r"ε:\varepsilon", r"φ:\varphi", r"λ:\lambda", r"Λ:\Lambda", r"Γ:\Gamma", r"Δ:\Delta", r"Θ:\Theta", r"Ξ:\Xi", r"Π:\Pi", r"Σ:\Sigma", r"Φ:\Phi", r"Ψ:\Psi", r"Ω:\Omega", r"α:\alpha", r"β:\beta", r"γ:\gamma", r"δ:\delta", r"ζ:\zeta", r"η:\eta", r"θ:\theta", r"ι:\iota", r"κ:\kappa", r"μ:\mu", r"ν:\nu", r"ξ:\xi", r"π:\pi", r"ρ:\rho", r"σ:\sigma", r"τ:\tau", r"υ:\upsilon", r"χ:\chi", r"ψ:\psi", r"ω:\omega"]
)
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
