"""How the ``paper`` track trains a stack on all the rows, in every study. No task sees a test label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reproduction.datasets.splits import Data, no_rows
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.settings import Finetuning, Settings, Stack
from reproduction.running.timing import finetuning_seconds, pretraining_seconds


@dataclass(frozen=True, kw_only=True)
class Training:
    pretraining_epochs: int
    finetuning_epochs: int
    pretraining_batch: int = 20
    finetuning_batch: int = 100
    finetuning_rate: float = 0.3
    momentum: float = 0.9

    @property
    def finetuning(self) -> Finetuning:
        epochs, batch, rate = self.finetuning_epochs, self.finetuning_batch, self.finetuning_rate
        return Finetuning(epochs=epochs, batch_size=batch, learning_rate=rate, momentum=self.momentum)

    def settings(self, stack: Stack) -> Settings:
        pretraining = replace(stack, epochs=self.pretraining_epochs, batch_size=self.pretraining_batch)
        return Settings(pretraining, self.finetuning)

    def seconds(self, widths: Sequence[float], rows: int, finetunings: float = 1) -> float:
        first = pretraining_seconds(widths, rows, self.pretraining_epochs, self.pretraining_batch, "sgd")
        epochs = finetunings * self.finetuning_epochs
        return first + finetuning_seconds(widths, rows, epochs, self.finetuning_batch, "sgd")


@dataclass(frozen=True)
class Trained:
    """``filters`` are the first units of layer 1, before fine-tuning. ``saturated`` is a percentage."""

    validation_error: float
    best_epoch: int
    predictions: np.ndarray
    filters: np.ndarray
    saturated: float


def finetuned(stack: StackedAutoencoder, data: Data, settings: Settings, seed: int) -> FineTunedClassifier:
    """The validation rows choose the epoch. An unfitted ``stack`` is pre-trained first."""
    assert settings.finetuning
    model = FineTunedClassifier.of(stack, settings.finetuning, seed, stack.backend)
    return model.fit(data.X, data.y, X_val=data.X_val, y_val=data.y_val)


def train_classifier(data: Data, settings: Settings, seed: int, backend: str, filters: int = 0) -> Trained:
    """Pre-train and fine-tune, and predict any test rows."""
    model = finetuned(StackedAutoencoder.of(settings.stack, None, backend), data, settings, seed)
    predictions = model.predict(data.X_test) if len(data.X_test) else no_rows()
    first_units = model.autoencoder_.weights_[0].T[:filters]
    error, saturated = 100 * min(model.validation_errors_), model.autoencoder_.network_.saturation(data.X_val)
    return Trained(error, model.best_epoch_, predictions, first_units, saturated)
