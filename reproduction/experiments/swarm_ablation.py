"""Why Algorithm 1 ends behind the expert: each of its moves, made alone. No test row is used."""

from dataclasses import dataclass
from typing import Any

from reproduction.datasets.splits import Dataset
from reproduction.errors import DivergenceError
from reproduction.experiments.ablation import Budget, over_seeds
from reproduction.experiments.mnist import HUMAN
from reproduction.experiments.pso_msda import MSDA
from reproduction.experiments.saturation import saturation
from reproduction.experiments.tasks import Arrays, Settings
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.running.runner import Runner
from reproduction.search.space import Ranges

_MIDDLE, (_LEAST, _MOST) = HUMAN["noise"], Ranges().noise


@dataclass(frozen=True)
class Variant:
    """``widths`` are shares of the budget's units. With no ``noise``, the stack is of the expert's kind."""

    widths: tuple[float, ...]
    noise: tuple[float, ...] = ()

    def stack(self, units: int) -> dict[str, Any]:
        kind = MSDA | {"noise": list(self.noise)} if self.noise else {}
        return HUMAN | kind | {"hidden_units": [max(1, round(share * units)) for share in self.widths]}


#: For each depth: the expert's kind, the kind that the swarm searches, and the move that it made on MNIST.
VARIANTS = {
    "1 layer: the expert's kind": Variant((1,)),
    "1 layer: the swarm's kind": Variant((1,), (_MIDDLE,)),
    "1 layer: the least noise": Variant((1,), (_LEAST,)),
    "2 layers: the expert's kind": Variant((1, 1)),
    "2 layers: the swarm's kind": Variant((1, 1), (_MIDDLE,) * 2),
    "2 layers: a narrow, noisy first": Variant((0.2, 1), (_MOST, _MIDDLE)),
    "3 layers: the expert's kind": Variant((1, 1, 1)),
    "3 layers: the swarm's kind": Variant((1, 1, 1), (_MIDDLE,) * 3),
    "3 layers: a narrow, noisy second": Variant((1, 0.2, 1), (_MIDDLE, _MOST, _MIDDLE)),
}


def rate_stack(
    data: Arrays, stack: Settings, finetuning: Settings, seed: int, backend: str
) -> dict[str, Any]:
    """The paper's fitness and the saturation after pre-training, and the fine-tuned validation error."""
    try:
        layers = StackedAutoencoder(**stack, backend=backend, random_state=seed).fit(data["X"])
        saturated = saturation(list(zip(layers.weights_, layers.hidden_biases_, strict=True)), data["X"])
        result = {"fitness": layers.objective(data["X"])[-1], "saturated": saturated}
        tuned = FineTunedClassifier(layers, **finetuning, backend=backend, random_state=seed)
        tuned.fit(data["X"], data["y"], X_val=data["X_val"], y_val=data["y_val"])
    except DivergenceError as error:
        return {"diverged": str(error)}
    return result | {"finetuned": 100 * min(tuned.validation_errors_)}


def _seconds(variant: Variant, dataset: Dataset, budget: Budget) -> float:
    rows, inputs = dataset.train.X[: budget.rows].shape
    return budget.training.seconds([inputs, *variant.stack(budget.units)["hidden_units"]], rows)


def planned_seconds(dataset: Dataset, budget: Budget) -> float:
    return budget.seeds * sum(_seconds(variant, dataset, budget) for variant in VARIANTS.values())


def run(runner: Runner, dataset: Dataset, budget: Budget, seed: int) -> dict[str, list[Any]]:
    """For each of the ``VARIANTS``, the result of :func:`rate_stack` for each seed."""
    rows = {
        row: (budget.training.arguments(variant.stack(budget.units)), _seconds(variant, dataset, budget))
        for row, variant in VARIANTS.items()
    }
    return over_seeds(runner, rate_stack, rows, dataset, budget, seed)
