"""Steps of descent for a small batch on the C backend. They make no array of the weights' size.

Where a loss uses W only in products AW, AWᵀ and A(W ∘ W), and in column sums, the gradient by W is AᵀG summed
over those, with G the gradient by the product. One pass over W can then add it up and take the step. A loss
that uses W in any other way keeps the plain step.
"""

from typing import NamedTuple

import pytensor.tensor as pt
from pytensor.graph import Apply, FunctionGraph, ancestors
from pytensor.tensor import TensorVariable as Tensor
from pytensor.tensor.math import Dot, Sum

from reproduction.models.accelerate.rewrites import merge_products, transpose_of
from reproduction.models.accelerate.small_batch_ops import DescentPass, FewRowsProduct, MomentumPass
from reproduction.models.graphs import Loss, Rule, Step, descent, descent_with_momentum

#: Above these batches, NumPy's BLAS is as fast, and it can use several threads.
LARGEST: dict[Rule, int] = {descent: 32, descent_with_momentum: 64}


class Use(NamedTuple):
    """``left`` times a form of W. Column sums multiply by a row of ones."""

    left: Tensor
    product: FewRowsProduct


def _use_of(W: Tensor, node: Apply) -> Use | None:
    if not isinstance(node.op, Dot) and not (isinstance(node.op, Sum) and node.op.axis == (0,)):
        return None
    right, transposed = node.inputs[-1], False
    while (source := transpose_of(right)) is not None:
        right, transposed = source, not transposed
    squared = right.owner is not None and right.owner.op == pt.sqr
    if (right.owner.inputs[0] if squared else right) is not W or node.out.dtype != "float32":
        return None
    left = node.inputs[0] if isinstance(node.op, Dot) else pt.ones((1, W.shape[int(transposed)]), W.dtype)
    return Use(left, FewRowsProduct(transposed, squared)) if left.dtype == "float32" else None


def _uses(W: Tensor, graph: FunctionGraph) -> dict[Tensor, Use]:
    return {node.out: use for node in graph.toposort() if (use := _use_of(W, node))}


def _are_all(uses: dict[Tensor, Use], W: Tensor, value: Tensor) -> bool:
    """The proof that the fast path applies: with the right operand of each use cut off, W is out of reach."""
    lefts = [use.left for out, use in uses.items() if isinstance(out.owner.op, Dot)]
    return bool(uses) and W not in set(ancestors([value, *lefts], blockers=uses))


def _factors(
    W: Tensor, uses: dict[Tensor, Use], gradients: dict[Tensor, Tensor], squared: bool
) -> list[Tensor]:
    """A and B, for which AᵀB is the gradient by W, or by W ∘ W, that comes from the uses of that form."""
    pairs = [
        [left, gradients[out]][:: -1 if product.transposed else 1]
        for out, (left, product) in uses.items()
        if product.squared == squared
    ]
    nothing = [[pt.zeros((0, size), W.dtype) for size in W.shape]]
    return [pt.concatenate(side) for side in zip(*pairs or nothing, strict=True)]


def step(rule: Rule, loss: Loss) -> Step | None:
    """``rule(loss)`` with one pass over each matrix, or None where that would be another step."""
    graph = FunctionGraph([*loss.parameters, *loss.constants, *loss.feeds], [loss.value], clone=False)
    uses = {W: _uses(W, graph) for W in loss.parameters if W.ndim == 2}
    products = {out: use.product for some in uses.values() for out, use in some.items()}
    if not all(_are_all(some, W, loss.value) for W, some in uses.items()):
        return None
    if rule is descent_with_momentum and any(product.squared for product in products.values()):
        return None

    plain = rule(loss)
    updates, scalars = dict(zip(plain.state, plain.updates, strict=True)), {f.name: f for f in plain.feeds}
    others = [p for p in loss.parameters if p not in uses]
    found = pt.grad(loss.value, [*products, *others], disconnected_inputs="ignore")
    gradients, rate = dict(zip([*products, *others], found, strict=True)), scalars["rate"]
    for out, product in products.items():
        gradients[out] = pt.atleast_2d(gradients[out])
        if rule is descent:
            gradients[out] = (2 * rate if product.squared else rate) * gradients[out]
    for p, v in zip(loss.parameters, plain.state[-len(loss.parameters) :], strict=True):
        if p in uses and rule is descent:
            sides = (side for squared in (False, True) for side in _factors(p, uses[p], gradients, squared))
            updates[p] = DescentPass()(p, *sides)
        elif p in uses:
            left, right = _factors(p, uses[p], gradients, False)
            updates[p], updates[v] = MomentumPass()(p, v, left, right, scalars["momentum"], rate)
        elif rule is descent:
            updates[p] = p - rate * gradients[p]
        else:
            updates[v] = scalars["momentum"] * v + gradients[p]
            updates[p] = p - rate * updates[v]
    return plain._replace(updates=_with_own_products(plain.state + plain.feeds, updates, list(uses)))


def _with_own_products(
    inputs: list[Tensor], updates: dict[Tensor, Tensor], weights: list[Tensor]
) -> list[Tensor]:
    graph = FunctionGraph(inputs, merge_products(inputs, list(updates.values())), clone=False)
    for W in weights:
        # From the last to the first, so that each replacement also reaches the operands of the later ones.
        for old, (left, product) in reversed(_uses(W, graph).items()):
            new = product(left, W)
            graph.replace(old, new if old.ndim == 2 else new[0])
    return list(graph.outputs)
