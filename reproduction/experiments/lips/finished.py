"""The finished models of one corpus. A model is one method with one seed and one speaker held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from reproduction.experiments.lips.protocol import Outcome


@dataclass(frozen=True)
class Folds:
    """A file's outcomes by speaker and method. The budget's ``settings`` are only kept on record."""

    settings: dict[str, Any]
    outcomes: dict[str, dict[str, Outcome]]


def model_name(method: str, seed: int, speakers: Sequence[str], speaker: str) -> str:
    """A speaker's own name is the user's text, and need not be fit for a file."""
    return f"{method}-seed{seed}-fold{speakers.index(speaker) + 1}"


def split(speakers: Sequence[str], file: str, folds: Folds) -> dict[str, Folds]:
    """A file such as ``paper-seed0`` holds all the models of a track."""
    seed = int(file.rpartition("-seed")[2].partition("-")[0])
    return {
        model_name(method, seed, speakers, speaker): replace(folds, outcomes={speaker: {method: outcome}})
        for speaker, outcomes in folds.outcomes.items()
        for method, outcome in outcomes.items()
    }
