"""Rating random stacks by each fitness, and running each search at the same cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np

from reproduction.datasets.splits import Data, Dataset, Split
from reproduction.experiments.searches.methods import METHODS
from reproduction.experiments.searches.plan import STAGES, Plan, finetuning_seconds
from reproduction.experiments.searches.trials import Trials, judged, label_free_probe, stages
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.running.runner import Runner, Task
from reproduction.search.fitness import clusters
from reproduction.search.space import Choice

DROPOUT = 0.1


@dataclass(frozen=True, kw_only=True)
class Budget:
    """``stacks`` are each fine-tuned ``repeats`` times for ``epochs``. A search gets ``seconds``."""

    stacks: int
    repeats: int
    epochs: int
    seeds: int
    seconds: float
    rows: int = 2000


BUDGETS = {
    "smoke": Budget(stacks=4, repeats=2, epochs=2, seeds=2, seconds=0.8, rows=200),
    "quick": Budget(stacks=16, repeats=2, epochs=20, seeds=2, seconds=15),
    "standard": Budget(stacks=48, repeats=3, epochs=30, seeds=5, seconds=45),
    "large": Budget(stacks=200, repeats=5, epochs=60, seeds=20, seconds=600, rows=10_000),
}
#: A plan's seconds fix how much work is done. That work takes about this share of them.
SHARE_TAKEN = 0.45


@dataclass(frozen=True)
class Rated:
    """Each fitness of one stack, and its validation ``errors`` after fine-tuning with other seeds."""

    settings: Choice
    labelled: float
    first_round: float
    label_free: float
    paper: float
    errors: list[float]


@dataclass(frozen=True)
class Run(Choice):
    """A search's last pick. After each candidate: the seconds ``spent``, and the pick's scores so far."""

    spent: list[float]
    fitness: list[float]
    error: list[float]
    predictions: np.ndarray | None = None


def data_of(dataset: Dataset, budget: Budget) -> Data:
    """Training and validation rows are pooled and split again, as some sets have few of the second kind."""
    pooled = Split(*map(np.concatenate, zip(dataset.train, dataset.valid, strict=True)))
    order = np.random.default_rng(0).permutation(len(pooled.y))
    rows = min(budget.rows, 2 * len(order) // 3)
    return Data(*pooled.take(order[:rows]), *pooled.take(order[rows : 2 * rows]), dataset.test.X)


def _plan(data: Data, budget: Budget) -> Plan:
    return Plan.of(budget.seconds, data.X)


def _tuned(stack: StackedAutoencoder, data: Data, plan: Plan, epochs: int, seed: int) -> FineTunedClassifier:
    """One fixed recipe, so that only the stack differs."""
    recipe = replace(plan.probe, epochs=epochs, learning_rate=0.01 * plan.pace, input_noise=1.6 * plan.spread)
    model = FineTunedClassifier.of(stack, replace(recipe, dropout=DROPOUT), seed, stack.backend)
    return model.fit(data.X, data.y)


def stack_seconds(data: Data, budget: Budget, finetunings: int) -> float:
    """The estimate for a stack of typical size."""
    plan = _plan(data, budget)
    units = [plan.cube.units[1] // 3] * 2
    finetuning = finetuning_seconds([plan.inputs, *units], plan.rows, finetunings * budget.epochs)
    return SHARE_TAKEN * (plan.cost(units) + finetuning)


def search_seconds(data: Data, budget: Budget) -> float:
    """The estimate for one search, with the training of its pick."""
    return SHARE_TAKEN * budget.seconds + stack_seconds(data, budget, 1)


def rate_stack(data: Data, choice: Choice, budget: Budget, seed: int, backend: str) -> Rated:
    plan = _plan(data, budget)
    stack = StackedAutoencoder.of(plan.stack(choice), seed, backend)
    scores = list(stages(stack, data, plan.probe))
    tuned = (_tuned(stack, data, plan, budget.epochs, seed + 1 + repeat) for repeat in range(budget.repeats))
    fitnesses = scores[-1].fitness, scores[0].fitness, label_free_probe(stack, data).fitness
    errors = [judged(model, data.X_val, data.y_val).error for model in tuned]
    return Rated(choice, *fitnesses, stack.objective(data.X)[-1], errors)


def rate_stacks(runner: Runner, budget: Budget, seed: int, data: Data) -> list[Rated]:
    """Random stacks from the space of a search."""
    cube, rng = _plan(data, budget).cube, np.random.default_rng([seed, 1])
    known = Data(data.X, data.y, data.X_val, data.y_val, clusters=clusters(data.X, data.X_val, seed))
    choices = [cube.choice(rng.random(cube.dimensions)) for _ in range(budget.stacks)]
    calls = (partial(rate_stack, known, choice, budget, seed, runner.backend) for choice in choices)
    return runner.run([Task(call, stack_seconds(data, budget, budget.repeats)) for call in calls])


def run_search(data: Data, method: str, budget: Budget, seed: int, backend: str) -> Run:
    """One whole search. Its pick is trained again with a new seed, fine-tuned, and predicts the test rows."""
    trials = Trials(Runner(backend), data, plan := _plan(data, budget), seed)
    losses, tried = METHODS[method].search(trials), trials.history

    def better(best: int, new: int) -> int:
        return new if tried[new].rounds == STAGES and losses[new] < losses[best] else best

    picks = [tried[at] for at in accumulate(range(len(tried)), better)]
    last = picks[-1].settings
    assert isinstance(last, Choice)
    stack = StackedAutoencoder.of(plan.stack(last), seed + 1000, backend).fit(data.X)
    return Run(
        **vars(last),
        spent=[one.spent for one in tried],
        fitness=[one.fitness for one in picks],
        error=[one.error for one in picks],
        predictions=_tuned(stack, data, plan, budget.epochs, seed).predict(data.X_test),
    )


def run_searches(runner: Runner, budget: Budget, seed: int, data: Data) -> dict[str, Sequence[Run]]:
    """For each method, a run for each seed."""
    seeds = range(seed, seed + budget.seeds)

    def tasks(method: str) -> list[Task[Run]]:
        calls = (partial(run_search, data, method, budget, one, runner.backend) for one in seeds)
        return [Task(call, search_seconds(data, budget)) for call in calls]

    return dict(zip(METHODS, runner.each(runner.run, map(tasks, METHODS)), strict=True))
