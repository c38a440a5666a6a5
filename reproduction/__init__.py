"""Swarm-tuned marginalised stacked denoising auto-encoders, after Sui et al. 2017 and Amaral et al. 2013."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from reproduction.errors import DivergenceError as DivergenceError
    from reproduction.learning.estimator import SwarmClassifier as SwarmClassifier
    from reproduction.learning.estimator import SwarmFeatureLearner as SwarmFeatureLearner
    from reproduction.learning.estimator import SwarmRegressor as SwarmRegressor
    from reproduction.learning.lips.estimator import LipReader as LipReader
    from reproduction.models.autoencoder import StackedAutoencoder as StackedAutoencoder
    from reproduction.models.classifier import FineTunedClassifier as FineTunedClassifier

# Loaded on first use, so that listing the commands does not wait for scikit-learn and PyTensor.
_EXPORTS = {
    "errors": ["DivergenceError"],
    "learning.estimator": ["SwarmClassifier", "SwarmFeatureLearner", "SwarmRegressor"],
    "learning.lips.estimator": ["LipReader"],
    "models.autoencoder": ["StackedAutoencoder"],
    "models.classifier": ["FineTunedClassifier"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_EXPORTS)
