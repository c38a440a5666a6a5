"""The settings that studies and searches give the two estimators. None keeps the estimator's default."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Stack:
    """Parameters of ``StackedAutoencoder``."""

    kind: str = "mdae"
    cost: str = "paper"
    noise_model: str = "maskout"
    optimizer: str | None = None
    hidden_units: tuple[int, ...] = ()
    noise: float | tuple[float, ...] = 0.5
    learning_rate: float = 0.1
    epochs: int = 10
    batch_size: int = 20
    tau: float | None = None
    contraction: float | None = None
    decoder: str | None = None
    curvature: str | None = None


@dataclass(frozen=True, kw_only=True)
class Finetuning:
    """Parameters of ``FineTunedClassifier``. Its optimiser is that of the stack."""

    epochs: int
    dropout: float | None = None
    learning_rate: float
    input_noise: float | None = None
    push: float | None = None
    batch_size: int | None = None
    momentum: float | None = None
    patience: int | None = None


@dataclass(frozen=True, kw_only=True)
class Ladder:
    """A ladder network, and its training. ``noise`` is σ at the input, and then in each hidden layer.

    Each column is cut into so many ``ramps``. ``reconstruction`` weighs the squared error, summed over the
    inputs, against the cost of the labels; ``consistency`` weighs that of disagreeing with the clean network.
    With that cost, each noisy row is also moved the distance ``push`` towards another class. ``decay`` is
    AdamW's.
    """

    hidden_units: tuple[int, ...]
    noise: tuple[float, ...]
    learning_rate: float
    steps: int
    batch_size: int = 128
    ramps: int = 1
    reconstruction: float = 0.0
    consistency: float = 0.0
    decay: float = 0.0
    push: float = 0.0


@dataclass(frozen=True)
class Ladders:
    """The networks whose answers are averaged. The first gives the features."""

    members: tuple[Ladder, ...]


@dataclass(frozen=True)
class Settings:
    stack: Stack
    finetuning: Finetuning | None = None


def stated(settings: Stack | Finetuning) -> dict[str, object]:
    """The keyword arguments of the estimator."""
    return {name: value for name, value in vars(settings).items() if value is not None}
