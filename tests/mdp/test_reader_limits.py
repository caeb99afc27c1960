"""Damaged and oversized input gives a model that is valid, or one message."""

import io
import os
import random
import subprocess
import sys

import numpy as np
import pytest

from vrcheck.errors import InvalidInput
from vrcheck.mdp.load import load
from vrcheck.mdp.solve import solve

ROUNDS = int(os.environ.get("VRCHECK_FUZZ_ROUNDS", 600))
SHEET = (
    "Robot;;\nstate;action;next_state;probability;reward;terminated\n"
    "0;go;0;0,75;1.234,5;no\n0;go;1;1/4;(2);no\n1;go;0;50%;1;\n1;go;;0,5;1;yes\n1;stay;1;1;0;0\n"
)
PIECES = [*';,."\n\r\t#/%()-e0 \0é٣²', "1e308", "-1e308", "1e-400", "9" * 5000, "state", "inf"]
ARRAYS = {
    "P": np.full((2, 2, 2), 0.5),
    "r": np.eye(2),
    "gamma": 0.5,
    "states": ["a", "b"],
    "start": 0,
}
COLUMNS = {
    "state": [0, 1],
    "action": [0, 0],
    "next_state": [1, 0],
    "probability": [1, 1],
    "reward": [0, 1],
    "horizon": 2,
}
ODD_VALUES = [0, 1, 2, -1, 0.5, np.nan, np.inf, -np.inf, 1e308, 2**62, "a", b"a", 1j, True]
ODD_SHAPES = [(), (0,), (1,), (2,), (2, 2), (2, 0), (2, 2, 2), (2, 2, 2, 2), (0, 2, 2, 2)]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def loads(path, content, **options):
    path.write_bytes(content)
    try:
        mdp = load(path, **options)
    except InvalidInput:
        return False
    assert np.allclose(mdp.P.sum(axis=-1), 1) and mdp.P.min() >= 0
    assert np.isfinite(solve(mdp)).all()
    return True


def packed(arrays, save=np.savez):
    buffer = io.BytesIO()
    save(buffer, **arrays)
    return buffer.getvalue()


def test_damaged_sheets(tmp_path):
    rng, results = random.Random(0), set()
    for _ in range(ROUNDS):
        text = SHEET
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(PIECES) + text[at + rng.randint(0, 3) :]
        options = rng.choice([{"gamma": 0.9}, {"horizon": 2, "mean_rewards": True}])
        results.add(loads(tmp_path / "m.csv", text.encode(), **options))
    assert results == {True, False}


def test_damaged_archives(tmp_path):
    rng, results = random.Random(0), set()
    originals = [packed(ARRAYS), packed(ARRAYS, np.savez_compressed)]
    for _ in range(ROUNDS):
        content = bytearray(rng.choice(originals))
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.randrange(256)
        results.add(loads(tmp_path / "m.npz", content))
    assert results == {True, False}


def test_archives_of_odd_arrays(tmp_path):
    rng, results = random.Random(0), set()
    for _ in range(ROUNDS):
        arrays = dict(rng.choice([ARRAYS, COLUMNS]))
        for name in rng.sample([*arrays, "terminated", "actions"], rng.randint(1, 2)):
            arrays[name] = np.full(rng.choice(ODD_SHAPES), rng.choice(ODD_VALUES))
        results.add(loads(tmp_path / "m.npz", packed(arrays), **rng.choice([{}, {"horizon": 2}])))
    assert results == {True, False}


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from vrcheck.errors import InvalidInput
from vrcheck.mdp.load import load

for attempt in sys.argv[1:]:
    try:
        eval(attempt)
    except InvalidInput as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_oversized_input_is_refused_within_a_gibibyte(tmp_path):
    header = "state,action,next_state,probability,reward\n"
    (tmp_path / "ring.csv").write_text(
        header + "".join(f"{s},0,{(s + 1) % 20000},1,0\n" for s in range(20000))
    )
    (tmp_path / "wide.csv").write_text(header + "".join(f"{s},{s},0,1,0\n" for s in range(20000)))
    for name, size in (("line.csv", 2**29), ("huge.csv", 2**31)):
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    np.savez(tmp_path / "far.npz", **COLUMNS | {"state": [0, 2**30]})
    attempts = {
        "load('ring.csv', gamma=0.9).P": "mdp.P would be a dense array",
        "load('ring.csv', gamma=0.9).exact()": "P would be a dense array",
        "load('ring.csv', horizon=2)": "would be a dense array",
        "load('wide.csv', gamma=0.9)": "limit of 8,388,608 pairs",
        "load('line.csv', gamma=0.9)": "Line 1 is longer",
        "load('huge.csv', gamma=0.9)": "larger than the limit",
        "load('far.npz')": "limit of 8,388,608 pairs",
    }
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *attempts],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    for line, message in zip(done.stdout.splitlines(), attempts.values(), strict=True):
        assert message in line


def test_a_first_solve_imports_nothing_heavy():
    code = (
        "import sys; from vrcheck.mdp import load, solve;"
        "solve.solve(load.load('five-state', gamma=0.9));"
        "assert not {'numba', 'scipy', 'flint'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
