"""Lip reading in the ``improved`` track: each fold weighs its descriptors, and then chooses its network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from reproduction.datasets.splits import Data
from reproduction.experiments.lips import kernels
from reproduction.experiments.lips.kernels import Groups
from reproduction.experiments.lips.protocol import Describe, Descriptor, Fold, Method, Outcome
from reproduction.learning.procedure import classes_of, learn
from reproduction.running.runner import Runner
from reproduction.running.timing import kernel_seconds
from reproduction.search.plan import TimeAllowance

_resampled = partial(Descriptor, frames=20, segments=5)
#: The descriptors that a budget may name.
MENU = {
    "3 segments": [Descriptor(segments=3)],
    "20 frames, 3 segments": [_resampled(segments=3)],
    "20 frames, 5 segments": [_resampled()],
    "20 frames, 3 segments, 3 radii": [_resampled(segments=3, radius=radius) for radius in (1, 2, 3)],
    "20 frames, 5 segments, 3 radii": [_resampled(radius=radius) for radius in (1, 2, 3)],
    **{name: [_resampled(normalisations=(name,))] for name in ("centred", "paced", "moving")},
    "blurred": [_resampled(normalisations=("blurred",), radius=5)],
    "centred, paced and blurred": [_resampled(normalisations=("centred", "paced", "blurred"))],
}


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The network sees at most ``components`` principal components. ``penalties`` are for the SVM's C."""

    time: TimeAllowance
    components: int = 300
    descriptors: tuple[str, ...] = tuple(MENU)
    penalties: tuple[float, ...] = (0.1, 1.0, 10.0, 100.0)


_few = partial(Budget, penalties=(1.0, 10.0))
_NAMES = tuple(MENU)
_MOMENT = TimeAllowance(search=0.01, training=0.01, depths=(1,))
BUDGETS = {
    "smoke": _few(time=_MOMENT, components=8, descriptors=_NAMES[:2]),
    "quick": _few(time=TimeAllowance(search=2, training=3), components=200, descriptors=_NAMES[:3]),
    "standard": Budget(time=TimeAllowance(search=20, training=40), descriptors=("3 segments", *_NAMES[4:])),
    "large": Budget(time=TimeAllowance(search=600, training=600), components=1000),
}


@lru_cache(maxsize=1)
def _groups(describe: Describe, names: Sequence[str]) -> Groups:
    """They are large, so the four methods share them."""
    return kernels.cut([[describe(one) for one in MENU[name]] for name in names])


@dataclass(frozen=True)
class Weighed:
    svm: Outcome
    components: np.ndarray


def weigh(groups: Groups, fold: Fold, adapted: bool, budget: Budget) -> Weighed:
    """The SVM and the principal components on the weighted groups."""
    weights, X = kernels.weighted(groups, fold, adapted)
    shares = kernels.shares(weights, groups.traits, budget.descriptors)
    heaviest = max(budget.descriptors, key=shares["descriptor"].__getitem__)
    svm = replace(kernels.train_svm(X, fold, budget.penalties), descriptors=heaviest, shares=shares)
    return Weighed(svm, kernels.principal_components(X, fold, budget.components))


@dataclass(frozen=True)
class Weighted:
    """The SVM or the ``network``. Both of a fold ask for the same weighing, which runs once."""

    network: bool
    adapted: bool = False

    def settings(self, budget: str) -> object:
        sizes = BUDGETS[budget]
        return vars(sizes) | {"descriptors": {name: MENU[name] for name in sizes.descriptors}}

    def features(self, describe: Describe, budget: str) -> Groups:
        return _groups(describe, BUDGETS[budget].descriptors)

    def train(self, runner: Runner, features: Groups, fold: Fold, budget: str, seed: int) -> Outcome:
        estimate = 0 if self.network else self.estimate(features.X.shape, budget)
        weighed = runner.call(partial(weigh, features, fold, self.adapted, BUDGETS[budget]), estimate)
        if not self.network:
            return weighed.svm
        X, (rows, held) = weighed.components, fold.training_rows()
        data = Data(X[rows[~held]], fold.y[rows[~held]], X[rows[held]], fold.y[rows[held]])
        learned = learn(runner, classes_of(data), BUDGETS[budget].time, seed)
        chosen = Outcome(
            learned.network.predict(X[~fold.known]), weighed.svm.descriptors, settings=learned.settings
        )
        return replace(chosen, validation_error=learned.validation_error)

    def estimate(self, shape: tuple[int, ...], budget: str) -> float:
        rows, sizes = shape[0], BUDGETS[budget]
        if self.network:
            return sizes.time.seconds
        count = sum(len(MENU[name]) for name in sizes.descriptors)
        weighing = kernel_seconds(min(rows, kernels.WEIGHING_ROWS), count)
        return weighing + kernel_seconds(rows, count / 2 + len(sizes.penalties))


_svm, _msda = Weighted(network=False), Weighted(network=True)
SVM = Method("SVM, chosen descriptors", "improved", _svm, printed_row=1)
NETWORK = Method("Improved mSDA, chosen descriptors", "improved", _msda, "chosen_svm", printed_row=4)
_svm, _msda = replace(_svm, adapted=True), replace(_msda, adapted=True)
ADAPTED_SVM = Method("SVM, speaker-adapted", "improved", _svm, adapted=True)
ADAPTED_NETWORK = Method("Improved mSDA, speaker-adapted", "improved", _msda, "adapted_svm", adapted=True)
