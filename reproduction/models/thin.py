"""The step of plain descent for a small batch on the C backend. It makes no array of the weights' size.

The objective is the same graph as on every backend. It uses W only in products AW, AWᵀ and A(W ∘ W), and in
the column sums of W ∘ W. So the gradient by W is AᵀG summed over those, with G the gradient by the product,
and one pass over W can add it up and take the step.
"""

from collections.abc import Callable

import pytensor.tensor as pt
from pytensor.graph import Apply, FunctionGraph
from pytensor.tensor import TensorVariable as Tensor
from pytensor.tensor.math import Dot, Sum

from reproduction.models.graphs import Step, mean_objective, pretraining_step
from reproduction.models.objectives import Objective
from reproduction.models.rewrites import merge_products, transpose_of
from reproduction.models.thin_ops import ThinDescent, ThinProduct

#: Above this batch, NumPy's BLAS is as fast, and it can use several threads.
THIN_BATCH = 32


def _use_of(W: Tensor, node: Apply) -> tuple[Tensor, ThinProduct] | None:
    """A and the product, if ``node`` multiplies A by a form of W. Column sums multiply by a row of ones."""
    if not isinstance(node.op, Dot) and not (isinstance(node.op, Sum) and node.op.axis == (0,)):
        return None
    right, transposed = node.inputs[-1], False
    while (source := transpose_of(right)) is not None:
        right, transposed = source, not transposed
    squared = right.owner is not None and right.owner.op == pt.sqr
    if (right.owner.inputs[0] if squared else right) is not W:
        return None
    left = node.inputs[0] if isinstance(node.op, Dot) else pt.ones((1, W.shape[int(transposed)]), W.dtype)
    return left, ThinProduct(transposed, squared)


def _uses(W: Tensor, graph: FunctionGraph) -> dict[Tensor, tuple[Tensor, ThinProduct]]:
    return {node.out: use for node in graph.toposort() if (use := _use_of(W, node))}


def thin_pretraining_step(form: Objective) -> Step:
    (W, *biases), feeds, mean = mean_objective(form)
    rate, state = pt.fscalar("rate"), [W, *biases]
    uses = _uses(W, FunctionGraph(state + feeds, [mean], clone=False))
    *by_product, by_b, by_c = pt.grad(mean, [*uses, *biases])
    factors: dict[bool, list[list[Tensor]]] = {False: [], True: []}
    for (left, product), gradient in zip(uses.values(), by_product, strict=True):
        pair = [left, (2 * rate if product.squared else rate) * pt.atleast_2d(gradient)]
        factors[product.squared].append(pair[::-1] if product.transposed else pair)
    nothing = [[pt.zeros((0, size), W.dtype) for size in W.shape]]
    sides = (
        pt.concatenate(side) for pairs in factors.values() for side in zip(*pairs or nothing, strict=True)
    )
    updates = [ThinDescent()(W, *sides), biases[0] - rate * by_b, biases[1] - rate * by_c]

    inputs = [*state, *feeds, rate]
    graph = FunctionGraph(inputs, merge_products(inputs, updates), clone=False)
    # From the last to the first, so that each replacement also reaches the operands of the later ones.
    for old, (left, product) in reversed(_uses(W, graph).items()):
        new = product(left, W)
        graph.replace(old, new if old.ndim == 2 else new[0])
    return Step(state, [*feeds, rate], list(graph.outputs))


def descent_step(backend: str, batch_size: int) -> Callable[[Objective], Step]:
    """The faster form of the step of pre-training."""
    return thin_pretraining_step if backend == "c" and batch_size <= THIN_BATCH else pretraining_step
