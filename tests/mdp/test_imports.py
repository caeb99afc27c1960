"""A wrongly imported MDP obeys every law, so each importer is held to known values."""

import io
import zipfile
from fractions import Fraction as F

import gymnasium
import mdptoolbox.example
import mdptoolbox.mdp
import numpy as np
import pytest
from quantecon.markov import DiscreteDP
from scipy import sparse

from vrcheck.errors import InvalidInput
from vrcheck.mdp.gym import from_gymnasium
from vrcheck.mdp.layouts import from_mdptoolbox, from_quantecon
from vrcheck.mdp.load import load
from vrcheck.mdp.solve import solve

P = np.array([[[0.75, 0.25]], [[0.25, 0.75]]])
R = np.array([[0.0], [1.0]])
V = [45 / 11, 65 / 11]


def values(mdp):
    return solve(mdp).max(axis=-1)


@pytest.mark.parametrize(
    ("name", "state", "value"),
    [
        ("FrozenLake-v1", 0, 0.5420),  # 0.3853 if a repeated successor overwrites the earlier one
        ("CliffWalking-v1", 36, -12.2479),  # −100 if `terminated` is ignored
        ("Taxi-v4", 1, 9.6221),  # 864.01 likewise
        ("FrozenLake-v1?is_slippery=False&map_name=8x8", 0, 0.99**13),
    ],
)
def test_gymnasium_values(name, state, value):
    v = values(load(f"gym:{name}", gamma=0.99))
    assert v[state] == pytest.approx(value, abs=5e-5)
    assert v[-1] == pytest.approx(0, abs=1e-8)


def test_a_reward_that_depends_on_the_outcome_is_never_averaged_in_silence():
    mdp = load("gym:FrozenLake-v1", gamma=0.99)
    assert mdp.reward_variance[14, 2] == pytest.approx(2 / 9)
    assert "pays its mean" in repr(mdp)
    with pytest.raises(InvalidInput, match="state 14, action 1 depends on the next state"):
        load("gym:FrozenLake-v1", horizon=6)
    episodic = load("gym:FrozenLake-v1", horizon=6, mean_rewards=True)
    assert values(episodic)[0, 0] == pytest.approx(1 / 243)
    assert "pays its mean" in repr(episodic)


def test_episodes_start_where_the_environment_does():
    mdp = load("gym:CliffWalking-v1", horizon=20)
    assert mdp.start == (36,)
    assert values(mdp)[0, 36] == -13


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("gym:Blackjack-v1", {"gamma": 0.9}, "no table"),
        ("gym:Taxi-v3", {"gamma": 0.9}, "Taxi-v4"),
        ("gym:Nowhere-v0", {"gamma": 0.9}, "Nowhere"),
        ("gym:Taxi-v4?fickle_passenger=true", {"gamma": 0.9}, "fickle_passenger"),
        ("gym:FrozenLake-v1", {}, "Give a discount"),
        ("gym:FrozenLake-v1", {"gamma": 0.9, "horizon": 3}, "not both"),
        ("five-state", {"gamma": 0.2}, "1/4 < gamma"),
        ("five-state", {"horizon": 3}, "is discounted"),
        ("fork", {"gamma": 0.9}, "is episodic"),
        ("fork", {"horizon": 77}, "not 77"),
        ("five-states", {"gamma": 0.9}, "five-state, azar"),
        ("absent.csv", {"gamma": 0.9}, "absent.csv: No such file"),
        ("absent.npz", {}, "absent.npz: No such file"),
    ],
)
def test_a_source_that_cannot_be_loaded_says_why(source, options, message):
    with pytest.raises(InvalidInput, match=message):
        load(source, **options)


def test_a_wrapper_that_the_table_omits_is_refused():
    env = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda r: 2 * r)
    with pytest.raises(InvalidInput, match="TransformReward"):
        from_gymnasium(env, 0.9)


def test_built_ins():
    assert solve(load("five-state", gamma=F(3, 4)))[1, 0] == 3
    assert load("example-3", horizon=4).horizon == 4


