"""Lip reading in the ``paper`` track: a linear SVM on each of two descriptors, and the swarm's mSDA."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.preprocessing import MinMaxScaler

from reproduction.datasets.splits import Data
from reproduction.experiments.lips.protocol import Describe, Descriptor, Fold, Method, OneTask, Outcome
from reproduction.experiments.lips.svm import train_svm
from reproduction.experiments.pso_msda import Swarm, search, train_best
from reproduction.experiments.reading import Reading, Sizes
from reproduction.experiments.training import Training
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.settings import Settings, Stack
from reproduction.running.runner import Runner
from reproduction.search.space import Ranges
from reproduction.search.ties import first_best


@dataclass(frozen=True, kw_only=True)
class Budget:
    """A swarm for each of ``depths``; ``rates`` for fine-tuning; ``penalties`` for the SVM's C."""

    swarm: Swarm
    training: Training
    depths: tuple[int, ...] = (1, 2, 3)
    rates: tuple[float, ...] = (0.01, 0.03, 0.1, 0.3)
    penalties: tuple[float, ...] = (0.1, 1.0, 10.0, 100.0)

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.swarm, self.training, rates=self.rates)

    def training_seconds(self, shape: tuple[int, ...], depth: int, stack: Stack | None = None) -> float:
        """For a typical stack, unless one is given."""
        widths = [shape[1], *stack.hidden_units] if stack else self.swarm.typical_widths(shape[1], depth)
        return self.training.seconds(widths, shape[0], 1 + 0.8 * len(self.rates))


_training = partial(Training, finetuning_batch=50)
BUDGETS = {
    "smoke": Budget(
        swarm=Swarm(particles=2, generations=2, epochs=1, rows=40, ranges=Ranges(units=(8, 16))),
        training=_training(pretraining_epochs=1, finetuning_epochs=3),
        depths=(1,),
        rates=(0.1,),
        penalties=(1.0, 10.0),
    ),
    "quick": Budget(
        swarm=Swarm(particles=4, generations=3, epochs=1, rows=300, ranges=Ranges(units=(100, 400))),
        training=_training(pretraining_epochs=5, finetuning_epochs=50),
        depths=(1, 2),
        rates=(0.03, 0.1, 0.3),
    ),
    "standard": Budget(
        swarm=Swarm(particles=8, generations=6, epochs=2, rows=600, ranges=Ranges(units=(100, 1500))),
        training=_training(pretraining_epochs=20, finetuning_epochs=120),
    ),
    "large": Budget(
        swarm=Swarm(particles=20, generations=20, epochs=10),
        training=_training(pretraining_epochs=100, finetuning_epochs=300),
    ),
}


def train_mlp(data: Data, held: np.ndarray, stack: Stack, budget: Budget, seed: int, backend: str) -> Outcome:
    """Pre-train, let the ``held`` rows choose the rate and the epochs, and fine-tune on all rows.

    That last run has nothing to stop it, and can collapse at a high rate. If it fits the training speakers
    worse than the validated network does, that one is kept.
    """
    X, y, training = data.X, data.y, budget.training
    stack = training.settings(stack).stack
    pretrained = StackedAutoencoder.of(stack, seed, backend).fit(X)

    def mlp(rate: float, epochs: int = training.finetuning_epochs) -> FineTunedClassifier:
        finetuning = replace(training.finetuning, learning_rate=rate, epochs=epochs)
        return FineTunedClassifier.of(pretrained, finetuning, seed, backend)

    trials = [mlp(rate).fit(X[~held], y[~held], X_val=X[held], y_val=y[held]) for rate in budget.rates]
    best = first_best(trials, lambda trial: min(trial.validation_errors_))
    final = mlp(best.learning_rate, best.best_epoch_).fit(X, y)
    kept = first_best((final, best), lambda model: -model.score(X, y))
    return Outcome(
        kept.predict(data.X_test),
        finetuning_rate=best.learning_rate,
        best_epoch=best.best_epoch_,
        refitted=kept is final,
        validation_error=100 * min(best.validation_errors_),
        settings=Settings(stack),
    )


@dataclass(frozen=True)
class PsoMsda:
    """The swarm's network at the depth with the lowest validation error. It alone depends on the reading."""

    reading: Reading | None = None

    def settings(self, budget: str) -> Budget:
        if (reading := self.reading) is None:
            return BUDGETS[budget]
        return replace(BUDGETS[budget], swarm=reading.swarm, training=reading.tuned, rates=reading.rates)

    def features(self, describe: Describe, budget: str) -> np.ndarray:
        return np.sqrt(describe(Descriptor()))

    def train(self, runner: Runner, features: np.ndarray, fold: Fold, budget: str, seed: int) -> Outcome:
        (train, held), sizes = fold.training_rows(), self.settings(budget)
        scaled = MinMaxScaler(clip=True).fit(features[train]).transform
        data = Data(scaled(features[train]), fold.y[train], X_test=scaled(features[~fold.known]))

        def call(stack: Stack) -> partial[Outcome]:
            return partial(train_mlp, data, held, stack, sizes, seed, runner.backend)

        def at_depth(depth: int) -> Outcome:
            history = search(runner, data.X, depth, sizes.swarm, seed)
            seconds = partial(sizes.training_seconds, features.shape, depth)
            _, outcome, rejected = train_best(
                runner, history, call, seconds(), sizes.swarm.stack, seconds, sizes.swarm.retreat
            )
            return replace(outcome, rejected=rejected)

        return first_best(runner.each(at_depth, sizes.depths), lambda outcome: outcome.validation_error or 0)

    def estimate(self, shape: tuple[int, ...], budget: str) -> float:
        sizes = self.settings(budget)
        return sum(sizes.swarm.seconds(shape, n) + sizes.training_seconds(shape, n) for n in sizes.depths)


_svm = partial(OneTask, train_svm, options={name: budget.penalties for name, budget in BUDGETS.items()})
#: The paper averages over the clip. The source of its baseline keeps time.
SEGMENTED_SVM = Method("SVM, 3 segments", "paper", _svm(Descriptor(segments=3)))
POOLED_SVM = Method("SVM, clip mean", "paper", _svm(Descriptor()))
PSO_MSDA = Method("PSO-mSDA, clip mean", "paper", PsoMsda(), baseline="pooled", printed_row=4)


def under(reading: Reading, method: Method) -> Method:
    return replace(method, learner=PsoMsda(reading)) if isinstance(method.learner, PsoMsda) else method


def mark(reading: Reading, method: Method, budget: str) -> str:
    return reading.mark(lambda one: under(one, method).learner.settings(budget))
