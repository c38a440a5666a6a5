"""What the commands of lip reading do: describe each corpus, run and record each track, and tabulate."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

import numpy as np
from tqdm import tqdm

from reproduction.command import TRACKS, Invocation, add_keep_flag
from reproduction.console import say
from reproduction.datasets.lips import Corpus, Descriptors, describe_corpus
from reproduction.experiments import improved_lips
from reproduction.experiments import lip_reading as experiment
from reproduction.report import lip_reading as report
from reproduction.report.tables import as_json
from reproduction.running.records import Records
from reproduction.running.runner import Runner

POOLED = experiment.DESCRIPTORS["pooled"]


@dataclass(frozen=True)
class Folds:
    """One track on one corpus: for each held-out speaker and method, the predictions and the choices."""

    settings: dict[str, Any]
    outcomes: dict[str, dict[str, Any]]


def add_lip_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mouth",
        choices=("detect", "cropped"),
        help="find the mouth in a full face, or take the frames as they are (default: as suits the corpus)",
    )
    parser.add_argument("--skip-bad", action="store_true", help="go on without the clips that cannot be used")
    add_keep_flag(parser)


Describe = Callable[[Mapping[str, Any]], Descriptors]


def _describe(this: Invocation, corpus: Corpus, wanted: Sequence[Mapping[str, Any]]) -> Describe:
    """Compute each of the ``wanted`` descriptors once. Return the way to look one up by its settings."""
    say(f"{corpus.summary()}\nComputing LBP-TOP descriptors.")
    distinct = {str(settings): settings for settings in wanted}
    total = len(corpus.clips) * len(distinct)
    with tqdm(total=total, desc="Descriptors", unit="clip", disable=None, leave=False) as bar:
        options = {"mouth": this.flags.mouth, "jobs": this.jobs, "skip_bad": this.flags.skip_bad}
        described = {
            key: describe_corpus(corpus, settings, this.cache, **options, on_clip=bar.update)
            for key, settings in distinct.items()
        }
    for name, cause in described[str(wanted[0])].skipped.items():
        say(f"Skipped {name}: {cause}")
    return lambda settings: described[str(settings)]


def _menu(budget: str) -> dict[str, list[dict[str, Any]]]:
    return {kind: improved_lips.MENU[kind] for kind in improved_lips.BUDGETS[budget].descriptors}


def _planned_seconds(track: str, clips: Descriptors, budget: str) -> float:
    if track == "paper":
        return experiment.planned_seconds(clips, experiment.BUDGETS[budget])
    return improved_lips.planned_seconds(clips, improved_lips.BUDGETS[budget])


def _run(runner: Runner, track: str, described: Describe, budget: str, seed: int) -> Folds:
    if track == "paper":
        settings = asdict(experiment.BUDGETS[budget]) | {"descriptors": experiment.DESCRIPTORS}
        descriptors = {kind: described(part) for kind, part in experiment.DESCRIPTORS.items()}
        folds = experiment.run(runner, descriptors, experiment.BUDGETS[budget], seed)
    else:
        menu, sizes = _menu(budget), improved_lips.BUDGETS[budget]
        settings = {"improved": asdict(sizes) | {"descriptors": menu}}
        joined = {kind: np.hstack([described(part).features for part in menu[kind]]) for kind in menu}
        folds = improved_lips.run(runner, described(POOLED), joined, sizes, seed)
    outcomes = {
        speaker: {method: report.essentials(outcome) for method, outcome in fold.items()}
        for speaker, fold in folds.items()
    }
    return Folds(settings, outcomes)


def read_lips(this: Invocation, corpora: Sequence[Corpus]) -> dict[str, report.Reading]:
    """Run every fold of every corpus, and write each corpus's files. Bad clips come up first."""
    flags, folder = this.flags, this.flags.out / "lipreading"
    menu = _menu(flags.budget) if "improved" in this.tracks else {}
    wanted = [*experiment.DESCRIPTORS.values(), *chain(*menu.values())]
    described = {corpus.name: _describe(this, corpus, wanted) for corpus in corpora}
    clips = {name: one(POOLED) for name, one in described.items()}
    keys = {track: f"{track}-seed{flags.seed}" for track in TRACKS}
    records = {
        name: Records(
            folder / "models" / f"{name}-{flags.budget}", one.checksum, lambda folds: Folds(**folds)
        )
        for name, one in clips.items()
    }
    kept = {name: records[name].load() if flags.keep else {} for name in clips}
    jobs = [(name, track) for name in clips for track in this.tracks if keys[track] not in kept[name]]
    if jobs:
        plan = "; ".join(f"the {track} track for each speaker of {name}" for name, track in jobs)
        planned = sum(_planned_seconds(track, clips[name], flags.budget) for name, track in jobs)
        with this.runner("Lip reading", plan, planned) as runner:
            for name, track in jobs:
                before = sum(runner.seconds.values())
                folds = as_json(asdict(_run(runner, track, described[name], flags.budget, flags.seed)))
                made = this.provenance({name: clips[name].checksum}, sum(runner.seconds.values()) - before)
                kept[name][keys[track]] = records[name].save(keys[track], folds, made)

    readings = {}
    for corpus in corpora:
        name, stem = corpus.name, folder / corpus.name
        used = {key: kept[name][key] for key in keys.values() if key in kept[name]}
        first, last = (list(used.values())[end].outcome for end in (0, -1))
        outcomes = {speaker: fold | last.outcomes[speaker] for speaker, fold in first.outcomes.items()}
        reading = readings[name] = report.Reading(corpus, clips[name], outcomes, flags.budget)
        table = report.table(reading, first.settings | last.settings)
        this.publish(table, stem, {name: clips[name].checksum}, used)
        report.draw_confusion(reading, stem.with_suffix(".png"))
        say(f"Drew the confusion matrices in {stem}.png.")
    return readings
