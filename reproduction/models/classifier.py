"""The MLP that starts from a stack's weights and is fine-tuned on labels."""

from dataclasses import KW_ONLY, dataclass
from math import ceil
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from reproduction.errors import UserError
from reproduction.models import adam
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.backends import compile_step, resolve_backend
from reproduction.models.checks import check_choice, check_count, check_number, draw_seed, validated
from reproduction.models.graphs import descent, descent_with_momentum, finetuning_loss
from reproduction.models.network import Network
from reproduction.models.rows import Rows
from reproduction.models.settings import Finetuning, stated
from reproduction.models.training import Loop, Scalars, initial_weights


@dataclass(eq=False, repr=False)
class FineTunedClassifier(ClassifierMixin, BaseEstimator):
    """A softmax layer on a stack's encoders, all trained together.

    Parameters
    ----------
    autoencoder : StackedAutoencoder or None
        A fitted stack is used as it is, and left unchanged. An unfitted one is cloned and pre-trained on the
        training rows; it takes this estimator's ``random_state`` and ``backend`` unless it sets its own.
        None is ``StackedAutoencoder()``.
    learning_rate, momentum : float
    epochs : int
        The most epochs. The weights kept are those of the first epoch with the lowest validation error.
    patience : int or None
        Stop after this many epochs without a lower validation error.
    batch_size : int
    validation_fraction : float
        The share of each class that is held out when ``fit`` gets no ``X_val``. If that is no row at all,
        the last epoch is kept.
    optimizer : {"sgd", "adam"}
        "adam" has a cosine decay over ``epochs``, centred inputs and no ``momentum``. It needs a
        ``learning_rate`` near 0.003.
    input_noise, dropout : float
        The σ of Gaussian noise on the inputs, and the share of hidden units that is dropped. For "adam".
    push : float
        Adversarial training, for "adam": each noisy row is moved this Euclidean distance in the direction
        that raises its loss most. A step then takes nearly twice as long.
    backend : {"auto", "c", "numba", "jax"}
    random_state : int, RandomState or None

    Attributes
    ----------
    autoencoder_ : StackedAutoencoder
        The stack before fine-tuning.
    weights_, biases_ : lists of arrays
        The hidden layers, each (inputs, units) and (units,), and then the output layer.
    network_ : Network
        The same, with the classes.
    validation_errors_ : list of float
        The share of wrong validation rows after each epoch.
    best_epoch_ : int
        The epoch kept, counted from 1.
    classes_ : array of shape (classes,)
    backend_ : str

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = FineTunedClassifier(StackedAutoencoder(50), random_state=0).fit(X / 16, y)
    >>> model.predict(X[:3] / 16).tolist()
    [0, 1, 2]
    """

    autoencoder: StackedAutoencoder | None = None
    _: KW_ONLY
    learning_rate: float = 0.1
    momentum: float = 0.9
    epochs: int = 50
    patience: int | None = None
    batch_size: int = 50
    validation_fraction: float = 0.1
    optimizer: str = "sgd"
    input_noise: float = 0.0
    dropout: float = 0.0
    push: float = 0.0
    backend: str = "auto"
    random_state: Any = None

    @classmethod
    def of(cls, stack: StackedAutoencoder, finetuning: Finetuning, seed: int, backend: str) -> Self:
        """A classifier with the optimiser of ``stack``, which holds no training rows out."""
        model = cls(
            stack, validation_fraction=0, optimizer=stack.optimizer, backend=backend, random_state=seed
        )
        return model.set_params(**stated(finetuning))

    @property
    def network_(self) -> Network:
        return Network.of(self.weights_, self.biases_, self.classes_)

    def fit(self, X: Any, y: Any, *, X_val: Any = None, y_val: Any = None) -> Self:
        """Train on ``X`` of shape (samples, inputs). ``X_val`` and ``y_val`` only choose the epoch."""
        self._check_settings()
        if (X_val is None) != (y_val is None):
            raise UserError("Give both X_val and y_val, or neither.")
        X, y = validated(self, X, y, accept_sparse="csr")
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise UserError(f"y holds 1 class, {classes[0]}; a classifier needs at least 2.")
        backend, seed = resolve_backend(self.backend), draw_seed(self.random_state)
        split, start, order, noise = np.random.default_rng(seed).spawn(4)
        if X_val is None:
            held = self._hold_out(labels, split)
            X_val, y_val, X, labels = X[held], y[held], X[~held] if held.any() else X, labels[~held]
        else:
            X_val, y_val = validated(self, X_val, y_val, accept_sparse="csr", reset=False)
            if not np.isin(y_val, classes).any():
                raise UserError("No label in y_val occurs in y.")

        stack = self._pretrained(X, seed)
        state = [part for pair in stack.network_.layers for part in pair]
        state += [initial_weights(len(state[-1]), len(classes), start, gain=1), np.zeros(len(classes))]
        one_hot = sparse.csr_array((np.ones(len(labels), "f"), (np.arange(len(labels)), labels)))
        tables = {"x": Rows(X), "targets": Rows(one_hot)}
        loop, centres = self._loop(backend, state, tables, noise)
        errors: list[float] = []
        best, best_epoch = state, 0
        for epoch in range(1, self.epochs + 1):
            loop.train_epoch(order, f"Epoch {epoch} of fine-tuning", "Lower learning_rate.")
            if not len(y_val) and epoch < self.epochs:
                continue
            now = loop.snapshot(len(state))
            now = adam.shift_network(now, centres, -1) if centres else now
            if len(y_val):
                predicted = classes[Network.of(now[::2], now[1::2], classes).logits(X_val).argmax(axis=1)]
                errors.append(float(np.mean(predicted != y_val)))
            if len(errors) < 2 or errors[-1] < errors[best_epoch - 1]:
                best, best_epoch = now, epoch
            elif epoch - best_epoch == self.patience:
                break

        self.autoencoder_, self.classes_, self.backend_ = stack, classes, backend
        self.weights_, self.biases_ = best[::2], best[1::2]
        self.validation_errors_, self.best_epoch_ = errors, best_epoch
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of ``classes_``, of shape (samples, classes)."""
        check_is_fitted(self, "weights_")
        X = validated(self, X, accept_sparse="csr", reset=False)
        return softmax(self.network_.logits(X).astype(np.float64), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def _loop(
        self, backend: str, state: list[np.ndarray], tables: dict[str, Rows], rng: np.random.Generator
    ) -> tuple[Loop, list[np.ndarray]]:
        """The training loop, and the centre of each layer's inputs if it works on centred ones."""
        hidden, rows = list(zip(state[:-2:2], state[1:-2:2], strict=True)), tables["x"]
        if self.optimizer == "sgd":
            rule = descent_with_momentum if self.momentum > 0 else descent
            program = compile_step(backend, rule, finetuning_loss, len(hidden))
            velocities = [np.zeros_like(part) for part in state if self.momentum > 0]
            scalars: Scalars = {"rate": self.learning_rate, "momentum": self.momentum}
            return Loop(program, state + velocities, tables, scalars, self.batch_size), []
        centres = [adam.centre_of(Rows(rows.X, hidden[:depth])) for depth in range(len(hidden) + 1)]
        centred = [*adam.shift_network(state[:-2], centres[:-1], 1), *state[-2:]]
        rate = adam.schedule(self.learning_rate, self.epochs * ceil(len(rows) / self.batch_size))
        scalars = {"rate": rate, "input_noise": self.input_noise, "dropout": self.dropout, "push": self.push}
        generators: list[Any] = [rng.standard_normal, *[rng.random] * len(hidden)]
        draws = {f"draws{depth}": (generators[depth], len(centre)) for depth, centre in enumerate(centres)}
        program = compile_step(backend, adam.adam, adam.noisy_finetuning_loss, len(hidden), self.push > 0)
        state = adam.starting_state(centred, centres)
        return Loop(program, state, tables, scalars, self.batch_size, draws), centres

    def _check_settings(self) -> None:
        check_choice("optimizer", self.optimizer, ("sgd", "adam"))
        check_number("input_noise", self.input_noise, zero=True)
        check_number("dropout", self.dropout, zero=True, below=1)
        check_number("push", self.push, zero=True)
        if self.optimizer == "sgd" and (self.input_noise or self.dropout or self.push):
            raise UserError('input_noise, dropout and push need optimizer="adam".')
        if not isinstance(self.autoencoder, StackedAutoencoder | None):
            raise UserError(f"autoencoder must be a StackedAutoencoder or None, not {self.autoencoder!r}.")
        check_number("learning_rate", self.learning_rate)
        check_number("momentum", self.momentum, zero=True, below=1)
        check_number("validation_fraction", self.validation_fraction, zero=True, below=1)
        check_count("epochs", self.epochs, 1)
        check_count("batch_size", self.batch_size, 1)
        if self.patience is not None:
            check_count("patience", self.patience, 1)

    def _hold_out(self, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A mask of validation rows. Rounding down leaves every class some rows to train on."""
        held = np.zeros(len(labels), dtype=bool)
        for label in range(labels.max() + 1):
            members = rng.permutation(np.flatnonzero(labels == label))
            held[members[: int(len(members) * self.validation_fraction)]] = True
        return held

    def _pretrained(self, X: Any, seed: int) -> StackedAutoencoder:
        stack = self.autoencoder or StackedAutoencoder()
        if stack.__sklearn_is_fitted__():
            if stack.n_features_in_ != X.shape[1]:
                raise UserError(
                    f"X has {X.shape[1]} columns, but autoencoder has {stack.n_features_in_} inputs."
                )
            return stack
        backend = self.backend if stack.backend == "auto" else stack.backend
        seed = seed if stack.random_state is None else stack.random_state
        return clone(stack).set_params(random_state=seed, backend=backend).fit(X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
