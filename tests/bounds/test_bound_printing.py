import pytest
from latex2mathml.converter import convert
from sympy import ceiling, log, sqrt

from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Norm, Total, ell
from vrcheck.bounds.printing import latex, text
from vrcheck.bounds.symbols import K, L, N, b, c1, c2, gamma, h, lam, m, q_star, theta


@pytest.mark.parametrize(
    ("formula", "plain", "typeset"),
    [
        (1 / h**3, "1/(1−γ)³", r"\frac{1}{{(1-\gamma)}^{3}}"),
        (b / sqrt(h), "b/√(1−γ)", r"\frac{b}{\sqrt{1-\gamma}}"),
        (c1 * L / h, "c₁·L/(1−γ)", r"\frac{c_1 L}{1-\gamma}"),
        (sqrt(2 * L / N), "√(2L/N)", r"\sqrt{\frac{2L}{N}}"),
        (b / 2 ** (m - 1), "b/2^(m−1)", r"\frac{b}{{2}^{m - 1}}"),
        (ceiling(18 * 4**m), "⌈18·4^m⌉", r"\left\lceil 18 \cdot {4}^{m}\right\rceil"),
        (1 - gamma * c2, "1 − c₂·γ", r"1 - c_2 \gamma"),
        (-b / (gamma + 1), "−b/(γ + 1)", r"-\frac{b}{\gamma + 1}"),
        (Norm(theta(K + 1) - q_star), "‖θ_{K+1} − θ*‖", r"\|\theta_{K+1} - \theta^*\|"),
        (
            Total(lam(ell), K) * log(b),
            "ln(b)·Σ_{ℓ≤K} λ_ℓ",
            r"\ln\left(b\right) \sum_{\ell \le K} \lambda_{\ell}",
        ),
    ],
)
def test_formulas_are_written_as_a_person_would(formula, plain, typeset):
    assert (text(formula), latex(formula)) == (plain, typeset)


def test_every_stated_bound_typesets():
    for bound in (each for each in vars(vrql).values() if isinstance(each, Bound)):
        assert "\\" not in convert(bound.latex), bound.id
        assert "γ − 1" not in bound.text
