"""The result of leaving one speaker out on one corpus: its table, its paired test and its figure."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from reproduction.datasets.lips import Corpus, Descriptors
from reproduction.report.cells import Cell, judge, mean_percentage
from reproduction.report.figures import panels, save
from reproduction.report.significance import LEVEL, paired_test
from reproduction.report.tables import Table, markdown_table, plain, printed

TRACKS = {
    "paper": {"segmented": "SVM, 3 segments", "pooled": "SVM, clip mean", "msda": "PSO-mSDA, clip mean"},
    "improved": {
        "chosen_svm": "SVM, chosen descriptors",
        "improved_msda": "Improved mSDA, chosen descriptors",
        "adapted_svm": "SVM, speaker-adapted",
        "adapted_msda": "Improved mSDA, speaker-adapted",
    },
}
METHODS = TRACKS["paper"] | TRACKS["improved"]
#: Each network, and the SVM that has the same descriptors.
BASELINES = {"msda": "pooled", "improved_msda": "chosen_svm", "adapted_msda": "adapted_svm"}
#: The rows of the printed Table 5 that some of the methods are held against.
ROWS_OF_TABLE_5 = {"segmented": 1, "msda": 4, "chosen_svm": 1, "improved_msda": 4}
CHOICES = ("descriptors", "shares", "C", "finetuning_rate", "best_epoch", "refitted", "validation_error")
ADAPTED = (
    "Speaker-adapted rows remove each speaker's mean descriptor. That uses the held-out speaker's unlabelled "
    "clips, so they are not comparable with the other rows."
)


@dataclass(frozen=True)
class Reading:
    """A corpus, its descriptors, and each held-out speaker's outcomes. Only this reads their labels."""

    corpus: Corpus
    descriptors: Descriptors
    folds: Mapping[str, Mapping[str, Any]]
    budget: str

    @property
    def methods(self) -> dict[str, str]:
        """The titles of the methods that ran."""
        return {
            method: title for method, title in METHODS.items() if method in next(iter(self.folds.values()))
        }

    def _pairs(self, method: str) -> list[tuple[np.ndarray, np.ndarray]]:
        labels, speakers = self.descriptors.labels, self.descriptors.speakers
        return [(labels[speakers == name], fold[method]["predictions"]) for name, fold in self.folds.items()]

    def accuracies(self, method: str) -> list[float]:
        return [100 * float(np.mean(truth == predicted)) for truth, predicted in self._pairs(method)]

    def confusion(self, method: str) -> np.ndarray:
        """Clips by true class (rows) and predicted class (columns)."""
        truth, predicted = map(np.concatenate, zip(*self._pairs(method), strict=True))
        return confusion_matrix(truth, predicted, labels=range(len(self.corpus.classes)))

    def cell(self, method: str, row: str, column: str) -> Cell:
        """The mean over speakers, judged against Table 5 if the corpus is OuluVS."""
        runs, track = self.accuracies(method), "paper" if method in TRACKS["paper"] else "improved"
        value, low, high = mean_percentage(runs)
        if self.corpus.name != "ouluvs" or method not in ROWS_OF_TABLE_5:
            return Cell(row, column, track, value, low, high, runs)
        published = float(printed("sui2017", 5)[ROWS_OF_TABLE_5[method]][1])
        whole = self.corpus.published is None or len(runs) == self.corpus.published[0]
        judged = judge(low, high, published, lower_is_better=False, budget=self.budget, same_data=whole)
        return Cell(row, column, track, value, low, high, runs, published, *judged)

    def gain(self, network: str = "msda") -> dict[str, float]:
        """A network's accuracy less that of the SVM on the same descriptors, paired by speaker."""
        return paired_test(self.accuracies(network), self.accuracies(BASELINES[network]))


def _gain_in_words(gain: Mapping[str, float]) -> str:
    finding = "no clear difference" if gain["p"] >= LEVEL else "ahead" if gain["difference"] > 0 else "behind"
    return "{difference:+.1f} [{low:+.1f}, {high:+.1f}], p = {p:.2g}: ".format(**gain) + finding


def summary(reading: Reading) -> list[list[str]]:
    """A row for each method that ran."""
    grid = [["Track", "Method", "Mean [95%]", "Minus the SVM above, on the same descriptors"]]
    for method, title in reading.methods.items():
        cell = reading.cell(method, "", "")
        gain = _gain_in_words(reading.gain(method)) if method in BASELINES else "-"
        grid.append([cell.track, title, cell.text(1), gain])
    return grid


def notes(reading: Reading) -> list[str]:
    absent = [track for track, methods in TRACKS.items() if not methods.keys() & reading.methods.keys()]
    return [
        "Intervals are Student's, over the held-out speakers, and the t-tests are paired by speaker.",
        *([] if "improved" in absent else [ADAPTED]),
        *(f"The {track} track is not run; `--track both` runs it too." for track in absent),
    ]


