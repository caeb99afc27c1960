"""The nine episodic learners by name."""

from typing import Any

from vrcheck.algorithms.advantage import UCBAdvantage, UCBAdvantageV
from vrcheck.algorithms.explorer import Explorer
from vrcheck.algorithms.model_based import MVP, MVPV, Euler
from vrcheck.algorithms.q_learners import UCBB, UCBH, EarlySettled

LEARNERS: dict[str, Any] = {
    "mvp-v": MVPV,
    "mvp": MVP,
    "euler": Euler,
    "ucb-advantage-v": UCBAdvantageV,
    "ucb-advantage": UCBAdvantage,
    "ucb-h": UCBH,
    "ucb-b": UCBB,
    "q-early-settled": EarlySettled,
    "explorer": Explorer,
}
