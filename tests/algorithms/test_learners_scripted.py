"""Each learner against values worked out afresh from the whole history of a scripted stream.

The oracles keep lists of samples where the learners keep running sums, and share no code with them.
"""

from collections import defaultdict, deque
from itertools import accumulate, product
from math import ceil, log, prod, sqrt
from statistics import fmean, pvariance, variance
from types import SimpleNamespace

import numpy as np
import pytest

from vrcheck.algorithms.episodic import Setting
from vrcheck.algorithms.learners import LEARNERS
from vrcheck.algorithms.model_based import OwnBonus, constant_regret

S, A, H, IOTA = 2, 2, 3, 0.7


def stream(episodes, reward=1.0):
    """Episodes of (h, s, a, r, s′), whatever the learner would have played."""
    rng = np.random.default_rng(7)
    for _ in range(episodes):
        s, a = rng.integers(S, size=H + 1).tolist(), rng.integers(A, size=H).tolist()
        r = (rng.random(H) * reward).tolist()
        yield [(h, s[h], a[h], r[h] * (1 + s[h]) / S, s[h + 1]) for h in range(H)]


def taught(name, episodes, c, iota=IOTA, **constants):
    learner = LEARNERS[name].start(Setting(S, A, H, len(episodes), iota=iota, scale=c), **constants)
    for episode in episodes:
        for step in episode:
            learner.observe(*step)
        learner.plan()
    return learner


def pooled(episodes):
    seen = defaultdict(list)
    for episode in episodes:
        for _, s, a, r, s_next in episode:
            seen[s, a].append((r, s_next))
    return seen


def mvp_v_bonus(rewards, values, u):
    return 4 * sqrt(pvariance(values) * u) + 2 * sqrt(pvariance(rewards) * u) + 21 * u


def mvp_bonus(rewards, values, u):
    return 460 / 9 * sqrt(pvariance(values) * u) + 2 * sqrt(2 * fmean(rewards) * u) + 544 / 9 * u


@pytest.mark.parametrize(("name", "bonus"), [("mvp-v", mvp_v_bonus), ("mvp", mvp_bonus)])
@pytest.mark.parametrize("episodes", [1, 9, 70])
def test_mvp_plans_on_the_samples_up_to_the_last_power_of_two(name, bonus, episodes):
    script, c = list(stream(episodes, 1 / H)), 0.02
    q, v = np.ones((H, S, A)), np.zeros(S)
    for h in reversed(range(H)):
        for (s, a), samples in pooled(script).items():
            n = 2 ** (len(samples).bit_length() - 1)
            rewards, values = [r for r, _ in samples[:n]], [v[t] for _, t in samples[:n]]
            b = c * bonus(rewards, values, IOTA / n)
            q[h, s, a] = min(1, fmean(rewards) + fmean(values) + b)
        v = q[h].max(axis=1)
    assert q.min() < 1
    np.testing.assert_allclose(taught(name, script, c).q, q, atol=1e-9)


def test_mvp_plans_after_one_visit_and_only_after_a_doubling():
    learner = LEARNERS["mvp-v"].start(Setting(2, 3, 1, 9, iota=0.001))
    planned = []
    for _ in range(9):
        learner.observe(0, 1, 0, 0.5, 0)
        planned.append(learner.plan())
        assert np.argwhere(learner.q < 1).tolist() == [[0, 1, 0]]
    assert np.flatnonzero(planned).tolist() == [0, 1, 3, 7]


def test_an_own_bonus_sees_the_moments_of_reward_and_value_together():
    learner = OwnBonus.start(
        Setting(S, A, H, 9, iota=IOTA), lambda n, mean, *_: mean if mean > 0.5 else np.nan
    )
    assert (learner.q == 1).all()
    x = SimpleNamespace(n=8, r=0.25, VarR=0.125)
    assert [learner.bonus(x, mean, 0.5) for mean in (0.5, 0.9)] == [0.75, 1]
    for first in 0.375, 0:  # the first failure is kept
        learner.constant[1][:] = 0
        learner.bonus(x, first - x.r, 0.5), learner.bonus(x, 0.125, 0.75)
        assert learner.constant[1].tolist() == [8, first, 0.625, IOTA]


