import multiprocessing
import os
import signal
import socket
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from importlib.util import module_from_spec, spec_from_file_location

import numpy as np
import pytest

import vrcheck as vr
from tests.simulate.clusters import local_cluster
from vrcheck.mdp.instances import five_state
from vrcheck.simulate.executors import cluster, spread
from vrcheck.simulate.run import Diverged

MDP = five_state(0.8)
USERS_FILE = """
import os, time
import vrcheck as vr

def mix(q, target, lam):
    return (1 - lam) * q + lam * target

@vr.update
def step(q, T_hat, lam, anchor, T_anchor):
    return mix(q, T_hat(q) - T_hat(anchor) + T_anchor, lam)

def stalling(k, gamma):
    '''The first worker to get half-way says who it is, and waits to be killed.'''
    if k == 50 and "VICTIM" in os.environ:
        try:
            os.symlink(str(os.getpid()), os.environ["VICTIM"])
        except FileExistsError:
            pass
        else:
            time.sleep(120)
    return 1 / (1 + (1 - gamma) * k)
"""


@pytest.fixture
def variants(tmp_path, monkeypatch):
    """A user's file, which no worker can import."""
    (tmp_path / "variants.py").write_text(USERS_FILE)
    spec = spec_from_file_location("variants_of_a_user", tmp_path / "variants.py")
    module = module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    spec.loader.exec_module(module)
    return module


def run(variants, **options):
    options = {"steps": 100, "recenter": [9, 36], "replications": 12, "workers": 4, **options}
    return vr.simulate(variants.step, MDP, checkpoints=5, stepsize=variants.stalling, **options)


def assert_same(one, other):
    assert np.array_equal(one.epochs, other.epochs)
    assert np.array_equal(one.curve.errors, other.curve.errors)
    assert np.array_equal(one.curve.samples, other.curve.samples)


def test_a_pool_of_threads_gives_the_same_bits(variants):
    with ThreadPoolExecutor(3) as pool:
        assert_same(run(variants, executor=pool), run(variants, workers=1))


def test_a_pool_of_processes_gives_the_same_bits_and_errors(variants):
    lock = threading.Lock()
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for driver in "vector", "reference":
            assert_same(run(variants, executor=pool, driver=driver), run(variants, workers=1))
        with pytest.raises(Diverged, match="step 1024 of"):
            vr.simulate(lambda q: 2 * q, MDP, steps=2000, q0=1, executor=pool)
        with pytest.raises(vr.InvalidInput, match="cannot be sent"):
            vr.simulate(lambda q: lock and q, MDP, steps=1, executor=pool, driver="reference")


def test_a_worker_unpacks_the_work_once_for_all_its_batches():
    batches, seen = [range(n, n + 1) for n in range(3)], []

    def work(batch, tick):
        seen.append(batch)
        return len(seen)

    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        spread(work, batches, lambda done: None, 1, 1, pool) as parts,
    ):
        assert sorted(count for _, count in parts) == [1, 2, 3]


def test_a_cluster_gives_the_same_bits_though_a_worker_is_killed(variants, tmp_path):
    victim, killed = tmp_path / "victim", []

    def kill_mid_run(done, total):
        if victim.is_symlink() and not killed:
            killed.append(int(os.readlink(victim)))
            os.kill(killed[0], signal.SIGKILL)

    with (
        local_cluster(tmp_path, VICTIM=str(victim)) as local,
        cluster(local.scheduler_address) as executor,
    ):
        remote = run(variants, executor=executor, progress=kill_mid_run)
    assert killed
    assert_same(remote, run(variants, workers=1))


def test_an_address_with_no_scheduler_is_bad_input():
    pytest.importorskip("distributed")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(vr.InvalidInput, match="No Dask scheduler"), cluster(address, 0.2):
            pass


def test_no_address_is_no_executor():
    with cluster(None) as executor:
        assert executor is None
