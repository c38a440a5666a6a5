"""The C loops for small batches against NumPy."""

from itertools import product

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.compile.mode import Mode

from reproduction.models.accelerate.small_batch_ops import DescentPass, FewRowsProduct, MomentumPass


@pytest.fixture(scope="module")
def loops():
    if not pytensor.config.cxx:
        pytest.skip("no C++ compiler")
    W, A, B, C, D = inputs = pt.fmatrices(5)
    products = [FewRowsProduct(t, s)(B if t else A, W) for t, s in product((False, True), repeat=2)]
    outputs = [*products, DescentPass()(W.copy(), A, B, C, D)]
    return pytensor.function(inputs, outputs, mode=Mode("c", None), accept_inplace=True)


@pytest.fixture(scope="module")
def momentum_loop():
    if not pytensor.config.cxx:
        pytest.skip("no C++ compiler")
    W, V, *others = inputs = [*pt.fmatrices(4), *pt.fscalars(2)]
    outputs = MomentumPass()(W.copy(), V.copy(), *others)
    return pytensor.function(inputs, outputs, mode=Mode("c", None), accept_inplace=True)


def test_the_momentum_loop_agrees_with_numpy(momentum_loop):
    rng = np.random.default_rng(0)
    for _ in range(100):
        rows, inputs, units = rng.integers(1, [65, 150, 150])
        W, V = rng.normal(size=(2, inputs, units)).astype("f")
        A, B = (rng.normal(size=(rows, n)).astype("f", order=rng.choice(["C", "F"])) for n in (inputs, units))
        move = 0.75 * V + A.T.astype(float) @ B
        np.testing.assert_allclose(momentum_loop(W, V, A, B, 0.75, 0.5), [W - move / 2, move], atol=1e-4)


@pytest.mark.parametrize("wrong", range(4))
def test_the_momentum_loop_refuses_operands_that_do_not_fit(momentum_loop, wrong):
    with pytest.raises(ValueError, match="do not fit"):
        momentum_loop(*(np.ones((3, 3 + (at == wrong)), "f") for at in range(4)), 0.5, 0.5)


def test_the_loops_agree_with_numpy_at_any_shape_and_order(loops):
    rng = np.random.default_rng(0)
    for _ in range(200):
        rows, more, inputs, units = rng.integers([1, 0, 1, 1], [45, 12, 150, 150])
        shapes = (inputs, units), (rows, inputs), (rows, units), (more, inputs), (more, units)
        orders = ["C", *rng.choice(["C", "F"], 4)]
        arrays = [rng.normal(size=s).astype("f", order=o) for s, o in zip(shapes, orders, strict=True)]
        W, A, B, C, D = (array.astype(float) for array in arrays)
        expected = A @ W, A @ W**2, B @ W.T, B @ W.T**2, W - A.T @ B - W * (C.T @ D)
        for ours, right in zip(loops(*arrays), expected, strict=True):
            np.testing.assert_allclose(ours, right, atol=1e-4)


@pytest.mark.parametrize("wrong", range(1, 5))
def test_operands_that_do_not_fit_are_refused(loops, wrong):
    with pytest.raises(ValueError, match="do not fit"):
        loops(*(np.ones((3, 3 + (at == wrong)), "f") for at in range(5)))


def test_denormal_numbers_work_again_after_a_loop(loops):
    loops(*np.ones((5, 3, 3), "f"))
    assert (np.float32(1e-38) / np.float32(16)).tobytes() != bytes(4)
