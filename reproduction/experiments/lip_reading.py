"""Section 4.2.2 of Sui et al.: lip reading, leaving one speaker out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import MinMaxScaler

from reproduction.datasets.lips import Descriptors
from reproduction.errors import UserError
from reproduction.experiments.lip_tasks import train_network, train_svm
from reproduction.experiments.pso_msda import Swarm, Training, search, train_best
from reproduction.experiments.tasks import finetuning_seconds
from reproduction.running.runner import Runner, Task
from reproduction.search.space import Ranges

#: The arguments of ``lbptop.describe``. The paper averages over the clip; its baseline's source keeps time.
DESCRIPTORS = {
    "pooled": {"radius": 3, "blocks": (2, 5), "segments": 1},
    "segmented": {"radius": 3, "blocks": (2, 5), "segments": 3},
}
#: One training speaker in this many chooses the network's depth, rate and epochs.
SPEAKERS_PER_VALIDATOR = 5


@dataclass(frozen=True)
class Budget:
    """A swarm for each of ``depths``; ``rates`` for fine-tuning; ``penalties`` for the SVM's C."""

    swarm: Swarm
    training: Training
    depths: tuple[int, ...] = (1, 2, 3)
    rates: tuple[float, ...] = (0.01, 0.03, 0.1, 0.3)
    penalties: tuple[float, ...] = (0.1, 1.0, 10.0, 100.0)


def _training(pretraining_epochs: int, finetuning_epochs: int) -> Training:
    return Training(pretraining_epochs, finetuning_epochs, finetuning_batch=50)


BUDGETS = {
    "smoke": Budget(Swarm(2, 2, 1, 40, Ranges(units=(8, 16))), _training(1, 3), (1,), (0.1,), (1.0, 10.0)),
    "quick": Budget(
        Swarm(4, 3, 1, 300, Ranges(units=(100, 400))), _training(5, 50), (1, 2), (0.03, 0.1, 0.3)
    ),
    "standard": Budget(Swarm(8, 6, 2, 600, Ranges(units=(100, 1500))), _training(20, 120)),
    "large": Budget(Swarm(20, 20, 10), _training(100, 300)),
}


def svm_seconds(rows: int, penalties: Sequence[float]) -> float:
    return len(penalties) * 0.4 * (rows / 1000) ** 2


def _network_seconds(shape: tuple[int, ...], depth: int, budget: Budget) -> float:
    widths, training = budget.swarm.typical_widths(shape[1], depth), budget.training
    trial = finetuning_seconds(widths, shape[0], training.finetuning_epochs, training.finetuning_batch)
    return training.seconds(widths, shape[0]) + 0.8 * len(budget.rates) * trial


def planned_seconds(pooled: Descriptors, budget: Budget) -> float:
    shape = pooled.features.shape
    networks = sum(budget.swarm.seconds(shape, n) + _network_seconds(shape, n, budget) for n in budget.depths)
    return len(set(pooled.speakers)) * (networks + len(DESCRIPTORS) * svm_seconds(shape[0], budget.penalties))


def training_rows(speakers: np.ndarray, held_out: int) -> tuple[np.ndarray, np.ndarray]:
    """A fold's training rows in a fixed shuffled order, and which of them are for validation."""
    train = np.random.default_rng(0).permutation(np.flatnonzero(speakers != held_out))
    count = speakers.max() + 1
    validators = (held_out + 1 + np.arange(max(1, round((count - 1) / SPEAKERS_PER_VALIDATOR)))) % count
    return train, np.isin(speakers[train], validators)


def numbered_speakers(clips: Descriptors) -> tuple[list[str], np.ndarray]:
    """The speakers' names, and each clip's place among them. A fold that cannot be trained is refused."""
    names = list(dict.fromkeys(clips.speakers.tolist()))
    speakers = np.array([names.index(name) for name in clips.speakers])
    for held_out, name in enumerate(names):
        train, validation = training_rows(speakers, held_out)
        fitted, validated = set(clips.labels[train[~validation]]), set(clips.labels[train[validation]])
        if len(fitted) < 2 or not fitted & validated:
            raise UserError(f"Without {name}, the speakers have too few classes in common to train on.")
    return names, speakers


def _network_arrays(
    X: np.ndarray, y: np.ndarray, speakers: np.ndarray, held_out: int
) -> dict[str, np.ndarray]:
    """A fold's rows, scaled to [0, 1] by the training speakers alone."""
    train, validation = training_rows(speakers, held_out)
    scaler = MinMaxScaler(clip=True).fit(X[train])
    return {
        "X": scaler.transform(X[train]),
        "y": y[train],
        "validation": validation,
        "X_test": scaler.transform(X[speakers == held_out]),
    }


def _msda(runner: Runner, arrays: Mapping[str, np.ndarray], budget: Budget, seed: int) -> dict[str, Any]:
    """The swarm's network at the depth with the lowest validation error."""
    data = runner.share(arrays)

    def at_depth(depth: int) -> dict[str, Any]:
        history = search(runner, arrays["X"], depth, budget.swarm, seed)
        planned = _network_seconds(arrays["X"].shape, depth, budget)
        task = Task(train_network, data, {"rates": budget.rates, "seed": seed}, planned)
        return train_best(runner, task, history, budget.training)

    return min(runner.each(at_depth, budget.depths), key=lambda outcome: outcome["validation_error"])


def run(
    runner: Runner,
    descriptors: Mapping[str, Descriptors],
    budget: Budget,
    seed: int,
    only: Sequence[str] | None = None,
) -> dict[str, dict[str, Any]]:
    """For each held-out speaker, or ``only`` some: the ``msda``, and an SVM on each of ``DESCRIPTORS``."""
    labels, (names, speakers) = descriptors["pooled"].labels, numbered_speakers(descriptors["pooled"])
    # The square root turns a product of two histograms into their Hellinger affinity.
    roots = {kind: np.sqrt(described.features) for kind, described in descriptors.items()}
    shared = {kind: runner.share({"X": X, "speakers": speakers}) for kind, X in roots.items()}
    places = [names.index(name) for name in only or names]
    folds = {held_out: _network_arrays(roots["pooled"], labels, speakers, held_out) for held_out in places}

    def fold(held_out: int) -> dict[str, Any]:
        known = labels[speakers != held_out].tolist()
        arguments = {"held_out": held_out, "labels": known, "penalties": budget.penalties}
        planned = svm_seconds(len(labels), budget.penalties)
        machines = runner.run(Task(train_svm, data, arguments, planned) for data in shared.values())
        return dict(zip(shared, machines, strict=True)) | {
            "msda": _msda(runner, folds[held_out], budget, seed)
        }

    return dict(zip(only or names, runner.each(fold, places), strict=True))
