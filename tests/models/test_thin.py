"""The C loops for small batches against NumPy, and the step that uses them against the plain one."""

from itertools import pairwise, product

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.compile.mode import Mode

from reproduction.models.graphs import finetuning_step, pretraining_step
from reproduction.models.objectives import Objective
from reproduction.models.thin import thin_finetuning_step, thin_pretraining_step
from reproduction.models.thin_ops import ThinDescent, ThinMomentum, ThinProduct

FORMS = [
    *(Objective(*form) for form in product(["mdae"], ["ce", "sse", "exp"], ["maskout", "gaussian"])),
    *(Objective(kind, cost) for kind, cost in (("ae", "sse"), ("dae", "exp"), ("cae", "ce"))),
    Objective("mdae", "sse", curvature="printed"),
    Objective("mdae", "exp", decoder="linear"),
]


@pytest.fixture(scope="module")
def loops():
    if not pytensor.config.cxx:
        pytest.skip("no C++ compiler")
    W, A, B, C, D = inputs = pt.fmatrices(5)
    products = [ThinProduct(t, s)(B if t else A, W) for t, s in product((False, True), repeat=2)]
    outputs = [*products, ThinDescent()(W.copy(), A, B, C, D)]
    return pytensor.function(inputs, outputs, mode=Mode("c", None), accept_inplace=True)


@pytest.fixture(scope="module")
def momentum_loop():
    if not pytensor.config.cxx:
        pytest.skip("no C++ compiler")
    W, V, *others = inputs = [*pt.fmatrices(4), *pt.fscalars(2)]
    outputs = ThinMomentum()(W.copy(), V.copy(), *others)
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


def run_in_python(step, values):
    inputs = [*(pytensor.In(part, mutable=True) for part in step.state), *step.feeds]
    run = pytensor.function(
        inputs, step.updates, mode=Mode("py", None), accept_inplace=True, on_unused_input="ignore"
    )
    return run(*(np.array(value, "f") for value in values))


@pytest.mark.parametrize("form", FORMS, ids=lambda form: "-".join(vars(form).values()))
def test_the_thin_step_is_the_plain_step(form):
    def after(build):
        rng = np.random.default_rng(0)
        values = {"W": rng.normal(size=(6, 4)), "b": rng.normal(size=4), "c": rng.normal(size=6)}
        values |= {"x": rng.random((3, 6)), "draws": rng.random((3, 6)), "share": [0.5, 0.5, 0]}
        values |= {"noise": 0.6, "contraction": 0.7, "tau": 3, "rate": 0.9}
        step = build(form)
        return run_in_python(step, (values[part.name] for part in step.state + step.feeds))

    with pytensor.config.change_flags(floatX="float32", cxx=""):
        for ours, right in zip(after(thin_pretraining_step), after(pretraining_step), strict=True):
            np.testing.assert_allclose(ours, right, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_thin_step_with_momentum_is_the_plain_step(depth):
    rng = np.random.default_rng(0)
    shapes = [shape for pair in pairwise([6, *[4] * depth, 2]) for shape in (pair, pair[1])]
    values = [rng.normal(size=shape) for shape in [*shapes, *shapes, (3, 6)]]
    values += [np.eye(2)[[0, 1, 1]], [0.5, 0.5, 0], 0.7, 0.9]
    with pytensor.config.change_flags(floatX="float32", cxx=""):
        thin, plain = (
            run_in_python(s, values) for s in (thin_finetuning_step(depth), finetuning_step(depth, True))
        )
    for ours, right in zip(thin, plain, strict=True):
        np.testing.assert_allclose(ours, right, rtol=1e-5, atol=1e-5)
