"""Swarm-tuned marginalised stacked denoising auto-encoders, after Sui et al. 2017 and Amaral et al. 2013."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reproduction.errors import DivergenceError
    from reproduction.learning.estimator import SwarmFeatureLearner
    from reproduction.models.autoencoder import StackedAutoencoder
    from reproduction.models.classifier import FineTunedClassifier

__all__ = ["DivergenceError", "FineTunedClassifier", "StackedAutoencoder", "SwarmFeatureLearner"]

# Loaded on first use, so that listing the commands does not wait for scikit-learn and PyTensor.
_HOMES = {
    "DivergenceError": "errors",
    "FineTunedClassifier": "models.classifier",
    "StackedAutoencoder": "models.autoencoder",
    "SwarmFeatureLearner": "learning.estimator",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
