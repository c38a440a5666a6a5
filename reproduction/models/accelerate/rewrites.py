"""Graph rewrites that make the matrix products of a training step fewer and larger.

At a batch of 20, a product spends most of its time moving the weight-sized operand or result through
memory. Two products that share it cost little more than one.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Apply, FunctionGraph, Op, ancestors
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.tensor import TensorVariable as Tensor
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.math import Dot

from reproduction.models.graphs import Step


def _transpose_of(matrix: Tensor) -> Tensor | None:
    node = matrix.owner
    transposes = node is not None and isinstance(node.op, DimShuffle) and tuple(node.op.new_order) == (1, 0)
    return node.inputs[0] if transposes else None


def _batch_factors(term: Tensor) -> tuple[Tensor, Tensor] | None:
    """(A, B) if ``term`` is AᵀB, a sum over the batch, however its transposes are written."""
    if (inner := _transpose_of(term)) is not None:
        factors = _batch_factors(inner)
        return None if factors is None else (factors[1], factors[0])
    if term.owner is None or not isinstance(term.owner.op, Dot):
        return None
    left = _transpose_of(term.owner.inputs[0])
    return None if left is None else (left, term.owner.inputs[1])


@node_rewriter([pt.add])
def _merge_weight_gradients(graph: FunctionGraph, node: Apply) -> list[Tensor] | None:
    """AᵀB + CᵀD becomes [A; C]ᵀ [B; D]."""
    whole = [term for term in node.inputs if term.type == node.out.type and not any(term.broadcastable)]
    factors = [(term, _batch_factors(term) if term in whole else None) for term in node.inputs]
    pairs = [pair for _, pair in factors if pair is not None]
    if len(pairs) < 2:
        return None
    left, right = (pt.concatenate(side) for side in zip(*pairs, strict=True))
    return [sum((term for term, pair in factors if pair is None), start=pt.dot(left.T, right))]


def _merge_shared_operands(graph: FunctionGraph) -> None:
    """AS and BS become the two halves of [A; B] S, where neither needs the other."""
    products = [node for node in graph.toposort() if isinstance(node.op, Dot)]
    for first, second in combinations(products, 2):
        (A, S), (B, other) = first.inputs, second.inputs
        if S is other and A.type == B.type and first.out not in set(ancestors([B])):
            both = pt.dot(pt.concatenate([A, B]), S)
            graph.replace_all([(first.out, both[: A.shape[0]]), (second.out, both[A.shape[0] :])])
            _merge_shared_operands(graph)
            return


def merge_products(step: Step, sliced: bool) -> Step:
    """The same values, to rounding. JAX cannot take a result that is ``sliced`` by a shape."""
    graph = FunctionGraph(step.state + step.feeds, step.updates, clone=False)
    in2out(_merge_weight_gradients).rewrite(graph)
    if sliced:
        _merge_shared_operands(graph)
    return step._replace(updates=list(graph.outputs))


class Product(Op):
    """A matrix product that knows which operands are transposed, so that none is copied.

    In the C backend it runs on NumPy's own BLAS, into the buffer of the call before. A PyTensor installed by
    pip has no BLAS to link its C code to, and NumPy always brings one.
    """

    __props__ = ("transposed",)

    def __init__(self, transposed: tuple[bool, ...]) -> None:
        self.transposed = transposed

    def _operands(self, matrices: Sequence[Any]) -> list[Any]:
        return [matrix.T if turn else matrix for matrix, turn in zip(matrices, self.transposed, strict=True)]

    def make_node(self, *matrices: Tensor) -> Apply:
        return Apply(self, matrices, [Dot()(*self._operands(matrices)).type()])

    def perform(self, node: Apply, inputs: Sequence[Any], output_storage: list[list[Any]]) -> None:
        left, right = self._operands(inputs)
        buffer = output_storage[0][0]
        fits = buffer is not None and buffer.shape == (left.shape[0], right.shape[1])
        output_storage[0][0] = np.matmul(left, right, out=buffer if fits else None)


@node_rewriter([Dot])
def _to_product(graph: FunctionGraph, node: Apply) -> list[Tensor]:
    sources = [_transpose_of(matrix) for matrix in node.inputs]
    matrices = [
        matrix if source is None else source for matrix, source in zip(node.inputs, sources, strict=True)
    ]
    return [Product(tuple(source is not None for source in sources))(*matrices)]


use_products = in2out(_to_product)
