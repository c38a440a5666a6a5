import numpy as np
import pytensor.tensor as pt

from reproduction.models.accelerate import fast_program, numba_nodes
from reproduction.models.graphs import Step


def test_one_operation_at_two_ranks_is_compiled_for_each(monkeypatch):
    monkeypatch.setattr(numba_nodes, "MANY_NODES", 0)
    state, matrix, cube = pt.fvector(), pt.fmatrix("matrix"), pt.ftensor3("cube")
    program = fast_program("numba", Step([state], [matrix, cube], [state + matrix.sum(0) * cube.sum(0)[1]]))
    assert not hasattr(program.function.vm.jit_fn, "py_func")  # Numba did not get the graph whole
    a, b, c = (np.random.default_rng(0).random(shape, "f") for shape in (3, (4, 3), (5, 2, 3)))
    np.testing.assert_allclose(program.function(a.copy(), b, c)[0], a + b.sum(0) * c.sum(0)[1], rtol=1e-6)
