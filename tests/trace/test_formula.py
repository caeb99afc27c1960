import numpy as np
import pytest

import vrcheck as vr
from vrcheck.inputs.traced import trace_subject
from vrcheck.trace.formula import latex, text


def output(function, **options):
    return trace_subject(vr.update(function, **options)).outputs[0]


@pytest.mark.parametrize(
    ("function", "written"),
    [
        (vr.bellman, "r(s,a) + γ·Σ_s′ P(s,a,s′)·max_a′ q(s′,a′)"),
        (lambda q, mdp: mdp.gamma * mdp.P @ q.mean(axis=1), "γ·Σ_s′ P(s,a,s′)·mean_a′ q(s′,a′)"),
        (lambda q, next_state: q.min(axis=1)[next_state], "min_a′ q(next_state(s,a),a′)"),
        (lambda q, lam: q - (lam - q), "q(s,a) − (λ − q(s,a))"),
        (lambda q, lam, k: q / (lam * k), "q(s,a)/(λ·k)"),
        (lambda q, lam: (-q) ** 2 / lam, "(−q(s,a))^2/λ"),
        (lambda q: q.max(axis=0) * q, "(max_s′ q(s′,a))·q(s,a)"),
        (lambda q: (q + 0.1).sum(axis=1)[:, None] + q, "Σ_a′ (q(s,a′) + 0.1) + q(s,a)"),
        (lambda q: q - q[:, 0][:, None], "q(s,a) − q(s,0)"),
        (lambda q: np.where(q < 1e-9, 0, q), "(0 if q(s,a) < 1e-9, else q(s,a))"),
        (lambda q: (q <= 0) * np.maximum(abs(q), 2), "[q(s,a) ≤ 0]·max(|q(s,a)|, 2)"),
    ],
)
def test_text_reads_as_the_code_means(function, written):
    assert text(output(function)) == written


def test_latex_names_greek_letters_and_escapes_others():
    node = output(lambda q, lam, T_anchor: q / lam + T_anchor)
    assert latex(node) == r"\frac{q(s,a)}{{\lambda}} + \mathrm{T\_anchor}(s,a)"


def test_a_deep_graph_with_shared_parts_stays_short():
    def squares(q):
        for _ in range(500):
            q = q * q + 1
        return q

    written = text(output(squares))
    assert len(written) < 1000
    assert written.endswith("…")


def test_indices_keep_clear_of_a_transitions_own_state_and_action():
    @vr.transition
    def copy(q, s, a, r):
        q = q.copy()
        q[s, a] = r
        return q

    assert "if x = s and u = a, else q(x,u))" in text(trace_subject(copy).outputs[0])
