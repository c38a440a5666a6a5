"""The steps of descent for a small batch on the C backend. They make no array of the weights' size.

The objective is the same graph as on every backend. It uses W only in products AW, AWᵀ and A(W ∘ W), and in
the column sums of W ∘ W. So the gradient by W is AᵀG summed over those, with G the gradient by the product,
and one pass over W can add it up and take the step.
"""

from collections.abc import Callable

import pytensor.tensor as pt
from pytensor.graph import Apply, FunctionGraph
from pytensor.tensor import TensorVariable as Tensor
from pytensor.tensor.math import Dot, Sum

from reproduction.models.graphs import Step, mean_loss, mean_objective, pretraining_step
from reproduction.models.objectives import Objective
from reproduction.models.rewrites import merge_products, transpose_of
from reproduction.models.thin_ops import ThinDescent, ThinMomentum, ThinProduct

#: Above this batch, NumPy's BLAS is as fast, and it can use several threads.
THIN_BATCH = 32
#: The same with momentum, where one pass over the weights and their velocities saves more.
THIN_MOMENTUM_BATCH = 64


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


def _with_thin_products(step: Step, weights: list[Tensor]) -> Step:
    inputs = step.state + step.feeds
    graph = FunctionGraph(inputs, merge_products(inputs, step.updates), clone=False)
    for W in weights:
        # From the last to the first, so that each replacement also reaches the operands of the later ones.
        for old, (left, product) in reversed(_uses(W, graph).items()):
            new = product(left, W)
            graph.replace(old, new if old.ndim == 2 else new[0])
    return step._replace(updates=list(graph.outputs))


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
    return _with_thin_products(Step(state, [*feeds, rate], updates), [W])


def thin_finetuning_step(hidden_layers: int) -> Step:
    """``finetuning_step`` with momentum."""
    parameters, feeds, mean = mean_loss(hidden_layers)
    rate, momentum = pt.fscalar("rate"), pt.fscalar("momentum")
    weights, biases, velocities = parameters[::2], parameters[1::2], [p.type() for p in parameters]
    graph = FunctionGraph(parameters + feeds, [mean], clone=False)
    lefts = {product: left for W in weights for product, (left, _) in _uses(W, graph).items()}
    gradients = pt.grad(mean, [part for pair in zip(lefts, biases, strict=True) for part in pair])
    pairs = []
    for layer, (W, b, left) in enumerate(zip(weights, biases, lefts.values(), strict=True)):
        (V, v), (by_product, by_b) = (parts[2 * layer : 2 * layer + 2] for parts in (velocities, gradients))
        move = momentum * v + by_b
        pairs += [
            ThinMomentum().make_node(W, V, left, by_product, momentum, rate).outputs,
            [b - rate * move, move],
        ]
    updates = [part for side in zip(*pairs, strict=True) for part in side]
    return _with_thin_products(Step(parameters + velocities, [*feeds, rate, momentum], updates), weights)


def descent_step(backend: str, batch_size: int) -> Callable[[Objective], Step]:
    """The faster form of the step of pre-training."""
    return thin_pretraining_step if backend == "c" and batch_size <= THIN_BATCH else pretraining_step
