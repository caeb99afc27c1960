import numpy as np
import pytest
from hypothesis import HealthCheck, find, given, settings

from vrcheck import strategies
from vrcheck.errors import InvalidInput
from vrcheck.mdp.episodic_values import largest_total
from vrcheck.strategies import episodic_mdps, episodic_policies, episodic_shapes, episodic_tables

QUICK = settings(
    max_examples=30,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
WIDE = episodic_shapes(horizon=4, states=(2, 5), actions=3)


@QUICK
@given(episodic_mdps(WIDE), episodic_policies(WIDE), episodic_tables(WIDE, bound=2))
def test_one_case_has_one_shape(mdp, policy, table):
    assert (mdp.horizon, mdp.A, mdp.is_exact) == (4, 3, False)
    assert table.shape == mdp.r.shape == (*policy.shape, 3)
    assert set(policy.flat) <= {0, 1, 2}
    assert abs(table).max() <= 2


@QUICK
@given(episodic_mdps(homogeneous=True, deterministic=True, every_start=True))
def test_an_episodic_mdp_has_what_was_asked_for(mdp):
    assert mdp.homogeneous
    assert mdp.deterministic
    assert mdp.start == tuple(range(mdp.S))


@QUICK
@given(episodic_mdps(totally_bounded=True, every_start=True, homogeneous=True, exact=True))
def test_total_rewards_reach_their_bound(mdp):
    assert mdp.rewards.smallest.min() >= 0
    assert largest_total(mdp)[0].max() == int(mdp.r.any())


@pytest.mark.parametrize("quality", ["homogeneous", "deterministic", "totally_bounded"])
def test_nothing_is_assumed_unless_asked_for(quality):
    search = settings(QUICK, max_examples=200, phases=["generate"])
    assert find(episodic_mdps(), lambda mdp: not getattr(mdp, quality), settings=search)


@QUICK
@given(strategies.mdps(exact=True).flatmap(lambda m: strategies.draws(m).map(lambda x: (m, x))))
def test_a_draw_is_possible(case):
    mdp, next_state = case
    assert (mdp.P.sum(axis=2) == 1).all()
    assert (np.take_along_axis(mdp.P, next_state[..., None], axis=2) > 0).all()


def test_a_size_below_one_is_refused_by_name():
    with pytest.raises(InvalidInput, match=r"horizon=\(0, 2\)"):
        episodic_shapes(horizon=(0, 2))
