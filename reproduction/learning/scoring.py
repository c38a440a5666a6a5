"""Whether we were worth it, on rows that no fit saw: the model beside its rivals, the features beside PCA."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from reproduction.datasets.user import Training
from reproduction.learning.fitting import Targets, split
from reproduction.learning.rivals import affordable_rows, rival_guesses, rival_seconds
from reproduction.models.network import Network
from reproduction.search.ties import first_best

#: The most rows that are held out, and that the linear models train on.
HELD_ROWS, TRAINING_ROWS = 2000, 10_000
#: PCA keeps this share of the variance, in at most this many components.
VARIANCE, COMPONENTS = 0.95, 256
#: Without labels: the parts of the columns that are hidden in turn, and the most of each that are guessed.
PARTS, GUESSED = 4, 200
#: The most of the time that goes to each rival, to the linear models, and to the map of the features.
RIVAL_SHARE, LINEAR_SHARE, MAP_SHARE = 0.25, 0.05, 0.04
#: The seconds of the linear models for each value that they train on, and of the map for each row.
LINEAR_SECONDS, MAP_SECONDS = 1e-6, 0.004

Features = Callable[[np.ndarray], np.ndarray]
#: The rows that a linear model trains on, and those that choose its penalty.
Split = tuple[np.ndarray, np.ndarray]
#: The loss of each held-out row.
Losses = dict[str, np.ndarray]


@dataclass(frozen=True)
class Scores:
    """For each kind of feature, its losses, scaled so that the mean is in percent."""

    losses: Losses
    widths: dict[str, int]


@dataclass(frozen=True)
class Answers:
    """Each model's ``guesses`` at the ``truth``, and the labelled ``rows`` that it trained on.

    With ``classes``, both are places among them.
    """

    truth: np.ndarray
    guesses: dict[str, np.ndarray]
    rows: dict[str, int]
    classes: np.ndarray | None

    @property
    def losses(self) -> Losses:
        """100 for a wrong class, or the squared error."""
        gaps = {model: guesses - self.truth for model, guesses in self.guesses.items()}
        return {model: gap**2 if self.classes is None else 100.0 * (gap != 0) for model, gap in gaps.items()}


def _kinds(network: Network, X: np.ndarray, seed: int) -> dict[str, Features]:
    pca = PCA(min(COMPONENTS, *X.shape), svd_solver="randomized", random_state=seed)
    with np.errstate(invalid="ignore"):
        kept = 1 + np.searchsorted(pca.fit(X).explained_variance_ratio_.cumsum(), VARIANCE)
    return {"raw": lambda X: X, "pca": lambda X: pca.transform(X)[:, :kept], "learned": network.codes}


def _guess(known: np.ndarray, targets: np.ndarray, held: np.ndarray, split: Split) -> np.ndarray:
    """A linear model's guesses for ``held``, with the penalty that does best on a ``split`` of ``known``."""
    # Centred, with rows of length 1 on average, so that one list of penalties suits all features.
    centre, length = known.mean(axis=0), np.sqrt(known.var(axis=0).sum()) or 1
    known, held = (known - centre) / length, (held - centre) / length
    model = LogisticRegression() if targets.ndim == 1 else Ridge()
    train, valid = split

    # A weight on every row divides the penalty, whose own argument differs between scikit-learn's versions.
    def loss(weight: float) -> float:
        model.fit(known[train], targets[train], sample_weight=weight)
        guesses = model.predict(known[valid]).reshape(targets[valid].shape)
        return np.mean(guesses != targets[valid] if targets.ndim == 1 else (guesses - targets[valid]) ** 2)

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        best = first_best((0.1, 1.0, 10.0, 100.0, 1000.0), loss)
        return model.fit(known, targets, sample_weight=best).predict(held)


def _unexplained(
    kinds: dict[str, Features], seen: np.ndarray, unseen: np.ndarray, parts: list[np.ndarray], split: Split
) -> dict[str, np.ndarray]:
    """Each of the ``parts`` of the columns in turn is set to its mean, and guessed from what is left."""
    means, of_mean = seen.mean(axis=0), 0.0
    errors = {kind: np.zeros(len(unseen)) for kind in kinds}
    for hidden in parts:
        guessed, left = hidden[:GUESSED], np.isin(np.arange(len(means)), hidden, invert=True)
        truth = unseen[:, guessed]
        rest, unseen_rest = (np.where(left, rows, means) for rows in (seen, unseen))
        of_mean += np.square(truth - means[guessed]).sum(axis=1).mean()
        for kind, features in kinds.items():
            guess = _guess(features(rest), seen[:, guessed], features(unseen_rest), split)
            errors[kind] += np.square(guess.reshape(truth.shape) - truth).sum(axis=1)
    return {kind: 100 * error / (of_mean or 1) for kind, error in errors.items()}


