import gc
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from reproduction.errors import DivergenceError
from reproduction.running.codec import as_json, decode
from reproduction.running.runner import Runner, Task
from reproduction.running.store import Store, key_of

SCRIPT = """
import functools, pathlib, numpy
from reproduction.running.runner import Runner
from reproduction.running.store import Store
import own
said = []
runner = Runner("c", store=Store(pathlib.Path("store")), on_done=lambda estimate, spent: said.append(spent))
runner.call(functools.partial(own.total, numpy.ones(3)))
print("hit" if said == [None] else "miss")
"""


@dataclass(frozen=True)
class Result:
    rows: np.ndarray
    loss: float
    pairs: list[tuple[int, int]]
    note: str | None = None


def halve(X: np.ndarray, most: float) -> Result:
    if X.max() > most:
        raise DivergenceError("too large")
    return Result(X / 2, np.inf, [(1, 2)])


def test_an_edit_anywhere_in_the_code_is_a_miss(copy_of_the_code):
    def run():
        return subprocess.check_output(
            [sys.executable, "-c", SCRIPT], cwd=copy_of_the_code, text=True
        ).strip()

    (copy_of_the_code / "own.py").write_text("def total(X) -> float:\n    return X.sum()\n")
    assert [run(), run()] == ["miss", "hit"]
    nested = "reproduction/experiments/lips/svm.py", "lbptop/_kernel.py"
    for path in [*nested, next(copy_of_the_code.rglob("*.hpp")), "own.py"]:
        with (copy_of_the_code / path).open("a") as file:
            file.write("\n")
        assert run() == "miss", path


def test_a_stored_result_comes_back_with_its_types_and_so_does_a_divergence(tmp_path):
    said = []
    for _ in range(2):
        runner = Runner(
            "c", store=Store(tmp_path), on_done=lambda estimate, spent: said.append(spent is None)
        )
        result, error = runner.attempt(Task(partial(halve, np.float32([2, 4]), most)) for most in (4, 3))
        np.testing.assert_array_equal(result.rows, np.float32([1, 2]), strict=True)
        assert (result.loss, result.pairs, result.note, str(error)) == (np.inf, [(1, 2)], None, "too large")
    assert said == [False, False, True, True]
    with pytest.raises(DivergenceError, match="too large"):
        runner.call(partial(halve, np.float32([2, 4]), 3))


def test_a_task_that_several_models_share_counts_once_towards_the_progress(tmp_path):
    for _ in ("trained", "stored"):
        said = []
        runner = Runner("c", store=Store(tmp_path), on_done=lambda estimate, _, to=said: to.append(estimate))
        runner.run(Task(partial(halve, np.ones(2), most), 10 * most) for most in (1, 2, 1, 1))
        assert sorted(said) == [0, 0, 10, 20]


def test_another_device_is_a_miss(tmp_path):
    for device in ("cpu, JAX 1", "cpu, JAX 2", "a GPU, JAX 2", "cpu, JAX 1"):
        Runner("jax", store=Store(tmp_path), device=device).call(partial(halve, np.ones(2), 1))
    assert len(list(tmp_path.iterdir())) == 3


def test_a_key_follows_the_content():
    X = np.arange(6).reshape(2, 3)
    assert key_of(X, halve) == key_of(np.asfortranarray(X), halve)
    assert len({key_of(one) for one in (X, X.T, X + 1, X.astype(float), X.tolist())}) == 5
    with pytest.raises(TypeError, match="top of its module"):
        key_of(lambda: 0)


def test_a_meter_counts_each_of_its_own_tasks_once(tmp_path):
    runner, X = Runner("c", store=Store(tmp_path)), np.ones(2)
    first, second = runner.metered(), runner.metered()
    for meter, most in ((first, 1), (first, 1), (second, 1), (second, 2)):
        meter.call(partial(halve, X, most))
    assert 0 < first.seconds < second.seconds == runner.seconds


def test_json_leaves_out_what_is_unset_and_refuses_another_type():
    document = as_json(Result(np.arange(2), np.inf, [(1, 2)]))
    assert document == {"rows": [0, 1], "loss": None, "pairs": [[1, 2]]}
    assert np.isnan(decode(Result, document).loss)
    for change in ({"loss": "low"}, {"pairs": [["a", 1]]}, {"note": 3}, {"other": 1}):
        with pytest.raises(TypeError):
            decode(Result, document | change)


def test_threads_load_at_once_while_garbage_is_collected(tmp_path):
    """A collection while an array's header is read lets another thread in, which Python 3.11.7 fails on."""
    store, threshold = Store(tmp_path), gc.get_threshold()
    store.save("key", np.arange(3))

    def load(depth):
        return load(depth - 1) if depth else store.load("key", np.ndarray).tolist()

    gc.callbacks.append(lambda *_: time.sleep(1e-5))
    gc.set_threshold(5, 10**6)
    try:
        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(load, range(40))) == [[0, 1, 2]] * 40
    finally:
        gc.set_threshold(*threshold)
        gc.callbacks.pop()