def test_the_default_constants_are_the_stated_ones():
    setting = Setting(S=5, A=3, H=2, episodes=1000, delta=0.1, scale=0.5)
    made = {name: learner.start(setting) for name, learner in LEARNERS.items()}
    iota = log(300_000)
    assert made["mvp-v"].iota == pytest.approx(iota)
    assert constant_regret(setting) == pytest.approx(15 * 11 * (1 + 10.5 * iota))
    assert made["euler"].iota == pytest.approx(log(28 * 300_000))
    assert made["ucb-b"].constants == (1, 1)
    assert made["ucb-advantage"].states.due[0, 0] == pytest.approx(15 * 64 * log(20))
    assert made["ucb-advantage-v"].states.due[0, 0] == pytest.approx(240_000 * 15 * 8 * iota)


@pytest.mark.parametrize(("ratio", "updates"), [(1 / 100, 0), (1, 0), (16**5, 5), (16**5 + 1, 6)])
def test_references_are_updated_a_quarter_as_often_as_the_episodes_double(ratio, updates):
    setting = Setting(S=5, A=3, H=2, episodes=int(ratio * 2**5 * 5**3 * 3))
    assert LEARNERS["ucb-advantage-v"].start(setting).constants[1] == updates


@pytest.mark.parametrize("lower_bonus", [True, False])
@pytest.mark.parametrize("episodes", [1, 4, 60])
def test_euler_keeps_upper_and_lower_values(episodes, lower_bonus):
    script, c = list(stream(episodes)), 0.03
    seen = pooled(script)

    def bonus(samples, X):
        n, rewards = len(samples), [r for r, _ in samples]
        b = sqrt(2 * (variance(rewards) if n > 1 else 0) * IOTA / n) + 14 * IOTA / (3 * n)
        b += sqrt(2 * pvariance([X[t] for _, t in samples]) * IOTA / n)
        b += H * (10 * IOTA / 3 + sqrt(2 * IOTA)) / n
        return c * (b + sqrt(2 * IOTA * fmean((U[t] - L[t]) ** 2 for _, t in samples) / n))

    q, U, L = np.empty((H, S, A)), np.zeros(S), np.zeros(S)
    for h in reversed(range(H)):
        q[h], low = H - h, np.zeros((S, A))
        for (s, a), samples in seen.items():
            q[h, s, a] = min(H - h, fmean(r + U[t] for r, t in samples) + bonus(samples, U))
            b = bonus(samples, L if lower_bonus else U)
            low[s, a] = max(0, fmean(r + L[t] for r, t in samples) - b)
        U, L = q[h].max(axis=1), low[range(S), q[h].argmax(axis=1)]
    learner = taught("euler", script, c, **{} if lower_bonus else {"lower_bonus": 0})
    np.testing.assert_allclose(learner.q, q, atol=1e-8)
    np.testing.assert_allclose(learner.lower[0], L, atol=1e-8)


def advantage_v_bonus(n, m, rewards, reference, advantage, iota):
    roots = 4 * sqrt(reference / n) + 4 * sqrt(advantage / m) + 2 * sqrt(rewards / n)
    return roots * sqrt(iota) + 90 * H * iota / m


def advantage_bonus(n, m, rewards, reference, advantage, iota):
    roots = 2 * sqrt(reference / n) + 2 * sqrt(advantage / m) + sqrt(1 / n)
    return roots * sqrt(iota) + 5 * H * sum(iota / k + (iota / k) ** 0.75 for k in (n, m))


