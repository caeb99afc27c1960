"""The regret bounds in the tables of R. Zhou's slides on arXiv 2301.13446.

Each holds with high probability up to constants and logarithms, which the theorems do not give. So
a value computed here is an order of magnitude, never a guarantee.
"""

from dataclasses import asdict, dataclass
from typing import Any

from sympy import Min, Rational, sqrt

from vrcheck.bounds import printing, rounding
from vrcheck.bounds.notation import Expr, Quantity, it
from vrcheck.bounds.symbols import count
from vrcheck.errors import InvalidInput
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_hypotheses import unmet
from vrcheck.mdp.episodic_values import optimal_values
from vrcheck.mdp.variances import variances

SLIDES = "R. Zhou's slides on arXiv 2301.13446"

# Factors print in the order of their names, and these give ΓHℚ*SAK.
H, S, A, K = count("H"), count("S"), count("actions", text="A"), count("episodes", text="K")
support = count("Gamma", text="Γ", latex=r"\Gamma")
step = Quantity("Q_star", "ℚ*", r"\mathbb{Q}^*", such_that=[it >= 0])
played = Quantity("Var_played", "Var^Σ_K", r"\mathrm{Var}^{\Sigma}_K", such_that=[it >= 0])
policy = Quantity("Var_star", "Var*", r"\mathrm{Var}^*", such_that=[it >= 0])
VARIANCES = (step, played, policy)


@dataclass(frozen=True)
class RegretBound:
    """Regret(K) = Õ(main + lower)."""

    name: str
    learner: str
    main: Expr
    lower: Expr
    source: str
    needs: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return f"Õ({printing.text(self.main)} + {printing.text(self.lower)})"

    @property
    def latex(self) -> str:
        terms = f"{printing.latex(self.main)} + {printing.latex(self.lower)}"
        return rf"\mathrm{{Regret}}(K) = \tilde{{O}}\left({terms}\right)"


def fourth_root(x: Expr) -> Expr:
    return x ** Rational(1, 4)


_BOTH, _SURE = ("homogeneous", "totally_bounded"), ("sure_rewards",)
_EULER, _THIS = "Zanette and Brunskill, ICML 2019", "Zhou, Zhang and Du, arXiv 2301.13446"
_least, _root, _burn_in = Min(played, policy * K), sqrt(S * A * K), H ** Rational(5, 2) * S**2 * A

MODEL_BASED = (
    RegretBound("euler-variance", "euler", sqrt(H * step * S * A * K), _burn_in, _EULER, _BOTH),
    RegretBound("euler", "euler", _root, _burn_in, _EULER, _BOTH),
    RegretBound("mvp", "mvp", _root, S**2 * A, "Zhang, Ji and Du, COLT 2021", _BOTH),
    RegretBound("mvp-v", "mvp-v", sqrt(_least * S * A), support * S * A, _THIS, _BOTH),
)

MODEL_FREE = (
    RegretBound(
        "ucb-b",
        "ucb-b",
        sqrt(H**4 * S * A * K),
        sqrt(H**9 * S**3 * A**3),
        "Jin, Allen-Zhu, Bubeck and Jordan, NeurIPS 2018",
        _SURE,
    ),
    RegretBound(
        "ucb-advantage",
        "ucb-advantage",
        sqrt(H**3 * S * A * K),
        fourth_root(H**33 * S**8 * A**6 * K),
        "Zhang, Zhou and Ji, NeurIPS 2020",
    ),
    RegretBound(
        "q-early-settled",
        "q-early-settled",
        sqrt(H**3 * S * A * K),
        H**6 * S * A,
        "Li, Shi, Chen, Gu and Chi, NeurIPS 2021",
        _SURE,
    ),
    RegretBound(
        "ucb-advantage-v",
        "ucb-advantage-v",
        sqrt(_least * H * S * A),
        fourth_root(H**15 * S**5 * A**3 * K),
        _THIS,
    ),
)

BOUNDS = MODEL_BASED + MODEL_FREE


def leading_terms(mdp: EpisodicMDP, episodes: int, learner: str | None = None) -> dict[str, Any]:
    """The MDP's variances, and the two terms of each bound or of one learner's, as plain data.

    Var^Σ_K is taken at its largest, and so is a Var* that is only bracketed. `unmet` names a
    hypothesis that the MDP breaks.
    """
    chosen = [bound for bound in BOUNDS if learner in (None, bound.learner)]
    if not chosen:
        choices = ", ".join(dict.fromkeys(bound.learner for bound in BOUNDS))
        raise InvalidInput(f"No regret bound is stated for {learner!r}; the choices are {choices}.")
    if not (isinstance(episodes, int) and episodes >= 1):
        raise InvalidInput(f"episodes must be a whole number ≥ 1, not {episodes!r}.")
    found = variances(mdp)
    sizes = {S: mdp.S, A: mdp.A, H: mdp.horizon, K: episodes, support: mdp.support}
    spread = {step: found.step, played: episodes * found.trajectory, policy: found.policy_bounds[1]}
    values = {quantity.name: x for quantity, x in (sizes | spread).items()}

    def row(bound: RegretBound) -> dict[str, Any]:
        main, lower = (rounding.upper(term, values) for term in (bound.main, bound.lower))
        return {
            "name": bound.name,
            "formula": bound.text,
            "main": main,
            "lower_order": lower,
            "leading_term": printing.text(bound.main if main >= lower else bound.lower),
            "unmet": unmet(bound.needs, mdp),
        }

    return {
        "states": mdp.S,
        "actions": mdp.A,
        "horizon": mdp.horizon,
        "episodes": episodes,
        "support": mdp.support,
        "homogeneous": mdp.homogeneous,
        "totally_bounded": mdp.totally_bounded,
        "value": float(optimal_values(mdp)[0, list(mdp.start)].max()),
        "variances": {name: _plain(x) for name, x in asdict(found).items()},
        "bounds": [row(bound) for bound in chosen],
        "notes": [*mdp.notes, "The bounds hide constants and logarithms: they guarantee nothing."],
    }


def _plain(x: Any) -> Any:
    return [*map(float, x)] if isinstance(x, tuple) else None if x is None else float(x)
