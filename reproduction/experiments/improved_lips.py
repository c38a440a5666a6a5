"""Lip reading in the ``improved`` track: each fold weighs its descriptors, and then chooses its network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reproduction.datasets.lips import Descriptors
from reproduction.experiments import improved, lip_parts
from reproduction.experiments.lip_reading import numbered_speakers, svm_seconds, training_rows
from reproduction.experiments.lip_tasks import WEIGHING_ROWS, weigh_parts
from reproduction.running.runner import Runner, Task
from reproduction.search.effort import Effort


def _resampled(segments: int, *radii: int) -> list[dict[str, Any]]:
    return [{"radius": radius, "blocks": (2, 5), "segments": segments, "frames": 20} for radius in radii]


def _seen(*views: str, radius: int = 3) -> list[dict[str, Any]]:
    return [_resampled(5, radius)[0] | {"views": views}]


#: The descriptors that a budget may name. Each joins those of ``describe_corpus`` for its list of settings.
MENU: dict[str, list[dict[str, Any]]] = {
    "3 segments": [{"radius": 3, "blocks": (2, 5), "segments": 3}],
    "20 frames, 3 segments": _resampled(3, 3),
    "20 frames, 5 segments": _resampled(5, 3),
    "20 frames, 3 segments, 3 radii": _resampled(3, 1, 2, 3),
    "20 frames, 5 segments, 3 radii": _resampled(5, 1, 2, 3),
    "centred": _seen("centred"),
    "paced": _seen("paced"),
    "moving": _seen("moving"),
    "blurred": _seen("blurred", radius=5),
    "centred, paced and blurred": _seen("centred", "paced", "blurred"),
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
    "standard": Budget(Effort(20, 40), descriptors=("3 segments", *tuple(MENU)[4:])),
    "large": Budget(Effort(600, 600), 1000),
}


def _weighing_seconds(rows: int, budget: Budget) -> float:
    descriptors = sum(len(MENU[name]) for name in budget.descriptors)
    squares = rows**2 + 2 * min(rows, WEIGHING_ROWS) ** 2
    return 2e-7 * descriptors * squares + svm_seconds(rows, budget.penalties)


def planned_seconds(clips: Descriptors, budget: Budget) -> float:
    rows = len(clips.labels)
    return 2 * len(set(clips.speakers)) * (_weighing_seconds(rows, budget) + budget.effort.seconds(rows))


def run(
    runner: Runner,
    clips: Descriptors,
    menu: Mapping[str, np.ndarray],
    budget: Budget,
    seed: int,
    only: Sequence[str] | None = None,
) -> dict[str, dict[str, Any]]:
    """``menu`` has the features of ``clips`` for each of ``budget.descriptors``.

    For each held-out speaker, or ``only`` some: the ``chosen_svm`` and the ``improved_msda`` on the same
    descriptors, and both again with each speaker's mean removed, as ``adapted_svm`` and ``adapted_msda``.
    Their ``descriptors`` name the one with the most weight.
    """
    labels, (names, speakers) = clips.labels, numbered_speakers(clips)
    parts = lip_parts.cut([np.hsplit(X, len(MENU[name]) if name in MENU else 1) for name, X in menu.items()])
    shared = runner.share(parts | {"speakers": speakers})

    def pair(held_out: int, adapted: bool) -> tuple[dict[str, Any], dict[str, Any]]:
        fold = {"held_out": held_out, "adapted": adapted, "labels": labels[speakers != held_out].tolist()}
        arguments = fold | {"penalties": budget.penalties, "most": budget.components}
        [made] = runner.run([Task(weigh_parts, shared, arguments, _weighing_seconds(len(labels), budget))])
        shares = lip_parts.shares(made["weights"], parts["traits"], list(menu))
        kind = max(menu, key=shares["descriptor"].__getitem__)
        svm = {name: made[name] for name in ("C", "validation_error", "predictions")} | {"shares": shares}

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

    places = [names.index(name) for name in only or names]
    return dict(zip(only or names, runner.each(fold, places), strict=True))
