"""How much Tables 2 to 4 train, on each data set."""

from dataclasses import dataclass, replace
from typing import Self

from reproduction.experiments.pso_msda import Swarm
from reproduction.experiments.reading import Reading, Sizes
from reproduction.experiments.training import Training
from reproduction.search.plan import TimeAllowance
from reproduction.search.space import Ranges

TITLES = {"mnist": "MNIST", "digits": "scikit-learn's 8×8 digits (substitute data, not MNIST)"}


@dataclass(frozen=True, kw_only=True)
class Budget:
    """``tuned`` is for the swarm's and the printed stack, which has at most the epochs of ``printed``.

    The linear models choose among ``penalties`` on ``linear_rows``. ``rows`` limits the training rows and
    ``scale`` the fixed widths, for the smoke budget alone.
    """

    swarm: Swarm
    training: Training
    tuned: Training | None = None
    printed: Training | None = None
    improved: TimeAllowance
    linear_rows: int = 50_000
    penalties: tuple[float, ...] = (0.01, 0.03, 0.1)
    rows: int | None = None
    scale: float = 1

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.swarm, self.training, self.tuned)

    def under(self, reading: Reading) -> Self:
        return replace(self, swarm=reading.swarm, training=reading.training, tuned=reading.tuned)


_SMOKE = Budget(
    swarm=Swarm(particles=3, generations=2, epochs=1, rows=200, ranges=Ranges(units=(8, 32))),
    training=Training(pretraining_epochs=1, finetuning_epochs=3),
    improved=TimeAllowance(search=0.2, training=0.2),
    linear_rows=200,
    rows=1000,
    scale=0.032,
)
_NARROW = Ranges(units=(100, 800))
_MNIST = {
    "smoke": _SMOKE,
    "quick": Budget(
        swarm=Swarm(particles=8, generations=5, epochs=1, rows=3000, ranges=_NARROW),
        training=Training(pretraining_epochs=3, finetuning_epochs=8),
        printed=Training(pretraining_epochs=1, finetuning_epochs=4),
        improved=TimeAllowance(search=30, training=70),
        linear_rows=5000,
    ),
    "standard": Budget(
        swarm=Swarm(particles=10, generations=10, epochs=2, rows=2500, retreat=0.75),
        training=Training(pretraining_epochs=50, finetuning_epochs=50),
        tuned=Training(pretraining_epochs=25, finetuning_epochs=50),
        improved=TimeAllowance(search=240, training=1800),
    ),
    "large": Budget(
        swarm=Swarm(particles=20, generations=20, epochs=10, retreat=0.75),
        training=Training(pretraining_epochs=300, finetuning_epochs=200),
        improved=TimeAllowance(search=3600, training=10_800),
    ),
}
_DIGITS = {
    "smoke": _SMOKE,
    "quick": Budget(
        swarm=Swarm(particles=6, generations=4, epochs=2, ranges=_NARROW),
        training=Training(pretraining_epochs=15, finetuning_epochs=60),
        improved=TimeAllowance(search=10, training=15),
    ),
    "standard": Budget(
        swarm=Swarm(particles=10, generations=10, epochs=5),
        training=Training(pretraining_epochs=50, finetuning_epochs=100),
        improved=TimeAllowance(search=100, training=150),
    ),
    "large": Budget(
        swarm=Swarm(particles=20, generations=20, epochs=50),
        training=Training(pretraining_epochs=300, finetuning_epochs=300),
        improved=TimeAllowance(search=1000, training=1500),
    ),
}
BUDGETS = {"mnist": _MNIST, "digits": _DIGITS}
