"""The reference driver is the oracle."""

import numpy as np
import pytest

import vrcheck as vr
from tests.simulate import updates
from tests.simulate.updates import ragged
from vrcheck.mdp.instances import random_mdp

BLENDED, SCANNED, PAGED = ragged(5, 3), ragged(12, 9), ragged(70, 2)
SPARSE = random_mdp(300, 2, 0.9, successors=4, rng=0)


def both(update, mdp, **options):
    options = {"steps": 8, "recenter": [10, 40], "replications": 3, "workers": 1, **options}
    return (vr.simulate(update, mdp, driver=name, **options) for name in ("vector", "reference"))


def assert_same(vector, reference, tolerance=0):
    assert vector.samples == reference.samples
    np.testing.assert_allclose(vector.epochs, reference.epochs, rtol=0, atol=tolerance)
    for name, table in reference.tables.items():
        np.testing.assert_allclose(vector.tables[name], table, rtol=0, atol=tolerance)


@pytest.mark.parametrize("mdp", [BLENDED, SCANNED], ids=["blended", "scanned"])
@pytest.mark.parametrize("update", updates.EXACT, ids=lambda update: update.__name__)
def test_the_drivers_agree_bit_for_bit(update, mdp):
    assert_same(*both(update, mdp))


@pytest.mark.parametrize("mdp", [ragged(1, 1), ragged(2, 1), PAGED, SPARSE, ragged(40, 1, 30)])
@pytest.mark.parametrize("update", [updates.fresh_anchor_sample, updates.vrql])
def test_the_drivers_agree_on_every_way_of_sampling(update, mdp):
    assert_same(*both(update, mdp, replications=9))


@pytest.mark.parametrize("mdp", [BLENDED, PAGED], ids=["blended", "paged"])
@pytest.mark.parametrize("update", updates.ROUNDED, ids=lambda update: update.__name__)
def test_sums_and_transcendentals_agree_to_rounding(update, mdp):
    assert_same(*both(update, mdp), tolerance=1e-13)


def test_the_drivers_agree_where_half_a_word_cannot_tell_the_successor():
    """With so many states, dozens of these draws fall that near a cut."""
    mdp = random_mdp(2**16 + 1, 1, 0.9, successors=6, rng=0)
    assert_same(*both(updates.q_learning, mdp, steps=3, recenter=None, replications=4))


def test_another_seed_gives_another_run():
    (one, _), (_, other) = both(updates.vrql, BLENDED), both(updates.vrql, BLENDED, rng=1)
    with pytest.raises(AssertionError):
        assert_same(one, other, tolerance=1e-3)


def test_a_replication_depends_on_the_seed_and_its_number_alone():
    def run(**options):
        return vr.simulate(updates.vrql, BLENDED, steps=30, recenter=[5, 20], rng=7, **options).q

    whole = run(replications=150, workers=1)
    assert (run(replications=150, workers=3) == whole).all()
    assert (run(replications=1) == whole[:1]).all()
    assert (run(replications=9, first=40, workers=2) == whole[40:49]).all()
    assert (run(replications=150, checkpoints=9) == whole).all()


def test_an_operator_needs_no_dense_kernel():
    mdp = random_mdp(20_000, 2, 0.5, successors=2, rng=0)
    with pytest.raises(vr.InvalidInput, match="dense"):
        mdp.P  # noqa: B018
    by_operator = vr.update(updates.vrql, operator=updates.through_the_kernel)
    one, other = (
        vr.simulate(f, mdp, steps=3, recenter=[4, 4]) for f in (by_operator, updates.vrql)
    )
    assert_same(one, other, tolerance=1e-14)


def test_an_operator_shares_the_parameters_of_its_update():
    @vr.update(operator=updates.mellowmax.function)
    def step(q, T_hat, T_anchor, lam, omega=0.5):
        return q + lam * ((T_hat(q) + T_anchor) / 2 - q)

    vector, reference = both(step, BLENDED)
    assert_same(vector, reference, tolerance=1e-13)
    assert_same(vector, next(both(step, BLENDED, parameters={"omega": 0.5})), tolerance=1e-13)
    assert abs(vector.q - next(both(step, BLENDED, parameters={"omega": 9})).q).max() > 0.01


FUNCTIONS = {
    "exp": lambda q: np.exp(q),
    "log": lambda q: np.log(q),
    "log1p": lambda q: np.log1p(q),
    "expm1": lambda q: np.expm1(q),
    "tanh": lambda q: np.tanh(q),
    "sqrt": lambda q: np.sqrt(q),
    "cube": lambda q: q**3,
    "root": lambda q: q**0.3,
    "zeroth": lambda q: q**0,
}


def marked(x):
    """NaN and the infinities as numbers, so that the run goes on."""
    return np.where(x == x, np.clip(x, -1.7e308, 1.7e308), 12345)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_elementary_functions_are_numpys_to_a_few_units_in_the_last_place(name):
    rng, function = np.random.default_rng(0), FUNCTIONS[name]
    edges = [0, 1, 1 - 2**-53, 1 + 2**-52, 709.7, 709.9, 744, 746, 5e-324, 1e-310, 1e308]
    sizes = np.concatenate([edges, 10 ** rng.uniform(-300, 300, 2000), rng.uniform(0, 3, 2000)])
    x = np.concatenate([sizes, -sizes, rng.uniform(-750, 750, 2000)]).reshape(-1, 1, 1)
    run = vr.simulate(
        lambda q: marked(function(q)),
        ragged(1, 1),
        steps=1,
        q0=x,
        replications=len(x),
        driver="vector",
    )
    with np.errstate(all="ignore"):
        expected = marked(function(x))
        # A power goes through exp(y·log x), which magnifies the rounding of the logarithm.
        units = 4 + 2 * abs(np.log(abs(expected) + 5e-324)) * (name in ("cube", "root"))
    assert (abs(run.q - expected) <= units * np.spacing(abs(expected))).all()


@pytest.mark.parametrize(
    "reduce",
    [
        lambda x: x.max(axis=1),
        lambda x: x.min(axis=1),
        lambda x: x.argmax(axis=1) * 1.0,
        lambda x: x.argmin(axis=1) * 1.0,
        lambda x: np.maximum(x[:, 0], x[:, -1]),
    ],
)
def test_ties_and_nan_go_as_in_numpy(reduce):
    q0 = np.random.default_rng(0).integers(-1, 3, (30, 5, 3))

    def step(q):
        return marked(reduce(np.sqrt(q)))[:, None] + 0 * q

    assert_same(*both(step, BLENDED, steps=1, recenter=None, q0=q0, replications=30))
