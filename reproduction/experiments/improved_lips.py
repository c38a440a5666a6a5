"""Lip reading in the ``improved`` track: each fold chooses its descriptors, and then its network."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from reproduction.datasets.lips import Descriptors
from reproduction.experiments import improved
from reproduction.experiments.lip_reading import numbered_speakers, svm_seconds, training_rows
from reproduction.experiments.lip_tasks import principal_components, train_svm
from reproduction.running.runner import Runner, Task
from reproduction.search.effort import Effort


def _resampled(segments: int, *radii: int) -> list[dict[str, Any]]:
    return [{"radius": radius, "blocks": (2, 5), "segments": segments, "frames": 20} for radius in radii]


#: The descriptors to choose from. Each joins the outputs of ``lbptop.describe`` for its list of arguments.
MENU: dict[str, list[dict[str, Any]]] = {
    "3 segments": [{"radius": 3, "blocks": (2, 5), "segments": 3}],
    "20 frames, 3 segments": _resampled(3, 3),
    "20 frames, 5 segments": _resampled(5, 3),
    "20 frames, 3 segments, 3 radii": _resampled(3, 1, 2, 3),
    "20 frames, 5 segments, 3 radii": _resampled(5, 1, 2, 3),
}


@dataclass(frozen=True)
class Budget:
    """The network sees at most ``components`` principal components. ``penalties`` are for the SVM's C."""

    effort: Effort
    components: int = 300
    descriptors: tuple[str, ...] = tuple(MENU)
    penalties: tuple[float, ...] = (0.1, 1.0, 10.0, 100.0)


BUDGETS = {
    "smoke": Budget(Effort(0.01, 0.01, (1,)), 8, tuple(MENU)[:2], (1.0, 10.0)),
    "quick": Budget(Effort(2, 3), 200, tuple(MENU)[:3], (1.0, 10.0)),
    "standard": Budget(Effort(20, 40)),
    "large": Budget(Effort(600, 600), 1000),
}


def planned_seconds(clips: Descriptors, budget: Budget) -> float:
    machines = len(budget.descriptors) * svm_seconds(len(clips.labels), budget.penalties)
    return 2 * len(set(clips.speakers)) * (machines + budget.effort.seconds(len(clips.labels)))


def run(
    runner: Runner, clips: Descriptors, menu: Mapping[str, np.ndarray], budget: Budget, seed: int
) -> dict[str, dict[str, Any]]:
    """``menu`` has the features of ``clips`` for each of ``budget.descriptors``.

    For each held-out speaker: the ``chosen_svm`` and the ``improved_msda`` on the same descriptors, and both
    again with each speaker's mean removed, as ``adapted_svm`` and ``adapted_msda``.
    """
    labels, (names, speakers) = clips.labels, numbered_speakers(clips)
    shared = {kind: runner.share({"X": np.sqrt(X), "speakers": speakers}) for kind, X in menu.items()}

    def pair(held_out: int, adapted: bool) -> tuple[dict[str, Any], dict[str, Any]]:
        fold = {"held_out": held_out, "adapted": adapted}
        arguments = fold | {"labels": labels[speakers != held_out].tolist(), "penalties": budget.penalties}
        planned = svm_seconds(len(labels), budget.penalties)
        machines = runner.run(Task(train_svm, data, arguments, planned) for data in shared.values())
        kind, svm = min(zip(shared, machines, strict=True), key=lambda one: one[1]["validation_error"])

        [made] = runner.run([Task(principal_components, shared[kind], fold | {"most": budget.components})])
        train, validation = training_rows(speakers, held_out)
        data = {"X_test": made["X"][speakers == held_out]}
        for suffix, rows in (("", train[~validation]), ("_val", train[validation])):
            data |= {f"X{suffix}": made["X"][rows], f"y{suffix}": labels[rows]}
        network = improved.learn(runner, data, budget.effort, seed, refit=True)
        del network["layers"]
        return {"descriptors": kind, **svm}, {"descriptors": kind, **network}

    def fold(held_out: int) -> dict[str, Any]:
        methods = ("chosen_svm", "improved_msda", "adapted_svm", "adapted_msda")
        return dict(zip(methods, (*pair(held_out, False), *pair(held_out, True)), strict=True))

    return dict(zip(names, runner.each(fold, range(len(names))), strict=True))
