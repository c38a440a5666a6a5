"""What the commands of lip reading do: describe each corpus, run and record each track, and tabulate."""

import argparse
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from tqdm import tqdm

from reproduction.command import TRACKS, Invocation, add_keep_flag
from reproduction.console import say
from reproduction.datasets.lips import Corpus, Descriptors, describe_corpus
from reproduction.errors import UserError
from reproduction.experiments import improved_lips
from reproduction.experiments import lip_reading as experiment
from reproduction.report import lip_reading as report
from reproduction.report.tables import as_json
from reproduction.running.folds import FinishedFolds, Folds
from reproduction.running.runner import Runner

POOLED = experiment.DESCRIPTORS["pooled"]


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


def _run(
    runner: Runner, track: str, described: Describe, budget: str, seed: int, speakers: Sequence[str]
) -> Folds:
    if track == "paper":
        settings = asdict(experiment.BUDGETS[budget]) | {"descriptors": experiment.DESCRIPTORS}
        descriptors = {kind: described(part) for kind, part in experiment.DESCRIPTORS.items()}
        folds = experiment.run(runner, descriptors, experiment.BUDGETS[budget], seed, speakers)
    else:
        menu, sizes = _menu(budget), improved_lips.BUDGETS[budget]
        settings = {"improved": asdict(sizes) | {"descriptors": menu}}
        joined = {kind: np.hstack([described(part).features for part in menu[kind]]) for kind in menu}
        folds = improved_lips.run(runner, described(POOLED), joined, sizes, seed, speakers)
    outcomes = {
        speaker: {method: report.essentials(outcome) for method, outcome in fold.items()}
        for speaker, fold in folds.items()
    }
    return Folds(as_json(settings), as_json(outcomes))


def _require_speakers(corpus: Corpus, speakers: Iterable[str], given: Sequence[str] | None) -> None:
    known = dict.fromkeys(speakers)
    if unknown := [name for name in given or () if name not in known]:
        raise UserError(f"--speakers: {corpus.title} has no {unknown[0]}. It has {', '.join(known)}.")


def _show_part(this: Invocation, corpus: Corpus, clips: Descriptors, finished: FinishedFolds) -> None:
    """Print each speaker's row. A mean over some speakers would be taken for the result, so there is none."""
    for track in this.tracks:
        reading = report.Reading(corpus, clips, finished.outcomes(track), this.flags.budget)
        title = f"# Accuracy (%) on {corpus.title}, {track} track, {this.flags.budget} budget"
        print(f"\n{title}\n\n{report.speakers_table(reading)}", flush=True)
        if lacking := finished.lacking(track):
            say(f"No table is written: in the {track} track, this run lacks {', '.join(lacking)}.")
    if not this.flags.keep:
        say("--keep adds the speakers that --out holds from earlier runs.")


def _publish(this: Invocation, corpus: Corpus, clips: Descriptors, finished: FinishedFolds) -> report.Reading:
    """Write the table and the figure of the tracks that have every speaker."""
    tracks = [track for track in TRACKS if not finished.lacking(track)]
    used = {name: record for track in tracks for name, record in finished.records(track).items()}
    first, last = finished.outcomes(tracks[0]), finished.outcomes(tracks[-1])
    outcomes = {speaker: fold | last[speaker] for speaker, fold in first.items()}
    settings = {name: value for record in used.values() for name, value in record.outcome.settings.items()}
    reading = report.Reading(corpus, clips, outcomes, this.flags.budget)
    stem = this.flags.out / "lipreading" / corpus.name
    this.publish(report.table(reading, settings), stem, {corpus.name: clips.checksum}, used)
    report.draw_confusion(reading, stem.with_suffix(".png"))
    say(f"Drew the confusion matrices in {stem}.png.")
    return reading


def read_lips(
    this: Invocation, corpora: Sequence[Corpus], speakers: Sequence[str] | None = None
) -> dict[str, report.Reading]:
    """Hold out each of ``speakers`` (None: all), and write the files of each corpus that is then complete.

    Bad clips come up first.
    """
    flags = this.flags
    for corpus in corpora:
        _require_speakers(corpus, (clip.speaker for clip in corpus.clips), speakers)
    menu = _menu(flags.budget) if "improved" in this.tracks else {}
    wanted = [*experiment.DESCRIPTORS.values(), *chain(*menu.values())]
    described = {corpus.name: _describe(this, corpus, wanted) for corpus in corpora}
    clips = {name: one(POOLED) for name, one in described.items()}
    finished, jobs, planned = {}, {}, 0.0
    for corpus in corpora:
        name, (everyone, _) = corpus.name, experiment.numbered_speakers(clips[corpus.name])
        folder = flags.out / "lipreading" / "models" / f"{name}-{flags.budget}"
        finished[name] = FinishedFolds(folder, clips[name].checksum, everyone, flags.seed, flags.keep)
        _require_speakers(corpus, everyone, speakers)  # --skip-bad may have left none of a speaker's clips
        for track in this.tracks:
            if some := [one for one in finished[name].lacking(track) if one in (speakers or everyone)]:
                jobs[name, track] = some
                planned += _planned_seconds(track, clips[name], flags.budget) * len(some) / len(everyone)
    if jobs:
        plan = "; ".join(
            f"the {track} track for {len(some)} of the speakers of {name}"
            for (name, track), some in jobs.items()
        )
        with this.runner("Lip reading", plan, planned) as runner:
            for (name, track), some in jobs.items():
                before = sum(runner.seconds.values())
                folds = _run(runner, track, described[name], flags.budget, flags.seed, some)
                provenance = partial(this.provenance, {name: clips[name].checksum})
                finished[name].save(track, folds, sum(runner.seconds.values()) - before, provenance)

    readings = {}
    for corpus in corpora:
        if any(map(finished[corpus.name].lacking, this.tracks)):
            _show_part(this, corpus, clips[corpus.name], finished[corpus.name])
        else:
            readings[corpus.name] = _publish(this, corpus, clips[corpus.name], finished[corpus.name])
    return readings