def essentials(outcome: Mapping[str, Any]) -> dict[str, Any]:
    """What the table and the figure need of one method's outcome in one fold."""
    return {
        name: outcome[name] for name in (*CHOICES, "settings", "rejected", "predictions") if name in outcome
    }


def _choices(outcome: Mapping[str, Any]) -> dict[str, Any]:
    chosen = {name: np.asarray(outcome[name]).item() for name in CHOICES if name in outcome}
    if "rejected" in outcome:
        return chosen | {"stack": outcome["settings"]["stack"], "rejected": outcome["rejected"]}
    return chosen | outcome.get("settings", {})


def _descriptors(folds: list[Mapping[str, Any]]) -> list[str]:
    """What the folds made of the descriptors. A stored fold without ``shares`` chose a single one."""
    if "shares" not in folds[0]:
        counts = Counter(fold["descriptors"] for fold in folds)
        chosen = "; ".join(f"{kind} ({count})" for kind, count in counts.most_common())
        return [f"The descriptors that the folds chose, without adaptation: {chosen}."]
    rows = [
        [trait, value, f"{np.mean([fold['shares'][trait][value] for fold in folds]):.0f}"]
        for trait, values in folds[0]["shares"].items()
        for value in values
    ]
    return [
        "The mean weight that the folds gave to the parts of their descriptors, without adaptation:",
        markdown_table([["Trait", "Parts", "% of the weight"], *rows]),
    ]


def by_speaker(reading: Reading) -> list[list[str]]:
    """A row of accuracies for each held-out speaker, below a header."""
    columns = [reading.accuracies(method) for method in reading.methods]
    rows = zip(reading.folds, *columns, strict=True)
    return [
        ["Speaker", *reading.methods.values()],
        *([name, *(f"{v:.1f}" for v in row)] for name, *row in rows),
    ]


def speakers_table(reading: Reading) -> str:
    header, *rows = by_speaker(reading)
    return markdown_table([header, *([plain(name), *values] for name, *values in rows)])


def table(reading: Reading, settings: Mapping[str, Any]) -> Table:
    corpus, speakers, skipped = reading.corpus, list(reading.folds), reading.descriptors.skipped
    methods = reading.methods
    cells = [reading.cell(method, title, "Accuracy (%)") for method, title in methods.items()]
    paragraphs = [
        f"# Accuracy (%) on {corpus.title}, one speaker left out, {reading.budget} budget",
        markdown_table(summary(reading)),
        f"{len(reading.descriptors.labels):,} clips of {len(corpus.classes)} classes, by {len(speakers)} "
        f"speakers. {' '.join(notes(reading))}",
    ]
    if judged := [[cell.row, str(cell.published), cell.judgement()] for cell in cells if cell.published]:
        paragraphs.append(markdown_table([["Method", "Published", "Verdict"], *judged]))
    paragraphs.append(speakers_table(reading))
    if "chosen_svm" in methods:
        paragraphs += _descriptors([fold["chosen_svm"] for fold in reading.folds.values()])
    if skipped:
        listing = (f"- {plain(name)}: {plain(cause)}" for name, cause in skipped.items())
        paragraphs += ["These clips were skipped:", "\n".join(listing)]
    details = {
        "synthetic": corpus.synthetic,
        "settings": settings,
        "speakers": speakers,
        "classes": corpus.classes,
        "skipped": skipped,
        **{f"{network}_minus_svm": reading.gain(network) for network in BASELINES if network in methods},
        "confusion": {title: reading.confusion(method).tolist() for method, title in methods.items()},
        "choices": {
            name: {title: _choices(fold[method]) for method, title in methods.items()}
            for name, fold in reading.folds.items()
        },
    }
    grid = [*by_speaker(reading), ["Mean", *(f"{cell.value:.1f}" for cell in cells)]]
    return Table(corpus.name, reading.budget, grid, paragraphs, cells, details)


def draw_confusion(reading: Reading, path: Path) -> None:
    classes = reading.corpus.classes
    title = f"Confusion on {reading.corpus.title}, {reading.budget} budget"
    shown = {method: name for method, name in reading.methods.items() if "adapted" not in method}
    figure, axes = panels(1, len(shown), (4.8, 4.6), title)
    # Too many names would only overlap; the JSON file has them all.
    named = range(0, len(classes), -(-len(classes) // 30))
    names = [classes[index][:24] for index in named]
    style = {"fontsize": 8, "parse_math": False}
    for panel, (method, name) in zip(axes.flat, shown.items(), strict=True):
        counts = reading.confusion(method)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        panel.set_xticks(named, names, rotation=90 * (max(map(len, names)) > 2), **style)
        panel.set_yticks(named, names, **style)
        panel.set(title=name, xlabel="predicted")
    axes[0, 0].set_ylabel("spoken")
    figure.colorbar(image, ax=axes, label="% of the spoken class", shrink=0.7)
    save(figure, path)