@dataclass(frozen=True)
class Assessment:
    """Models train on the shuffled rows ``known``, and are scored on those ``held``, within ``time``."""

    data: Training
    targets: Targets
    known: np.ndarray
    held: np.ndarray
    time: float
    seed: int

    @cached_property
    def _usable(self) -> np.ndarray:
        labelled = self.known[self.targets.known[self.known]]
        return labelled if len(labelled) else self.known

    def _first(self, rows: int) -> np.ndarray:
        """With a row of each class that they would lack."""
        first = np.arange(len(self._usable)) < rows
        if self.targets.classes is not None:
            first[np.unique(self.targets.y[self._usable], return_index=True)[1]] = True
        return self._usable[first]

    @property
    def _sizes(self) -> tuple[int, int, int]:
        return (
            self.data.X.shape[1],
            0 if self.targets.classes is None else len(self.targets.classes),
            len(self.held),
        )

    @cached_property
    def _rival_rows(self) -> dict[str, int]:
        names = ("boosting", "svm", "guess") * bool(self.targets.known.any())
        return {
            name: affordable_rows(name, len(self._usable), *self._sizes, RIVAL_SHARE * self.time)
            for name in names
        }

    @property
    def _linear_row_seconds(self) -> float:
        return LINEAR_SECONDS * (3 * self.data.X.shape[1] + 128)

    @property
    def _linear_rows(self) -> int:
        affordable = np.clip(LINEAR_SHARE * self.time / self._linear_row_seconds, 1000, TRAINING_ROWS)
        return min(len(self._usable), int(affordable))

    @property
    def map_rows(self) -> int:
        return min(len(self.held), int(np.clip(MAP_SHARE * self.time / MAP_SECONDS, 100, 1000)))

    @property
    def seconds(self) -> float:
        """The estimate for all of it."""
        rivals = sum(rival_seconds(name, rows, *self._sizes) for name, rows in self._rival_rows.items())
        return rivals + self._linear_rows * self._linear_row_seconds + MAP_SECONDS * self.map_rows

    def _raw(self, rows: np.ndarray) -> np.ndarray:
        return self.data.X[rows].toarray() if sparse.issparse(self.data.X) else self.data.X[rows]

    def answers(self, network: Network) -> Answers | None:
        """None without labels."""
        if not self._rival_rows:
            return None
        y, classes, unseen = self.targets.y, self.targets.classes, self._raw(self.held)
        ours = network.predict(unseen) if classes is None else network.probabilities(unseen).argmax(axis=1)
        guesses, counts = {"network": ours}, {"network": len(self._usable)}
        for name, most in self._rival_rows.items():
            counts[name] = len(rows := self._first(most))
            X = np.empty((len(rows), 1)) if name == "guess" else self._raw(rows)
            guesses[name] = rival_guesses(name, X, y[rows], classes is not None, unseen, self.seed)
        return Answers(y[self.held], guesses, counts, classes)

    def features(self, network: Network) -> Scores:
        """With classes, the errors of a logistic regression on each kind of feature.

        Otherwise the squared errors of a ridge regression, as a share of those of the mean. Without labels it
        guesses hidden columns.
        """
        rng, rows, groups = np.random.default_rng(self.seed), self._first(self._linear_rows), self.data.groups
        parts = split(self.targets.take(rows), None if groups is None else groups[rows], HELD_ROWS, rng)
        assert network.scaling
        seen, unseen = network.scaling(self.data.X[rows]), network.scaling(self.data.X[self.held])
        kinds, y, truth = _kinds(network, seen, self.seed), self.targets.y[rows], self.targets.y[self.held]
        widths = {kind: features(seen[:1]).shape[1] for kind, features in kinds.items()}
        if network.target == "classes":
            wrong = {kind: _guess(f(seen), y, f(unseen), parts) != truth for kind, f in kinds.items()}
            return Scores({kind: 100.0 * errs for kind, errs in wrong.items()}, widths)
        if network.target == "quantity":
            y, truth = ((values - y.mean()) / (y.std() or 1) for values in (y, truth))
            gaps = {
                kind: _guess(f(seen), y[:, None], f(unseen), parts).ravel() - truth
                for kind, f in kinds.items()
            }
            return Scores(
                {kind: 100 * gap**2 / (np.mean(truth**2) or 1) for kind, gap in gaps.items()}, widths
            )

        # The one-hot columns of one text column are hidden together, since each gives the others away.
        sources = self.data.schema.sources
        quarters = np.array_split(rng.permutation(np.unique(sources)), PARTS)
        hidden = [rng.permutation(np.flatnonzero(np.isin(sources, one))) for one in quarters if len(one)]
        return Scores(_unexplained(kinds, seen, unseen, hidden, parts), widths)
