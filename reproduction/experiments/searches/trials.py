"""Trying one stack after another, with a probe after each stage, so that a weak one stops early."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from deap import tools

from reproduction.datasets.splits import Data
from reproduction.errors import DivergenceError
from reproduction.experiments.searches.plan import PROBE_EPOCHS, STAGE_EPOCHS, STAGES, Plan
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.settings import Finetuning, Stack
from reproduction.running.runner import Runner
from reproduction.search.fitness import Score, brier_losses, cluster_losses
from reproduction.search.space import Candidate, Choice
from reproduction.search.swarm import Standing, fly

#: A candidate goes on if it is among this share of the best that reached the stage before it.
SURVIVORS = 1 / 3


def judged(model: FineTunedClassifier, X: np.ndarray, y: np.ndarray) -> Score:
    probabilities, truth = model.predict_proba(X), y[:, None] == model.classes_
    wrong = model.classes_[probabilities.argmax(axis=1)] != y
    return Score(float(brier_losses(probabilities, truth).mean()), 100 * float(wrong.mean()))


def labelled_probe(stack: StackedAutoencoder, data: Data, finetuning: Finetuning) -> Score:
    """Fine-tune a copy briefly. A linear probe would miss what fine-tuning can make of a stack."""
    model = FineTunedClassifier.of(stack, finetuning, stack.random_state, stack.backend)
    return judged(model.fit(data.X, data.y), data.X_val, data.y_val)


def label_free_probe(stack: StackedAutoencoder, data: Data) -> Score:
    return Score(
        float(cluster_losses(stack.transform(data.X), stack.transform(data.X_val), data.clusters).mean())
    )


def stages(stack: StackedAutoencoder, data: Data, probe: Finetuning, probed: bool = True) -> Iterator[Score]:
    """Train ``stack`` on, and yield its score after each stage, or after the last alone if not ``probed``.

    A stack that diverges ends with the worst score.
    """
    try:
        for number, (epochs, probe_epochs) in enumerate(zip(STAGE_EPOCHS, PROBE_EPOCHS, strict=True), 1):
            stack.set_params(epochs=epochs, warm_start=True).fit(data.X)
            if probed or number == STAGES:
                yield labelled_probe(stack, data, replace(probe, epochs=probe_epochs))
    except DivergenceError:
        yield Score(np.inf)


def train_candidate(
    data: Data, stack: Stack, probe: Finetuning, limits: Sequence[float], seed: int, backend: str
) -> list[Score]:
    """The score after each stage, up to the first whose fitness is above its limit."""
    scores = []
    for at, score in enumerate(stages(StackedAutoencoder.of(stack, seed, backend), data, probe)):
        scores.append(score)
        if at < len(limits) and score.fitness > limits[at]:
            break
    return scores


def cutoffs(curves: Sequence[Sequence[float]]) -> list[float]:
    """The fitness to reach in each stage but the last, given the earlier candidates' in theirs."""
    reached = ([curve[at] for curve in curves if len(curve) > at] for at in range(STAGES - 1))
    return [sorted(scores)[int(SURVIVORS * len(scores))] if scores else np.inf for scores in reached]


def standing(candidate: Candidate) -> Standing:
    finite = np.isfinite(candidate.fitness)
    return Standing((candidate.rounds, candidate.fitness) if finite else (0, np.inf))


class Trials:
    """A search may spend ``plan.seconds`` estimated seconds.

    A candidate starts only if its full training would fit into them; the first always does.
    """

    def __init__(self, runner: Runner, data: Data, plan: Plan, seed: int) -> None:
        self.runner, self.data, self.plan, self.seed = runner, data, plan, seed
        self.history: list[Candidate] = []
        self.spent = 0.0

    def affords(self, choice: Choice, probed: bool = True) -> bool:
        cost = self.plan.cost(choice.hidden_units, probed=probed)
        if not self.history:
            return True
        return len(self.history) < self.plan.candidates and self.spent + cost <= self.plan.seconds

    def add(self, choice: Choice, scores: list[Score], cost: float, rounds: int, generation: int = 0) -> None:
        self.spent += cost
        curve, error = tuple(score.fitness for score in scores), scores[-1].error
        self.history.append(Candidate(choice, curve[-1], generation, curve, rounds, error, self.spent))

    def attempt(self, position: np.ndarray, generation: int) -> Standing | None:
        """Train a candidate for as long as it keeps up with the earlier ones. None says that time is up."""
        plan, choice = self.plan, self.plan.cube.choice(position)
        if not self.affords(choice):
            return None
        stack, limits = plan.stack(choice), cutoffs([candidate.curve for candidate in self.history])
        call = partial(train_candidate, self.data, stack, plan.probe, limits, self.seed, self.runner.backend)
        # Two candidates in three stop after the first stage.
        scores = self.runner.call(call, 0.55 * plan.cost(choice.hidden_units))
        self.add(choice, scores, plan.cost(choice.hidden_units, len(scores)), len(scores), generation)
        return standing(self.history[-1])


def swarm_search(trials: Trials) -> tools.Logbook:
    """Fill ``trials.history`` by the improved swarm."""
    return fly(trials.attempt, trials.plan.cube, np.random.default_rng(trials.seed))
