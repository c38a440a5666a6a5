"""``lipread fit``: find the mouths, score a reader on speakers that it lacks, and train one on all."""

import argparse
import shutil
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from joblib import cpu_count
from sklearn.metrics import confusion_matrix

import lbptop
from reproduction.cli import clips as clip_flags
from reproduction.cli.console import say
from reproduction.datasets.lips import Corpus, Descriptors, find_corpus
from reproduction.datasets.lips.descriptors import read_mouth
from reproduction.datasets.lips.folder import own_corpus
from reproduction.errors import UserError
from reproduction.learning.fitting import hold_out
from reproduction.learning.lips import reader
from reproduction.learning.lips.estimator import HELD_CLIPS, fit_reader
from reproduction.learning.lips.procedure import Effort
from reproduction.models.backends import backend_and_device
from reproduction.report.cells import wilson
from reproduction.report.confusion import draw_confusions
from reproduction.report.tables import markdown_table, plain
from reproduction.running.codec import as_json
from reproduction.running.progress import Progress, duration
from reproduction.running.provenance import versions
from reproduction.running.runner import Runner
from reproduction.running.store import Store

#: A confusion matrix with more classes is only drawn.
PRINTED_CLASSES = 12


def _corpus(flags: argparse.Namespace, work: Path) -> Corpus:
    top = flags.folder or flags.data_dir
    if flags.corpus != "folder":
        return find_corpus(flags.corpus, top, work)
    if top is None:
        raise UserError("Give a folder of SPEAKER/LABEL/CLIP or LABEL/CLIP, or try --corpus demo.")
    return own_corpus(top)


def _crop_height(corpus: Corpus, flags: argparse.Namespace, work: Path) -> float:
    heights = [0.0]
    for clip in corpus.clips[:: 1 + len(corpus.clips) // 10]:
        with suppress(lbptop.ClipError):
            heights.append(
                float(read_mouth(clip, flags.mouth, clip_flags.reading_of(flags), work).boxes[0, 3])
            )
    return max(heights)


def _score(clips: Descriptors, held: np.ndarray, guesses: np.ndarray, by_speaker: bool) -> str:
    accuracy = 100 * float(np.mean(guesses == clips.labels[held]))
    (low, high), guess = wilson(accuracy, len(held)), 100 * np.bincount(clips.labels[held]).max() / len(held)
    whom = "that it did not train on. Their speakers were in training, so a new one will do worse"
    if by_speaker:
        speakers = ", ".join(np.unique(clips.speakers[held]))
        whom = f"of speakers that it did not train on ({speakers}). Another may differ by far more"
    figure = f"{accuracy:.1f}% [{low:.1f}, {high:.1f}]"
    return f"the accuracy is {figure} on {len(held):,} clips {whom}. Guessing one class gives {guess:.1f}%."


def fit(flags: argparse.Namespace, sheet: Path, picture: Path) -> None:
    work, (backend, device) = (
        flags.output.with_name(f".{flags.output.name}.work"),
        backend_and_device(flags.backend),
    )
    say((corpus := clip_flags.as_read(_corpus(flags, work), flags)).summary())
    clip_flags.write_sheet(corpus, flags, work, sheet)  # first, since it helps most where clips are bad
    clips = clip_flags.describe(corpus, reader.row_of, flags, work, cpu_count(), least_speakers=1)
    say("\n".join(clips.remarks()))
    used, y = np.unique(clips.labels, return_inverse=True)
    X, classes = clips.features, [corpus.classes[at] for at in used]
    groups = clips.speakers if len(set(clips.speakers.tolist())) > 1 else None
    known, held = hold_out(len(y), y, groups, HELD_CLIPS, np.random.default_rng([flags.seed, 1]))

    effort = Effort.within(flags.time / 2)
    seconds = 2 * (effort.search_seconds + effort.training_seconds)
    say(f"Training a reader to score and one on all clips, in about {duration(seconds)}. Backend: {backend}.")
    say("Compiling adds some 20 s, or two minutes the first time on a machine.")
    with closing(Progress("Fit", seconds, 1)) as progress:
        runner = Runner(backend, None, Store(work / "tasks"), progress.advance, device=device)
        scored, _ = fit_reader(
            runner, X[known], y[known], None if groups is None else groups[known], effort, flags.seed
        )
        final, chosen = fit_reader(runner, X, y, groups, effort, flags.seed)
    guesses = scored.probabilities(X[held]).argmax(axis=1)
    counts = confusion_matrix(y[held], guesses, labels=range(len(classes)))
    score = f"{corpus.title}: {_score(clips, held, used[guesses], groups is not None)}"

    reading = clip_flags.reading_of(flags)
    if not {"box", "eyes"} & reading.keys():
        reading["mouth"] = flags.mouth or corpus.clips[0].mouth
    about = as_json(
        {"score": score, "confusion": counts, "chosen": chosen, "seed": flags.seed, "versions": versions()}
    )
    reader.save(reader.Model(final, classes, reading, _crop_height(corpus, flags, work), about), flags.output)
    draw_confusions({"Held-out clips": counts}, classes, corpus.title, picture)
    shutil.rmtree(work, ignore_errors=True)
    say(f"Wrote the model to {flags.output}, and its confusion matrix to {picture}.")
    if len(names := list(map(plain, classes))) <= PRINTED_CLASSES:
        rows = ([name, *map(str, row)] for name, row in zip(names, counts, strict=True))
        print("", markdown_table([["spoken, and read as", *names], *rows]), sep="\n")
    print("", score, sep="\n")
