"""The files of one corpus under one protocol: its table, its predictions and its figure."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from reproduction.experiments.lips.protocol import Outcome, Retired
from reproduction.experiments.lips.scores import Scores
from reproduction.experiments.lips.splits import PROTOCOLS
from reproduction.report.cells import Difference
from reproduction.report.confusion import draw_confusions
from reproduction.report.tables import TRACKS, Grid, Table, markdown_table, plain
from reproduction.running.codec import encode

STORED = (
    "The rows on chosen descriptors, and the speaker-adapted ones, come from stored models and cannot be "
    "trained again. The latter used the held-out speaker's unlabelled clips, so compare them with no others."
)
OUR_READING = "We do not hold the papers of the rows marked *our reading*; see `docs/lip-reading.md`."
REJECTED = (
    "In {} of {} folds of {}, the swarm's best stack diverged in full training, and another stands in for it."
)


def _in_words(gain: Difference) -> str:
    word = "no clear difference" if not gain.significant else "ahead" if gain.difference > 0 else "behind"
    return f"{gain.text(1)}, p = {gain.p:.2g}: {word}"


def summary(scores: Scores) -> str:
    """A row for each method that ran."""
    grid = [["Track", "Method", "Mean [95%]", "Minus its baseline", "Baseline"]]
    gains = scores.gains
    for name, method in scores.methods.items():
        gain = _in_words(gains[name]) if name in gains else "-"
        baseline = scores.methods[method.baseline or ""].title if name in gains else "-"
        grid.append([method.track, plain(method.title), scores.cell(name).text(1), gain, baseline])
    return markdown_table(grid)


def notes(scores: Scores) -> list[str]:
    ran = scores.methods.values()
    absent = [track for track in TRACKS if all(method.track != track for method in ran)]
    rejected = {
        method.title: [bool(fold.rejected) for fold in scores.outcomes[name].values()]
        for name, method in scores.methods.items()
    }
    return [
        "Intervals are Student's, over the speakers, and the t-tests are paired by speaker.",
        *[STORED] * any(isinstance(method, Retired) for method in ran),
        *[OUR_READING] * any(method.title.endswith("our reading") for method in ran),
        *(REJECTED.format(sum(folds), len(folds), title) for title, folds in rejected.items() if any(folds)),
        *(f"The {track} track is not run; `--track both` runs it too." for track in absent),
    ]


def judged(scores: Scores) -> list[str]:
    """A table of the methods that have a published figure, if any do."""
    cells = (cell for cell in map(scores.cell, scores.methods) if cell.published)
    rows = [[cell.row, str(cell.published), cell.text(1), cell.judgement()] for cell in cells]
    return [markdown_table([["Method", "Published", "Ours [95%]", "Verdict"], *rows])] * bool(rows)


def _choices(outcome: Outcome) -> object:
    chosen = encode(outcome)
    del chosen["predictions"]
    return chosen.pop("settings", {}) | chosen


def _searches(outcomes: Mapping[str, Outcome]) -> list[str]:
    """What the reader's searches chose, if it had any. Folds that share a search share a row."""
    found: dict[tuple[str, ...], list[str]] = {}
    for part, outcome in outcomes.items():
        if (chosen := outcome.chosen) and chosen.losses:
            settings, losses = chosen.settings, (chosen.losses[0], min(chosen.losses), chosen.pretrained_loss)
            row = (
                "-".join(map(str, settings.widths)),
                *(f"{one:g}" for one in (settings.learning_rate, settings.dropout, settings.augmentation)),
                *("not run" if loss is None else f"{loss:.3f}" for loss in losses),
                "yes" if settings.pretraining else "no",
                f"{chosen.share:g}",
            )
            found.setdefault(row, []).append(plain(part))
    header = ["Held out", "Widths", "Rate", "Dropout", "Augmentation", "Default's loss", "Swarm's loss"]
    header += ["Pre-trained loss", "Pre-training kept", "Share of LBP-TOP"]
    lead = (
        "What the reader's searches chose. A loss is one short network's log loss on validation speakers: "
        "at the defaults, at the swarm's best settings, and at those with denoising pre-training."
    )
    grid = [header, *([", ".join(parts), *row] for row, parts in found.items())]
    return [lead, markdown_table(grid)] * bool(found)


def by_speaker(scores: Scores) -> Grid:
    """A row of accuracies for each held-out speaker, below a header."""
    rows = zip(scores.speakers, *map(scores.accuracies, scores.methods), strict=True)
    header = ["Speaker", *(method.title for method in scores.methods.values())]
    return [header, *([name, *(f"{value:.1f}" for value in row)] for name, *row in rows)]


def speakers_table(scores: Scores) -> str:
    header, *rows = by_speaker(scores)
    return markdown_table([list(map(plain, header)), *([plain(name), *values] for name, *values in rows)])


def by_clip(scores: Scores) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each clip's name, speaker and label, and a column of predictions for each method."""
    clips, rows, classes = scores.clips, scores.rows, np.array(scores.corpus.classes)
    known = {"clip": clips.names[rows], "speaker": clips.speakers[rows], "label": classes[clips.labels[rows]]}
    return known, np.column_stack([classes[scores.predictions(name)] for name in scores.methods])


def corpus_table(scores: Scores, settings: object) -> Table:
    corpus, speakers, skipped = scores.corpus, scores.speakers, scores.clips.skipped
    cells, parts = [scores.cell(name) for name in scores.methods], next(iter(scores.outcomes.values()))
    paragraphs = [
        f"# Accuracy (%) on {corpus.title}, {PROTOCOLS[scores.protocol]}, {scores.budget} budget, "
        f"reading {scores.reading}",
        summary(scores),
        f"{len(scores.clips.labels):,} clips of {len(corpus.classes)} classes, by {len(speakers)} "
        f"speakers. {' '.join(notes(scores))}",
    ]
    paragraphs += [*judged(scores), speakers_table(scores)]
    paragraphs += _searches(scores.outcomes.get("reader", {}))
    if skipped:
        listing = (f"- {plain(name)}: {plain(cause)}" for name, cause in skipped.items())
        paragraphs += ["These clips were skipped:", "\n".join(listing)]
    details = {
        "synthetic": corpus.synthetic,
        "protocol": scores.protocol,
        "settings": settings,
        "speakers": speakers,
        "classes": corpus.classes,
        "skipped": skipped,
        **{f"{name}_minus_svm": gain for name, gain in scores.gains.items()},
        "confusion": {cell.row: scores.confusion(cell.id) for cell in cells},
        "choices": {one: {c.row: _choices(scores.outcomes[c.id][one]) for c in cells} for one in parts},
    }
    grid = [*by_speaker(scores), ["Mean", *(cell.figure(1) for cell in cells)]]
    return Table(corpus.name, scores.budget, grid, paragraphs, cells, details, corpus.name != "ouluvs")


def draw_confusion(scores: Scores, path: Path) -> None:
    title = f"Confusion on {scores.corpus.title}, {PROTOCOLS[scores.protocol]}, {scores.budget} budget"
    matrices = {method.title: scores.confusion(name) for name, method in scores.methods.items()}
    draw_confusions(matrices, scores.corpus.classes, title, path)
