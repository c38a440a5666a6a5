"""From a PyTensor graph to values that ``tiles.hpp`` can compute, for arrays of known shapes.

Each node is either translated exactly or refused with ``NotImplementedError``. Nothing is passed over.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from pytensor.gradient import DisconnectedGrad
from pytensor.graph import Apply, Constant, FunctionGraph, Variable
from pytensor.tensor.basic import Alloc, Join
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.math import Dot, Max, Sum
from pytensor.tensor.shape import Shape, Shape_i, SpecifyShape
from pytensor.tensor.special import LogSoftmax, Softmax
from pytensor.tensor.subtensor import Subtensor

from reproduction.models.accelerate.native import operations


@dataclass(frozen=True, eq=False)
class Value:
    """``array`` is where it lies, if it is stored. With no ``operation``, it is a view of ``inputs``."""

    array: np.ndarray
    operation: str | None = None
    inputs: Sequence["Value"] = ()
    squared: bool = False

    @property
    def matrix(self) -> np.ndarray:
        return np.atleast_2d(self.array)

    def view(self, array: np.ndarray) -> "Value":
        return Value(array, None, [self])

    def copy(self, to: np.ndarray) -> "Value":
        return Value(to, "Identity", [self])

    def turned(self) -> "Value":
        return self.view(self.matrix.T)


def aligned(shape: Sequence[int]) -> np.ndarray:
    """An empty array whose rows each start a cache line, so that no two threads write to the same one."""
    if not shape or shape[-1] == 1:
        return np.empty(shape, "f")
    # An odd number of lines spreads a column over the whole cache.
    padded = *shape[:-1], 16 * (-(-shape[-1] // 16) | 1)
    flat = np.empty(np.prod(padded) + 16, "f")
    return flat[-flat.ctypes.data % 64 // 4 :][: np.prod(padded)].reshape(padded)[..., : shape[-1]]


def _elementwise(operation: str, *inputs: Value) -> Value:
    return Value(aligned(np.broadcast_shapes(*(one.array.shape for one in inputs))), operation, inputs)


def _product(left: Value, right: Value) -> Value:
    """Squares on the right are taken as they are read, and so make no array."""
    (rows, depth), (others, columns) = left.array.shape, right.array.shape
    if depth != others:
        raise ValueError(f"Matrices of shapes {left.array.shape} and {right.array.shape} have no product.")
    source, turns = right, 0
    while source.operation is None and len(source.inputs) == 1 and _is_turn(source):
        source, turns = source.inputs[0], turns + 1
    if squared := source.operation == "Sqr":
        right = source.inputs[0].turned() if turns % 2 else source.inputs[0]
    return Value(aligned((rows, columns)), "Product", [left, right], squared)


def _is_turn(view: Value) -> bool:
    return view.array.__array_interface__ == view.inputs[0].array.T.__array_interface__


def _reduced(op: Sum | Max, x: Value, axis: int) -> Value:
    """Along an axis of ``x`` as a matrix, which stays as an axis of length 1."""
    if isinstance(op, Max):
        if axis == 0:
            return _reduced(op, x.turned(), 1).turned()
        return Value(np.empty((len(x.matrix), 1), "f"), "RowMaximum", [x])
    x, ones = x if x.array.ndim == 2 else x.view(x.matrix), np.ones((1, x.matrix.shape[axis]), "f")
    return _product(x, Value(ones.T)) if axis else _product(Value(ones), x)


def _translated(node: Apply, inputs: list[Value], known: list[np.ndarray | None]) -> Value:
    op, x = node.op, inputs[0]
    if isinstance(op, Elemwise):
        name = type(op.scalar_op).__name__.removeprefix("Scalar")
        if name == "Second":
            return inputs[1].view(np.broadcast_arrays(inputs[1].array, x.array)[0])
        if name == "Cast" and node.out.dtype == "float32":
            return x
        if name in ("Add", "Mul") and node.out.dtype == "float32":
            return reduce(lambda a, b: _elementwise(name, a, b), inputs)
        if name in operations() and name not in ("Add", "Mul"):
            return _elementwise(name, *inputs)
    elif isinstance(op, Dot):
        return _product(*inputs)
    elif isinstance(op, Sum | Max) and node.out.dtype == "float32":
        axes = tuple(range(x.array.ndim)) if op.axis is None else op.axis
        total = reduce(lambda value, axis: _reduced(op, value, axis + 2 - x.array.ndim), axes, x)
        return total.view(total.array.reshape(np.delete(x.array.shape, axes).astype(int)))
    elif isinstance(op, Softmax | LogSoftmax) and x.array.ndim == 2 and np.ravel(op.axis).tolist() == [1]:
        odds = _elementwise("Exp", shifted := _elementwise("Sub", x, _reduced(Max(1), x, 1)))
        if isinstance(op, LogSoftmax):
            return _elementwise("Sub", shifted, _elementwise("Log", _reduced(Sum(1), odds, 1)))
        return _elementwise("TrueDiv", odds, _reduced(Sum(1), odds, 1))
    elif isinstance(op, DisconnectedGrad):
        return x
    elif isinstance(op, Join) and (axis := getattr(op, "axis", known[0])) is not None:
        parts = inputs if hasattr(op, "axis") else inputs[1:]
        *starts, end = np.cumsum([part.array.shape[axis] for part in parts])
        (across,) = {tuple(np.delete(part.array.shape, axis)) for part in parts}
        places = np.split(whole := aligned((*across[:axis], end, *across[axis:])), starts, axis)
        return Value(whole, None, [part.copy(place) for part, place in zip(parts, places, strict=True)])
    elif all(index is not None for index in known[1:]):
        if isinstance(op, Alloc):
            return x.view(np.broadcast_to(x.array, np.array(known[1:])))
        is_view = isinstance(op, DimShuffle | SpecifyShape | Subtensor)
        # A single number comes back as a copy, which would never change again.
        if is_view and np.may_share_memory(array := _perform(node, [x.array, *known[1:]]), x.array):
            return x.view(array)
    raise NotImplementedError(str(op))


def _perform(node: Apply, inputs: Sequence[object]) -> np.ndarray:
    node.op.perform(node, list(inputs), outputs := [[None]])
    return outputs[0][0]  # type: ignore[return-value]


def lower(graph: FunctionGraph, arrays: Sequence[np.ndarray]) -> list[Value]:
    """The graph's outputs, with its inputs in ``arrays``. Shapes and constants are worked out here."""
    values = {variable: Value(array) for variable, array in zip(graph.inputs, arrays, strict=True)}
    known: dict[Variable, np.ndarray] = {
        one: one.data for one in graph.variables if isinstance(one, Constant)
    }

    def value_of(variable: Variable) -> Value:
        return values[variable] if variable in values else Value(np.array(known[variable], "f", order="C"))

    for node in graph.toposort():
        if len(node.outputs) > 1 or any(getattr(one, "ndim", 0) > 2 for one in node.inputs + node.outputs):
            raise NotImplementedError(str(node.op))
        if all(one in known for one in node.inputs):
            known[node.out] = _perform(node, [known[one] for one in node.inputs])
        elif isinstance(node.op, Shape | Shape_i):
            known[node.out] = _perform(node, [values[node.inputs[0]].array])
        elif node.out.dtype in ("float32", "bool"):
            values[node.out] = _translated(
                node, list(map(value_of, node.inputs)), list(map(known.get, node.inputs))
            )
        else:
            raise NotImplementedError(f"{node.op} in {node.out.dtype}")
    return list(map(value_of, graph.outputs))
