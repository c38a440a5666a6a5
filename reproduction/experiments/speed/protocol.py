"""What the measurements share: their sizes, their data, their process and their clock."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from reproduction.datasets.mnist import load_digits, load_mnist
from reproduction.datasets.splits import Dataset
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.running.pools import LocalPool

R = TypeVar("R")


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """``work`` is the multiply-adds of one product over a timed epoch, which sets that epoch's rows."""

    dataset: str = "mnist"
    layers: tuple[tuple[int, int], ...] = ((784, 1000), (1500, 2500))
    batches: tuple[int, ...] = (20, 100)
    work: float = 4e9
    repeats: int = 3
    training_steps: int = 500
    compiled_torch: bool = True
    scaling_rows: int = 20_000
    race_rows: int = 10_000
    race_units: int = 1000
    race_epochs: int = 300
    race_tuning_epochs: int = 16
    race_noises: tuple[float, ...] = (0.1, 0.3, 0.5, 0.9)
    race_rates: tuple[float, ...] = (0.01, 0.05, 0.2)
    search_budget: str = "quick"


SIZES = {
    "smoke": Sizes(
        dataset="digits",
        layers=((64, 30),),
        batches=(20,),
        work=4e5,
        repeats=1,
        training_steps=20,
        compiled_torch=False,
        scaling_rows=500,
        race_rows=300,
        race_units=30,
        race_epochs=4,
        race_tuning_epochs=1,
        race_noises=(0.3,),
        search_budget="smoke",
    ),
    "quick": Sizes(
        layers=((784, 1000),),
        work=2e9,
        compiled_torch=False,
        race_rows=2000,
        race_units=300,
        race_epochs=32,
        race_tuning_epochs=4,
    ),
    "standard": Sizes(),
    "large": Sizes(work=4e10, repeats=7, training_steps=5000, race_tuning_epochs=300),
}


@dataclass(frozen=True)
class Setup:
    sizes: Sizes
    data_dir: Path | None
    cache: Path
    backend: str
    seed: int
    jobs: int

    def dataset(self) -> Dataset:
        return load_mnist(self.data_dir) if self.sizes.dataset == "mnist" else load_digits()

    def checksum(self) -> str:
        return self.dataset().checksum()

    def alone(self, threads: int, function: Callable[..., R], *arguments: object) -> R:
        """``function(self, *arguments)`` in a new process, in which every library has ``threads`` threads."""
        with closing(LocalPool(1, threads, self.cache)) as pool:
            return pool.executor.submit(function, self, *arguments).result()


def first_layer(stack: StackedAutoencoder) -> list[np.ndarray]:
    """W, b and c, as a training loop takes them."""
    return [stack.weights_[0], stack.hidden_biases_[0], stack.visible_biases_[0]]


def seconds_side_by_side(contenders: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Each contender's median time. They take turns, so that a slow spell of the machine hits them all."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, contender in contenders.items():
            time.sleep(0.15)  # the idle threads of the one before spin for a while
            started = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - started)
    return {name: float(np.median(times)) for name, times in seconds.items()}
