"""Two studies of the improved search: whether its fitnesses predict the final error, and how it compares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reproduction.datasets.splits import Dataset, Split
from reproduction.experiments.tasks import Arrays, Settings
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.running.runner import Runner, Task
from reproduction.search import probes, rivals
from reproduction.search.effort import (
    DROPOUT,
    Effort,
    Plan,
    batch_size,
    candidate_seconds,
    finetuning_seconds,
)
from reproduction.search.rounds import ROUNDS, rounds
from reproduction.search.stacks import MSDA
from reproduction.search.trials import Entry, Trials, swarm_search, train_candidate

RIVALS = {"algorithm1": rivals.paper_search, "random": rivals.random_search, "tpe": rivals.tpe_search}
METHODS = ("swarm", *RIVALS)


@dataclass(frozen=True)
class Budget:
    """``stacks`` are each fine-tuned ``repeats`` times for ``epochs``. A search gets ``seconds``, planned."""

    stacks: int
    repeats: int
    epochs: int
    seeds: int
    seconds: float
    rows: int = 2000


BUDGETS = {
    "smoke": Budget(4, 2, 2, 2, 0.8, 200),
    "quick": Budget(16, 2, 20, 2, 15),
    "standard": Budget(48, 3, 30, 5, 45),
    "large": Budget(200, 5, 60, 20, 600, 10_000),
}


def arrays_of(dataset: Dataset, budget: Budget) -> dict[str, np.ndarray]:
    """Training and validation rows are pooled and split again, as some sets have few of the second kind."""
    pooled = Split(*map(np.concatenate, zip(dataset.train, dataset.valid, strict=True)))
    order = np.random.default_rng(0).permutation(len(pooled.y))
    rows = min(budget.rows, 2 * len(order) // 3)
    train, valid = pooled.take(order[:rows]), pooled.take(order[rows : 2 * rows])
    return Dataset(dataset.name, train, valid, dataset.test).without_test_labels()


class _AllRows(Plan):
    @property
    def search_rows(self) -> int:
        return self.rows


def _plan(data: Arrays, seconds: float) -> Plan:
    return _AllRows.of(Effort(seconds, 0), data["X"])


def _finetuned(stack: StackedAutoencoder, data: Arrays, plan: Plan, epochs: int, seed: int) -> Any:
    """One fixed recipe, so that only the stack differs."""
    settings: dict[str, Any] = {name: getattr(stack, name) for name in ("batch_size", "backend")}
    settings |= {"learning_rate": 0.01 * plan.pace, "input_noise": 1.6 * plan.spread, "dropout": DROPOUT}
    return FineTunedClassifier(
        stack, **settings, optimizer="adam", epochs=epochs, validation_fraction=0, random_state=seed
    ).fit(data["X"], data["y"])


def _builder(plan: Plan, seed: int, backend: str) -> rivals.Build:
    shared: dict[str, Any] = MSDA | {
        "batch_size": batch_size(plan.rows),
        "backend": backend,
        "random_state": seed,
    }
    return lambda settings: StackedAutoencoder(**shared, **settings)


def rate_stack(
    data: Arrays, settings: Settings, repeats: int, epochs: int, seed: int, backend: str
) -> dict[str, Any]:
    """Each fitness of one stack, and its validation error after fine-tuning with other seeds."""
    plan = _plan(data, 0)
    stack = _builder(plan, seed, backend)(settings)
    scores = list(rounds(stack, data, plan.probe))
    tuned = (_finetuned(stack, data, plan, epochs, seed + 1 + repeat) for repeat in range(repeats))
    return {
        "labelled": scores[-1].fitness,
        "first_round": scores[0].fitness,
        "label_free": probes.label_free_probe(stack, data).fitness,
        "paper": stack.objective(data["X"])[-1],
        "errors": [probes.judged(model, data["X_val"], data["y_val"]).error for model in tuned],
    }


def rate_stacks(runner: Runner, data: Arrays, budget: Budget, seed: int) -> list[dict[str, Any]]:
    """:func:`rate_stack` for random stacks from the space of a search."""
    plan, rng = _plan(data, budget.seconds), np.random.default_rng([seed, 1])
    known = {name: rows for name, rows in data.items() if name != "X_test"}
    key = runner.share(known | probes.clusters(data["X"], data["X_val"], seed))
    stacks = [plan.space.settings(rng.random(plan.space.dimensions)) for _ in range(budget.stacks)]
    shared = {"repeats": budget.repeats, "epochs": budget.epochs, "seed": seed}
    planned = _typical_seconds(plan, budget.repeats * budget.epochs)
    results = runner.run(Task(rate_stack, key, {"settings": one, **shared}, planned) for one in stacks)
    return [
        {"settings": one, **{k: value.tolist() for k, value in result.items() if not k.endswith("seconds")}}
        for one, result in zip(stacks, results, strict=True)
    ]


def _incumbents(history: Sequence[Entry]) -> list[Entry]:
    """After each candidate, the fully trained one that the search would return."""
    best = [history[0]]
    for entry in history[1:]:
        loss = "objective" if "objective" in entry else "fitness"
        better = entry["rounds"] == len(ROUNDS) and entry[loss] < best[-1][loss]
        best.append(entry if better else best[-1])
    return best


def run_search(
    data: Arrays, method: str, seconds: float, epochs: int, seed: int, backend: str
) -> dict[str, Any]:
    """One whole search. Its pick is trained again with a new seed, fine-tuned, and predicts the test rows."""
    plan = _plan(data, seconds)
    trials = Trials(plan, lambda given, _: train_candidate(data, **given, seed=seed, backend=backend))
    if method == "swarm":
        swarm_search(trials, seed)
    else:
        RIVALS[method](trials, _builder(plan, seed, backend), data, seed)
    best = _incumbents(trials.history)
    stack = _builder(plan, seed + 1000, backend)(best[-1]["settings"])
    stack.set_params(epochs=sum(added for added, _ in ROUNDS)).fit(data["X"])
    return {
        "spent": [entry["spent"] for entry in trials.history],
        "fitness": [entry["fitness"] for entry in best],
        "error": [entry["error"] for entry in best],
        **best[-1]["settings"],
        "predictions": _finetuned(stack, data, plan, epochs, seed).predict(data["X_test"]),
    }


def run_searches(
    runner: Runner, data: Arrays, budget: Budget, seed: int
) -> dict[str, list[Mapping[str, Any]]]:
    """For each of :data:`METHODS`, the result of :func:`run_search` for each seed."""
    key, planned = (
        runner.share(data),
        budget.seconds + _typical_seconds(_plan(data, budget.seconds), budget.epochs),
    )
    shared = {"seconds": budget.seconds, "epochs": budget.epochs}

    def seeds_of(method: str) -> list[Any]:
        seeds = range(seed, seed + budget.seeds)
        return runner.run(
            Task(run_search, key, {"method": method, "seed": s, **shared}, planned) for s in seeds
        )

    return dict(zip(METHODS, runner.each(seeds_of, METHODS), strict=True))


def _typical_seconds(plan: Plan, epochs: int) -> float:
    widths = [plan.inputs, *[plan.space.units[1] // 3] * 2]
    return candidate_seconds(widths, plan.rows) + finetuning_seconds(widths, plan.rows, epochs)


def planned_seconds(data: Arrays, budget: Budget) -> dict[str, float]:
    """For each of the two studies."""
    plan = _plan(data, budget.seconds)
    return {
        "fitness": budget.stacks * _typical_seconds(plan, budget.repeats * budget.epochs),
        "methods": len(METHODS) * budget.seeds * (budget.seconds + _typical_seconds(plan, budget.epochs)),
    }