@pytest.mark.parametrize(
    ("name", "bonus"), [("ucb-advantage-v", advantage_v_bonus), ("ucb-advantage", advantage_bonus)]
)
def test_the_advantage_learners_estimate_from_all_three_variances(name, bonus):
    learner = LEARNERS[name].start(Setting(S, A, H, 9, iota=0.001))
    rewards, f, v = np.array([[0, 1, 0.5], [2, 1, 0.25], [2, 0.5, 0]])
    for r, learner.states.ref[1, 0], learner.states.v[1, 0] in zip(rewards, f, v, strict=True):
        x = learner.entries[0, 0, 0]
        x.stage = np.inf
        learner.observe(0, 0, 0, r, 0)
    x.upsilon = np.inf  # so that the split estimate wins
    b = bonus(3, 3, rewards.var(), f.var(), (v - f).var(), 0.001)
    assert learner.estimate(x) == pytest.approx(rewards.mean() + v.mean() + b)


@pytest.mark.parametrize("name", ["ucb-advantage-v", "ucb-advantage"])
def test_the_advantage_learners_update_in_stages_and_references_when_due(name):
    script, c, iota = list(stream(400)), 1.0, 0.001  # a small ι lets the split estimate win
    if name == "ucb-advantage-v":
        constants, bonus = {"threshold": 21, "updates": 2}, advantage_v_bonus
        due = {ceil(21 * 4**i * S * A * H**3 * iota) for i in (1, 2)}
    else:
        constants, bonus = {"threshold": 7}, advantage_bonus
        due = {ceil(7 * S * A * H**6 * iota)}
    lengths = list(accumulate(range(30), lambda e, _: e * (H + 1) // H, initial=H))
    stage_at = dict(zip(accumulate(lengths), lengths, strict=True))
    q = np.array([np.full((S, A), H - h, float) for h in range(H + 1)])
    reference, seen, winners = np.array([[H] * S] * H + [[0] * S], float), defaultdict(list), set()
    for h, s, a, r, t in (step for episode in script for step in episode):
        seen[h, s, a].append((r, q[h + 1, t].max(), reference[h + 1, t]))
        if m := stage_at.get(n := len(seen[h, s, a])):
            rewards, v, f = np.array(seen[h, s, a]).T
            gain = (v - f)[-m:]
            b = bonus(n, m, rewards.var(), f.var(), gain.var(), iota)
            plain = rewards.mean() + v[-m:].mean() + c * 2 * H * sqrt(iota / m)
            choices = q[h, s, a], plain, rewards.mean() + f.mean() + gain.mean() + c * b
            q[h, s, a] = min(choices)
            winners.add(int(np.argmin(choices)))
        if sum(len(seen[h, s, u]) for u in range(A)) in due:
            reference[h, s] = q[h, s].max()
    learner = taught(name, script, c, iota, **constants)
    assert winners == {0, 1, 2}
    np.testing.assert_allclose(learner.q, q[:H], atol=1e-8)
    np.testing.assert_allclose(learner.states.ref, reference, atol=1e-8)


def weighted(samples):
    """Σ a_i x_i with a_i = α_i Π_{j > i}(1 − α_j), the closed form of the running average."""
    alpha = [(H + 1) / (H + i) for i in range(1, len(samples) + 1)]
    return sum(x * alpha[i] * prod(1 - a for a in alpha[i + 1 :]) for i, x in enumerate(samples))


@pytest.mark.parametrize("name", ["ucb-h", "ucb-b"])
def test_q_learning_is_a_weighted_mean_of_its_targets(name):
    script, c = list(stream(120)), 0.1
    constants = {"c1": 0.3, "c2": 1.1} if name == "ucb-b" else {}
    q, seen = (
        np.array([np.full((S, A), H * (h < H), float) for h in range(H + 1)]),
        defaultdict(list),
    )
    for h, s, a, r, s_next in (step for episode in script for step in episode):
        seen[h, s, a].append((r, min(H, q[h + 1, s_next].max())))
        t, values = len(seen[h, s, a]), [v for _, v in seen[h, s, a]]
        if name == "ucb-h":
            bonus = weighted([sqrt(H**3 * IOTA / i) for i in range(1, t + 1)])
        else:  # the b_i are defined so that their weighted mean is β_t/2
            bernstein = sqrt(H * (pvariance(values) + H) * IOTA / t) + sqrt(H**7 * S * A) * IOTA / t
            bonus = min(0.3 * bernstein, 1.1 * sqrt(H**3 * IOTA / t)) / 2
        q[h, s, a] = weighted([r + v for r, v in seen[h, s, a]]) + c * bonus
    np.testing.assert_allclose(taught(name, script, c, **constants).q, q[:H], atol=1e-9)


def test_early_settling_takes_the_least_of_its_estimates_and_freezes_its_references():
    script, c = list(stream(160)), 0.15
    q = np.array([np.full((S, A), H * (h < H), float) for h in range(H + 1)])
    reference, low_q, low_v = q[..., 0].copy(), np.zeros((H, S, A)), np.zeros((H + 1, S))
    seen, settled, winners = defaultdict(list), set(), set()
    for h, s, a, r, s_next in (step for episode in script for step in episode):
        ahead = q[h + 1, s_next].max(), reference[h + 1, s_next], low_v[h + 1, s_next]
        seen[h, s, a].append((r, *ahead))
        (rewards, v, f, low), t = np.array(seen[h, s, a]).T, len(seen[h, s, a])
        i = np.arange(1, t + 1)
        b = c * np.sqrt(H**3 * IOTA / i)
        spread = sqrt(H * weighted((v - f - weighted(v - f)) ** 2))
        B = c * sqrt(IOTA / t) * (f.std() + spread)  # what the increments in b^R add up to
        split = weighted(rewards + v - f + f.cumsum() / i + c * H**2 * IOTA / i**0.75) + B
        choices = q[h, s, a], weighted(rewards + v + b), split
        q[h, s, a], low_q[h, s, a] = min(choices), weighted(rewards + low - b)
        winners.add(int(np.argmin(choices)))
        low_v[h, s] = max(low_v[h, s], low_q[h, s].max())
        if (h, s) not in settled:
            reference[h, s] = q[h, s].max()
        if q[h, s].max() - low_v[h, s] <= 1:
            settled.add((h, s))
    learner = taught("q-early-settled", script, c)
    assert winners == {0, 1, 2} and settled
    np.testing.assert_allclose(learner.q, q[:H], atol=1e-7)
    np.testing.assert_allclose(learner.states.ref, reference, atol=1e-7)
    np.testing.assert_allclose(learner.states.lower, low_v, atol=1e-7)


@pytest.mark.parametrize("seed", range(10))
def test_the_explorer_follows_a_breadth_first_search_and_then_the_best_known_plan(seed):
    rng, states = np.random.default_rng(seed), 6
    to, pay = rng.integers(states, size=(states, A)), rng.random((states, A))
    learner, known = LEARNERS["explorer"].start(Setting(states, A, H, 20)), set()

    def route():
        queue = deque([(0, ())])
        while queue:
            s, plan = queue.popleft()
            if untried := [a for a in range(A) if (s, a) not in known]:
                return (*plan, untried[0])
            queue += [(to[s, a], (*plan, a)) for a in range(A) if len(plan) < H - 1]
        return max(product(range(A), repeat=H), key=total)

    def total(plan):
        path = accumulate(plan, lambda s, a: to[s, a], initial=0)
        return round(sum(pay[s, a] for s, a in zip(path, plan, strict=False)), 9)

    for _ in range(states * A + 1):
        expected, played, s = route(), [], 0
        for h in range(H):
            played.append(a := learner.act(h, s))
            learner.observe(h, s, a, pay[s, a], to[s, a])
            known.add((s, a))
            s = to[s, a]
        learner.plan()
        assert tuple(played[: len(expected)]) == expected or total(played) == total(expected)
    assert all(learner.q[-1, s, a] == pay[s, a] for s, a in known)
    assert total(played) == max(map(total, product(range(A), repeat=H)))