STACKS = {
    "array": lambda x: x,
    "lists": lambda x: x.tolist(),
    "csr_array": lambda x: [sparse.csr_array(m) for m in x],
    "csr_matrix": lambda x: tuple(sparse.csr_matrix(m) for m in x),
    "objects": lambda x: np.array([sparse.coo_matrix(m) for m in x], dtype=object),
}


@pytest.mark.parametrize("stack", STACKS.values(), ids=STACKS)
@pytest.mark.parametrize("shape", [(3,), (3, 3), (3, 3, 3)])
def test_pymdptoolbox_layouts_with_as_many_actions_as_states(stack, shape):
    rng = np.random.default_rng(0)
    kernel, reward = rng.dirichlet(np.ones(3), (3, 3)), rng.normal(size=shape)
    given = stack(kernel), stack(reward) if reward.ndim == 3 else reward
    if reward.ndim == 1:  # pymdptoolbox itself fails on a vector when S = A
        reward = np.tile(reward[:, None], 3)
    theirs = mdptoolbox.mdp.PolicyIteration(kernel, reward, 0.9)
    theirs.run()
    assert values(from_mdptoolbox(*given, 0.9)) == pytest.approx(theirs.V)
    finite = mdptoolbox.mdp.FiniteHorizon(kernel, reward, 1, 4)
    finite.run()
    episodic = from_mdptoolbox(*given, horizon=4, mean_rewards=True)
    assert values(episodic) == pytest.approx(finite.V.T[:4])


def test_pymdptoolbox_layout_is_never_guessed():
    kernel, reward = mdptoolbox.example.forest()
    with pytest.raises(InvalidInput, match=r"order is \(A, S, S\)"):
        from_mdptoolbox(kernel.transpose(1, 0, 2), reward, 0.9)
    with pytest.raises(InvalidInput, match=r"not \(2, 3\)"):
        from_mdptoolbox(kernel, reward.T, 0.9)


@pytest.mark.parametrize("matrix", [np.array, sparse.csr_array, sparse.csr_matrix])
def test_quantecon_layouts_with_barred_actions(matrix):
    rng = np.random.default_rng(0)
    Q, reward = rng.dirichlet(np.ones(3), (3, 3)), -1 - rng.random((3, 3))
    reward[0, 0] = reward[2, 1] = -np.inf
    Q[0, 0] = 7  # QuantEcon allows anything in a barred row
    v = DiscreteDP(reward, Q, 0.9).solve("pi").v
    s, a = rng.permutation(np.argwhere(reward > -np.inf)).T
    pairs = reward[s, a], matrix(Q[s, a])
    for mdp in (from_quantecon(reward, Q, 0.9), from_quantecon(*pairs, 0.9, s, a)):
        assert values(mdp) == pytest.approx(v)
        assert np.array_equal(mdp.available, reward > -np.inf)
    episodic = from_quantecon(*pairs, s_indices=s, a_indices=a, horizon=1)
    assert np.array_equal(values(episodic)[0], reward.max(axis=1))


@pytest.mark.parametrize(
    ("s", "a", "message"),
    [
        ([0, 0], [0, 0], "State 0, action 0 is listed twice"),
        ([0, 0], [0, 1], "State 1 has no available action"),
        ([0, 2], [0, 0], "Q has 2 states"),
        ([0, -1], [0, 0], "s_indices holds -1"),
        ([0, 1], [0, 10**9], "limit"),
        ([0, 1], None, "needs both"),
    ],
)
def test_bad_quantecon_pairs(s, a, message):
    with pytest.raises(InvalidInput, match=message):
        from_quantecon(R[:, 0], P[:, 0], 0.9, s, a)


@pytest.fixture
def archive(tmp_path):
    def saved(**arrays):
        np.savez(tmp_path / "m.npz", **arrays)
        return tmp_path / "m.npz"

    return saved


