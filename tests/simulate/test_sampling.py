import numpy as np
import pytest
from scipy.stats import binom, ks_2samp

import vrcheck as vr
from tests.benchmarks.vrql_baselines import numpy_plain
from tests.simulate.updates import ragged, vrql
from vrcheck.mdp.instances import five_state, random_mdp
from vrcheck.simulate import sampling, streams


def is_plausible(counts, n, p):
    """No count is in a binomial tail of probability 1e-9."""
    return min(binom.cdf(counts, n, p).min(), binom.sf(counts - 1, n, p).min()) > 1e-9


def test_matrix_samples_follow_the_kernel():
    mdp, n = ragged(20, 2), 20_000
    counts = (sampling.matrix_samples(mdp, n, rng=0)[..., None] == np.arange(20)).sum(axis=0)
    assert is_plausible(counts, n, mdp.P)
    assert not is_plausible(counts, n, 0.9 * mdp.P + 0.1 * mdp.P[::-1])


def test_the_extreme_words_pick_possible_successors():
    mdp = ragged(20, 2)
    words = np.array([[0], [2**64 - 1]], np.uint64).repeat(mdp.r.size, axis=1)
    first, last = sampling.Sampler(mdp).pick(words)
    assert (first == (mdp.P > 0).argmax(axis=2)).all()
    assert (last == 19 - (mdp.P[..., ::-1] > 0).argmax(axis=2)).all()


def test_a_rare_successor_keeps_its_share_of_the_words():
    mdp = vr.MDP([[[1 - 1e-12, 1e-12]]] * 2, np.zeros((2, 1)), 0.5)
    words = np.array([2**64 - int(share * 2**64) for share in (1.01e-12, 0.99e-12)], np.uint64)
    assert sampling.Sampler(mdp).pick(words).ravel().tolist() == [0, 1]


@pytest.mark.parametrize("n", [1, 1000, 10**13])
@pytest.mark.parametrize("mdp", [ragged(20, 2), random_mdp(300, 2, 0.5, successors=3, rng=0)])
def test_frequencies_are_multinomial(mdp, n):
    P = sampling.generative(mdp, 0)(n).P
    assert np.allclose(P.sum(axis=2), 1)
    assert is_plausible(np.round(P * n), n, mdp.P)


def test_exact_frequencies_sum_to_one_exactly():
    P = sampling.generative(five_state(0.75).exact(), 0)(7).P
    assert (P.sum(axis=2) == 1).all()
    assert {x.denominator for x in P.flat} == {1, 7}


def test_more_samples_than_numpy_draws_rightly_are_refused():
    with pytest.raises(vr.InvalidInput, match="multinomial is inexact"):
        sampling.generative(five_state(0.5))(10**13 + 1)


def test_a_run_is_recentred_by_the_frequencies_of_its_seed():
    mdp = ragged(6, 2)
    q = np.arange(12.0).reshape(6, 2)
    run = vr.simulate(
        lambda T_anchor: T_anchor, mdp, steps=1, recenter=9, q0=q, replications=200, rng=3
    )
    models = sampling.frequencies_of(mdp, 9, 200, rng=3)
    assert np.allclose(run.q, [vr.bellman(q, model) for model in models], rtol=1e-14)
    assert len(np.unique(run.q, axis=0)) == 200


def test_every_replication_and_draw_has_a_stream_of_its_own():
    states = [streams.states(seed, draw, range(100)) for seed in (0, 1) for draw in (0, 1)]
    assert len(np.unique(states)) == 4 * 100 * 4
    assert (streams.states(0, 0, range(37, 40)) == states[0][37:40]).all()


def test_vrql_agrees_in_distribution_with_its_pseudocode():
    """That takes N literal draws to recentre, and shares no code with the simulator."""
    mdp = ragged(4, 2)
    literal = numpy_plain(mdp.P, mdp.r, mdp.gamma, 10, 4, 2, 1500, 0).reshape(1500, -1)

    def p_value(n):
        run = vr.simulate(vrql, mdp, steps=10, recenter=[n, n], replications=20_000)
        return ks_2samp(literal.round(9), run.q.reshape(20_000, -1).round(9)).pvalue.min()

    assert p_value(4) > 1e-4 > 1e-8 > p_value(8)
