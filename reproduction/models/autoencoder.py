"""The stacked auto-encoder of both papers."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from math import ceil
from typing import Any, Self

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from reproduction.errors import DivergenceError, UserError
from reproduction.models import adam
from reproduction.models.backends import compile_step, resolve_backend
from reproduction.models.checks import (
    MAX_WEIGHTS,
    check_choice,
    check_count,
    check_number,
    draw_seed,
    per_layer,
    validated,
)
from reproduction.models.graphs import Rule, descent, pretraining_loss, scoring
from reproduction.models.network import Network
from reproduction.models.objectives import KINDS, Objective
from reproduction.models.rows import Rows
from reproduction.models.settings import Stack, stated
from reproduction.models.training import Loop, Scalars, initial_weights

#: The objective does not depend on the batch, and a large one is faster.
SCORING_BATCH = 256


def _at_rest(centre: np.ndarray, form: Objective) -> np.ndarray:
    """The visible bias with which codes of ½ decode to the mean input."""
    return centre if form.decoder == "linear" else logit(np.clip(centre, 0.001, 0.999))


@dataclass(eq=False, repr=False)
class StackedAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Sigmoid auto-encoders with tied weights, trained one layer after another.

    Parameters
    ----------
    hidden_units : int or sequence of int
        The width of each layer.
    kind : {"mdae", "dae", "cae", "ae"}
        Marginalised denoising, explicit denoising, contractive or plain; or any other of ``KINDS``.
    cost : {"paper", "sse", "ce", "exp"}, or one of the last three for each layer
        "paper" is squared error in layer 1 and cross-entropy above it. "ce" needs inputs in [0, 1].
    noise : float, or one for each layer
        The probability q < 1 of mask-out, or the σ of Gaussian noise. For "mdae" and "dae".
    noise_model : {"maskout", "gaussian"}
    learning_rate : float
        Applies to the objective summed over inputs and averaged over the batch.
    epochs : int
        For each layer. 0 leaves the random initial weights.
    batch_size : int
    tau : float, or one for each layer
        The τ of the "exp" cost. A τ far below the squared error of a row overflows.
    contraction : float
        The weight λ of a penalty, such as that of "cae".
    decoder : {"sigmoid", "linear"}
        For layers whose cost is "sse" or "exp". "linear" suits inputs outside [0, 1].
    curvature : {"gauss-newton", "printed"}
        For "mdae" with "sse" or "exp". "printed" pairs Eq. 14's penalty with a sigmoid decoder.
    optimizer : {"sgd", "adam"}
        "sgd" is the papers' plain descent. "adam" has a cosine decay and centred inputs; it needs fewer
        epochs, and a ``learning_rate`` near 0.003.
    warm_start : bool
        Let ``fit`` go on from the fitted weights.
    backend : {"auto", "c", "numba", "jax"}
    random_state : int, RandomState or None

    Attributes
    ----------
    weights_ : list of arrays, each (inputs, units)
    hidden_biases_ : list of arrays, each (units,)
    visible_biases_ : list of arrays, each (inputs,)
    network_ : Network
        The encoders.
    backend_ : str
        The backend that did the training.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X = load_digits().data / 16
    >>> StackedAutoencoder(hidden_units=(40, 20), epochs=2, random_state=0).fit_transform(X).shape
    (1797, 20)
    """

    hidden_units: int | Sequence[int] = (500,)
    _: KW_ONLY
    kind: str = "mdae"
    cost: str | Sequence[str] = "paper"
    noise: float | Sequence[float] = 0.5
    noise_model: str = "maskout"
    learning_rate: float = 0.1
    epochs: int = 10
    batch_size: int = 100
    tau: float | Sequence[float] = 100.0
    contraction: float = 0.1
    decoder: str = "sigmoid"
    curvature: str = "gauss-newton"
    optimizer: str = "sgd"
    warm_start: bool = False
    backend: str = "auto"
    random_state: Any = None

    @classmethod
    def of(cls, stack: Stack, seed: int | None, backend: str) -> Self:
        return cls(backend=backend, random_state=seed).set_params(**stated(stack))

    @classmethod
    def holding(cls, network: Network, optimizer: str = "sgd") -> Self:
        """A stack with the encoders of ``network``, ready to be fine-tuned."""
        stack = cls([len(b) for _, b in network.hidden], optimizer=optimizer)
        stack.weights_, stack.hidden_biases_ = map(list, zip(*network.hidden, strict=True))
        stack.n_features_in_ = len(stack.weights_[0])
        return stack

    @property
    def network_(self) -> Network:
        return Network.of(self.weights_, self.hidden_biases_)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on ``X`` of shape (samples, inputs): dense, sparse or memory-mapped. ``y`` is ignored."""
        widths, plan = self._plan()
        resumed = self.warm_start and self.__sklearn_is_fitted__()
        rows = self._rows(X, plan[0][0], reset=not resumed)
        shapes = list(pairwise([rows.shape[1], *widths]))
        if resumed and shapes != [W.shape for W in self.weights_]:
            raise UserError("warm_start needs the hidden_units of the last fit.")
        if (weights := sum(inputs * units for inputs, units in shapes)) > MAX_WEIGHTS:
            raise UserError(f"This stack has {weights:,} weights; the limit is {MAX_WEIGHTS:,}.")
        backend, seed = resolve_backend(self.backend), draw_seed(self.random_state)

        layers: list[list[np.ndarray]] = []
        for depth, ((inputs, units), (form, scalars)) in enumerate(zip(shapes, plan, strict=True)):
            if layers and self.epochs:
                rows = rows.through(*layers[-1][:2])
            # Separate streams: stacks with one seed share their start and their order of rows.
            start, order, noise = np.random.default_rng([seed, depth]).spawn(3)
            if resumed:
                layer = [self.weights_[depth], self.hidden_biases_[depth], self.visible_biases_[depth]]
            else:
                layer = [initial_weights(inputs, units, start), np.zeros(units, "f"), np.zeros(inputs, "f")]
            if self.epochs and self.optimizer == "adam":
                centre, steps = adam.centre_of(rows), self.epochs * ceil(len(rows) / self.batch_size)
                layer = (
                    adam.shift_layer(layer, centre, 1) if resumed else [*layer[:2], _at_rest(centre, form)]
                )
                state = adam.starting_state(layer, [centre])
                scalars["rate"] = adam.schedule(self.learning_rate, steps)
                loop = self._loop(backend, adam.adam, form, scalars, state, rows, noise)
                layer = adam.shift_layer(self._train(loop, order, form, depth), centre, -1)
            elif self.epochs:
                loop = self._loop(backend, descent, form, scalars, layer, rows, noise)
                layer = self._train(loop, order, form, depth)
            layers.append(layer)

        self.weights_: list[np.ndarray] = [W for W, _, _ in layers]
        self.hidden_biases_: list[np.ndarray] = [b for _, b, _ in layers]
        self.visible_biases_: list[np.ndarray] = [c for _, _, c in layers]
        self.backend_ = backend
        self._n_features_out = widths[-1]
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The codes of the last layer, as float32 of shape (samples, units)."""
        check_is_fitted(self, "weights_")
        return self.network_.codes(validated(self, X, accept_sparse="csr", reset=False))

    def objective(self, X: Any) -> np.ndarray:
        """Each layer's objective, averaged over the rows of ``X``. A DAE's uses one fixed draw of noise."""
        check_is_fitted(self, "weights_")
        _, plan = self._plan()
        rows, backend = self._rows(X, plan[0][0], reset=False), resolve_backend(self.backend)
        layers = zip(self.weights_, self.hidden_biases_, self.visible_biases_, strict=True)
        means = []
        for (W, b, c), (form, scalars) in zip(layers, plan, strict=True):
            state = [W, b, c, np.zeros(())]
            loop = self._loop(backend, scoring, form, scalars, state, rows, np.random.default_rng(0))
            loop.epoch(np.arange(len(rows)))
            means.append(float(loop.state[-1]) / len(rows))
            if not np.isfinite(means[-1]):
                remedy = "Raise tau." if form.cost == "exp" else "Scale the inputs to [0, 1]."
                raise DivergenceError(f"The objective of layer {len(means)} overflows float32. {remedy}")
            if len(means) < len(plan):
                rows = rows.through(W, b)
        return np.array(means)

    def _train(self, loop: Loop, order: np.random.Generator, form: Objective, depth: int) -> list[np.ndarray]:
        remedy = "Lower learning_rate" + (" or raise tau." if form.cost == "exp" else ".")
        for epoch in range(self.epochs):
            loop.train_epoch(order, f"Epoch {epoch + 1} of layer {depth + 1}", remedy, parts=3)
        return loop.snapshot(3)

    def _plan(self) -> tuple[list[int], list[tuple[Objective, Scalars]]]:
        """Check the settings. Return the widths, and each layer's objective with its scalars."""
        widths = per_layer("hidden_units", self.hidden_units, np.size(self.hidden_units))
        check_count("The number of layers in hidden_units", len(widths), 1)
        for width in widths:
            check_count("Each of hidden_units", width, 1)
        check_choice("kind", self.kind, KINDS)
        check_choice("noise_model", self.noise_model, ("maskout", "gaussian"))
        check_choice("decoder", self.decoder, ("sigmoid", "linear"))
        check_choice("curvature", self.curvature, ("gauss-newton", "printed"))
        check_choice("optimizer", self.optimizer, ("sgd", "adam"))
        check_number("learning_rate", self.learning_rate)
        check_number("contraction", self.contraction, zero=True)
        check_count("epochs", self.epochs, 0)
        check_count("batch_size", self.batch_size, 1)

        as_paper = isinstance(self.cost, str) and self.cost == "paper"
        costs = ["sse"] + ["ce"] * (len(widths) - 1) if as_paper else self.cost
        settings = {"cost": costs, "noise": self.noise, "tau": self.tau}
        plan = []
        for cost, noise, tau in zip(
            *(per_layer(*item, len(widths)) for item in settings.items()), strict=True
        ):
            check_choice("cost", cost, ("sse", "ce", "exp"))
            check_number("noise", noise, zero=True)
            check_number("tau", tau)
            decoder = "sigmoid" if cost == "ce" else self.decoder
            form = Objective(self.kind, cost, self.noise_model, decoder, self.curvature)
            if form.definition.reads_noise and self.noise_model == "maskout" and noise >= 1:
                raise UserError(
                    f"Mask-out noise is a probability and must be below 1, not {noise}. "
                    'For a standard deviation, set noise_model="gaussian".'
                )
            knobs: Scalars = {"noise": noise, "tau": tau, "contraction": self.contraction}
            plan.append((form, knobs | {"rate": self.learning_rate}))
        return [int(width) for width in widths], plan

    def _rows(self, X: Any, first: Objective, reset: bool) -> Rows:
        X = validated(self, X, accept_sparse="csr", reset=reset)
        if first.cost == "ce" and not 0 <= X.min() <= X.max() <= 1 + 1e-6:
            raise UserError(
                f"Cross-entropy needs inputs in [0, 1], but X runs from {X.min():g} to {X.max():g}. "
                'Scale it, with MinMaxScaler for example, or set cost="sse".'
            )
        return Rows(X)

    def _loop(
        self,
        backend: str,
        rule: Rule,
        form: Objective,
        scalars: Scalars,
        state: list[np.ndarray],
        rows: Rows,
        rng: np.random.Generator,
    ) -> Loop:
        draw: Any = rng.random if form.noise_model == "maskout" else rng.standard_normal
        draws = {"draws": (draw, rows.shape[1])} if form.definition.corrupts else None
        batch = self.batch_size
        if rule is scoring:
            batch = ceil(len(rows) / ceil(len(rows) / SCORING_BATCH))
        program = compile_step(backend, rule, pretraining_loss, form, rule is adam.adam)
        return Loop(program, state, {"x": rows}, scalars, batch, draws)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