def test_npz_gamma_is_the_files_unless_given(archive):
    path = archive(P=P.astype(np.float32), r=R, gamma=np.float32(0.9), states=["a", "b"], seed=1)
    assert values(load(path)) == pytest.approx(V, rel=1e-14)
    assert load(path).states == ("a", "b")
    assert load(path).notes == ("Ignored the arrays seed.",)
    assert load(path, gamma=0.5).gamma == 0.5
    assert values(load(path, horizon=2))[0] == pytest.approx([0.25, 1.75])


@pytest.mark.parametrize("barred", [([[[0], [1]]], [[0, -1]]), ([[[1], [1]]], [[-np.inf, -1]])])
def test_npz_missing_action(archive, barred):
    kernel, reward = barred
    assert values(load(archive(P=kernel, r=reward), gamma=0.5)) == [-2]
    assert values(load(archive(P=kernel, r=reward), horizon=2))[0] == [-2]
    assert values(load(archive(P=[kernel] * 3, r=reward)))[0] == [-3]


def test_npz_mask_bars_a_padded_action(archive):
    path = archive(P=[[[1], [1]]], r=[[0, -1]], available=[[False, True]])
    assert values(load(path, gamma=0.5)) == [-2]
    assert values(load(path, horizon=2))[0] == [-2]


def test_npz_as_other_languages_write_it(archive):
    mdp = load(archive(P=P, r=R, horizon=[[3.0]], states=[b"low", b"high"]))
    assert (mdp.horizon, mdp.states) == (3, ("low", "high"))


def test_npz_rewards_and_endings_by_outcome(archive):
    path = archive(P=[[[0.5, 0.5]], [[0, 1]]], r=[[[0, 4]], [[0, 1]]], terminated=[[[0, 1]]] * 2)
    assert values(load(path, gamma=0.5)) == pytest.approx([8 / 3, 1, 0])


def test_npz_columns_hold_a_sparse_model(archive):
    columns = {"state": [1, 1, 0, 0, 0], "action": [0] * 5, "next_state": [0, 1, 0, 0, 1]}
    path = archive(**columns, probability=[0.25, 0.75, 0.5, 0.25, 0.25], reward=[1, 1, 0, 0, 0])
    assert values(load(path, gamma=0.9)) == pytest.approx(V)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"P": P, "R": R}, "must hold P and r.*It holds gamma, P, R"),
        ({"P": P.transpose(1, 0, 2), "r": R}, "from_mdptoolbox"),
        ({"P": P * 1.8, "r": R}, "state 0, action 0.* sums to 1.8"),
        ({"P": P, "r": R, "terminated": [[0], [np.nan]]}, "nan, which is neither true nor false"),
        ({"P": P, "r": R, "done": [[0], [1]]}, "done means terminated"),
        ({"P": P, "r": R, "action_mask": [[1], [1]]}, "action_mask means available"),
        ({"P": P, "r": R, "gamma": [0.9, 0.8]}, "one number"),
        ({"P": P, "r": R, "terminated": [0, 1]}, "terminated must have shape"),
    ],
)
def test_bad_npz(archive, arrays, message):
    with pytest.raises(InvalidInput, match=message):
        load(archive(**{"gamma": 0.9} | arrays))


def test_npz_is_never_unpickled(archive, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    with pytest.raises(InvalidInput, match="never unpickled"):
        load(archive(P=np.array([Trap()]), r=R), gamma=0.9)
    assert not (tmp_path / "ran").exists()


def test_a_header_that_promises_too_much_is_refused(tmp_path):
    for shape, message in [((10**5, 10, 10**5), "The limit is"), ((1000, 10, 1000), "cut short")]:
        header = io.BytesIO()
        fields = {"shape": shape, "fortran_order": False, "descr": "<f8"}
        np.lib.format.write_array_header_1_0(header, fields)
        with zipfile.ZipFile(tmp_path / "m.npz", "w") as file:
            file.writestr("P.npy", header.getvalue())
            file.writestr("r.npy", header.getvalue())
        with pytest.raises(InvalidInput, match=message):
            load(tmp_path / "m.npz", gamma=0.9)
