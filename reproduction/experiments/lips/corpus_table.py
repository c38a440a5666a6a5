"""The result of leaving one speaker out on one corpus: its table, its paired tests and its figure."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from reproduction.experiments.lips.protocol import Outcome
from reproduction.experiments.lips.scores import Scores
from reproduction.report.figures import panels, save
from reproduction.report.significance import Difference
from reproduction.report.tables import TRACKS, Grid, Table, markdown_table, plain
from reproduction.running.codec import encode

ADAPTED = (
    "Speaker-adapted rows remove each speaker's mean descriptor. That uses the held-out speaker's unlabelled "
    "clips, so they are not comparable with the other rows."
)


def _in_words(gain: Difference) -> str:
    word = "no clear difference" if not gain.significant else "ahead" if gain.difference > 0 else "behind"
    return f"{gain.difference:+.1f} [{gain.low:+.1f}, {gain.high:+.1f}], p = {gain.p:.2g}: {word}"


def summary(scores: Scores) -> str:
    """A row for each method that ran."""
    grid, gains = (
        [["Track", "Method", "Mean [95%]", "Minus the SVM above, on the same descriptors"]],
        scores.gains,
    )
    for name, method in scores.methods.items():
        gain = _in_words(gains[name]) if name in gains else "-"
        grid.append([method.track, method.title, scores.cell(name).text(1), gain])
    return markdown_table(grid)


def notes(scores: Scores) -> list[str]:
    ran = scores.methods.values()
    absent = [track for track in TRACKS if all(method.track != track for method in ran)]
    return [
        "Intervals are Student's, over the held-out speakers, and the t-tests are paired by speaker.",
        *[ADAPTED] * any(method.adapted for method in ran),
        *(f"The {track} track is not run; `--track both` runs it too." for track in absent),
    ]


def _choices(outcome: Outcome) -> object:
    chosen = encode(outcome)
    del chosen["predictions"]
    return chosen.pop("settings", {}) | chosen


def _descriptors(outcomes: Sequence[Outcome]) -> list[str]:
    """What the folds made of the descriptors. A stored fold without ``shares`` chose a single one."""
    if not (shares := [outcome.shares for outcome in outcomes if outcome.shares]):
        counts = Counter(outcome.descriptors for outcome in outcomes)
        chosen = "; ".join(f"{kind} ({count})" for kind, count in counts.most_common())
        return [f"The descriptors that the folds chose, without adaptation: {chosen}."]
    rows = [
        [trait, value, f"{np.mean([fold[trait][value] for fold in shares]):.0f}"]
        for trait, values in shares[0].items()
        for value in values
    ]
    return [
        "The mean weight that the folds gave to the groups of their features, without adaptation:",
        markdown_table([["Trait", "Groups", "% of the weight"], *rows]),
    ]


def by_speaker(scores: Scores) -> Grid:
    """A row of accuracies for each held-out speaker, below a header."""
    rows = zip(scores.speakers, *map(scores.accuracies, scores.methods), strict=True)
    header = ["Speaker", *(method.title for method in scores.methods.values())]
    return [header, *([name, *(f"{value:.1f}" for value in row)] for name, *row in rows)]


def speakers_table(scores: Scores) -> str:
    header, *rows = by_speaker(scores)
    return markdown_table([header, *([plain(name), *values] for name, *values in rows)])


def table(scores: Scores, settings: object) -> Table:
    corpus, speakers, skipped = scores.corpus, scores.speakers, scores.clips.skipped
    cells = [scores.cell(name) for name in scores.methods]
    paragraphs = [
        f"# Accuracy (%) on {corpus.title}, one speaker left out, {scores.budget} budget",
        summary(scores),
        f"{len(scores.clips.labels):,} clips of {len(corpus.classes)} classes, by {len(speakers)} "
        f"speakers. {' '.join(notes(scores))}",
    ]
    if judged := [[cell.row, str(cell.published), cell.judgement()] for cell in cells if cell.published]:
        paragraphs.append(markdown_table([["Method", "Published", "Verdict"], *judged]))
    paragraphs.append(speakers_table(scores))
    if "chosen_svm" in scores.outcomes:
        paragraphs += _descriptors(list(scores.outcomes["chosen_svm"].values()))
    if skipped:
        listing = (f"- {plain(name)}: {plain(cause)}" for name, cause in skipped.items())
        paragraphs += ["These clips were skipped:", "\n".join(listing)]
    details = {
        "synthetic": corpus.synthetic,
        "settings": settings,
        "speakers": speakers,
        "classes": corpus.classes,
        "skipped": skipped,
        **{f"{name}_minus_svm": gain for name, gain in scores.gains.items()},
        "confusion": {cell.row: scores.confusion(cell.id) for cell in cells},
        "choices": {
            one: {cell.row: _choices(scores.outcomes[cell.id][one]) for cell in cells} for one in speakers
        },
    }
    grid = [*by_speaker(scores), ["Mean", *(cell.figure(1) for cell in cells)]]
    return Table(corpus.name, scores.budget, grid, paragraphs, cells, details, corpus.name != "ouluvs")


def draw_confusion(scores: Scores, path: Path) -> None:
    classes, title = scores.corpus.classes, f"Confusion on {scores.corpus.title}, {scores.budget} budget"
    shown = {name: method for name, method in scores.methods.items() if not method.adapted}
    figure, axes = panels(1, len(shown), (4.8, 4.6), title)
    # Too many names would only overlap; the JSON file has them all.
    named = range(0, len(classes), -(-len(classes) // 30))
    names = [classes[index][:24] for index in named]
    style = {"fontsize": 8, "parse_math": False}
    for panel, (name, method) in zip(axes.flat, shown.items(), strict=True):
        counts = scores.confusion(name)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        panel.set_xticks(named, names, rotation=90 * (max(map(len, names)) > 2), **style)
        panel.set_yticks(named, names, **style)
        panel.set(title=method.title, xlabel="predicted")
    axes[0, 0].set_ylabel("spoken")
    figure.colorbar(image, ax=axes, label="% of the spoken class", shrink=0.7)
    save(figure, path)
