"""The loops of ``small_batch.hpp`` as PyTensor operations, for the C backend."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytensor.tensor as pt
from pytensor.graph import Apply
from pytensor.link.c.op import COp
from pytensor.tensor import TensorVariable as Tensor

_OPERAND = """
// An array in C order: itself, or a copy that is freed with this object.
struct Operand : loops::Matrix {
    PyArrayObject* array;

    explicit Operand(PyArrayObject* source) : array(PyArray_GETCONTIGUOUS(source)) {
        if (!array) throw std::bad_alloc();
        data = (float*) PyArray_DATA(array);
        rows = PyArray_DIM(array, 0);
        stride = columns = PyArray_DIM(array, 1);
    }
    ~Operand() { Py_DECREF(array); }
};
"""


class _Loop(COp):
    def c_support_code(self, **kwargs: object) -> str:
        return Path(__file__).with_name("small_batch.hpp").read_text("utf-8") + _OPERAND

    def c_compile_args(self, **kwargs: object) -> list[str]:
        return ["-std=gnu++14"]

    def c_code_cache_version(self) -> tuple[int, ...]:
        return (zlib.crc32(self.c_support_code().encode() + Path(__file__).read_bytes()),)


def _checked(fits: str, statements: str, fail: str) -> str:
    return f"""
    if (!({fits})) {{
        PyErr_SetString(PyExc_ValueError, "The operands of a small batch's product do not fit.");
        {fail}
    }}
    try {{
        loops::NoDenormals scope;
        {statements}
    }} catch (const std::bad_alloc&) {{
        PyErr_NoMemory();
        {fail}
    }}
    """


def _factors_fit(W: str, left: str, right: str) -> str:
    """The condition in C that leftᵀ right has the shape of W."""
    return (
        f"PyArray_DIM({left}, 0) == PyArray_DIM({right}, 0) "
        f"&& PyArray_DIM({left}, 1) == PyArray_DIM({W}, 0) "
        f"&& PyArray_DIM({right}, 1) == PyArray_DIM({W}, 1)"
    )


class FewRowsProduct(_Loop):
    """From A and W, the product AW or AWᵀ, with each weight squared if asked."""

    __props__ = ("transposed", "squared")

    def __init__(self, transposed: bool, squared: bool) -> None:
        self.transposed, self.squared = transposed, squared

    def make_node(self, *inputs: Tensor) -> Apply:
        return Apply(self, inputs, [pt.fmatrix()])

    def perform(self, node: Apply, inputs: Sequence[Any], output_storage: list[list[Any]]) -> None:
        A, W = inputs
        output_storage[0][0] = A @ (W.T if self.transposed else W) ** (1 + self.squared)

    def c_code(
        self, node: Apply, name: str, inputs: Sequence[str], outputs: Sequence[str], sub: Mapping[str, str]
    ) -> str:
        (A, W), [out], inner = inputs, outputs, int(self.transposed)
        statements = f"""
        npy_intp shape[2] = {{PyArray_DIM({A}, 0), PyArray_DIM({W}, {1 - inner})}};
        if (!{out} || !PyArray_ISCARRAY({out}) || !PyArray_CompareLists(PyArray_DIMS({out}), shape, 2)) {{
            Py_XDECREF({out});
            if (!({out} = (PyArrayObject*) PyArray_EMPTY(2, shape, NPY_FLOAT32, 0))) throw std::bad_alloc();
        }}
        loops::{"backward" if self.transposed else "forward"}<{int(self.squared)}>(
            Operand({A}), Operand({W}), Operand({out}));
        """
        return _checked(f"PyArray_DIM({A}, 1) == PyArray_DIM({W}, {inner})", statements, sub["fail"])


class DescentPass(_Loop):
    """From W, A, B, C and D, the weights W − AᵀB − W ∘ CᵀD. They take the place of W."""

    __props__ = ()

    def __init__(self) -> None:
        self.destroy_map = {0: [0]}

    def make_node(self, *inputs: Tensor) -> Apply:
        return Apply(self, inputs, [inputs[0].type()])

    def perform(self, node: Apply, inputs: Sequence[Any], output_storage: list[list[Any]]) -> None:
        W, A, B, C, D = inputs
        W -= A.T @ B + W * (C.T @ D)
        output_storage[0][0] = W

    def c_code(
        self, node: Apply, name: str, inputs: Sequence[str], outputs: Sequence[str], sub: Mapping[str, str]
    ) -> str:
        (W, A, B, C, D), [out] = inputs, outputs
        fits = f"{_factors_fit(W, A, B)} && {_factors_fit(W, C, D)}"
        statements = f"""
        loops::descend({", ".join(f"Operand({one})" for one in inputs)});
        Py_INCREF({W}); Py_XDECREF({out}); {out} = {W};
        """
        return _checked(f"PyArray_ISCARRAY({W}) && {fits}", statements, sub["fail"])


class MomentumPass(_Loop):
    """From W, its velocity V, A, B, a momentum and a rate: W − rate V′, and V′ = momentum V + AᵀB.

    They take the places of W and V.
    """

    __props__ = ()

    def __init__(self) -> None:
        self.destroy_map = {0: [0], 1: [1]}

    def make_node(self, *inputs: Tensor) -> Apply:
        return Apply(self, inputs, [inputs[0].type(), inputs[1].type()])

    def perform(self, node: Apply, inputs: Sequence[Any], output_storage: list[list[Any]]) -> None:
        W, V, A, B, momentum, rate = inputs
        V[:] = momentum * V + A.T @ B
        W -= rate * V
        output_storage[0][0], output_storage[1][0] = W, V

    def c_code(
        self, node: Apply, name: str, inputs: Sequence[str], outputs: Sequence[str], sub: Mapping[str, str]
    ) -> str:
        W, V, A, B = matrices = inputs[:4]
        arguments = [f"Operand({one})" for one in matrices]
        arguments += [f"*(float*) PyArray_DATA({one})" for one in inputs[4:]]
        statements = f"loops::coast({', '.join(arguments)});" + "".join(
            f"Py_INCREF({old}); Py_XDECREF({new}); {new} = {old};"
            for old, new in zip((W, V), outputs, strict=True)
        )
        fits = " && ".join(f"PyArray_ISCARRAY({one}) && {_factors_fit(one, A, B)}" for one in (W, V))
        return _checked(fits, statements, sub["fail"])
