"""The result of leaving one speaker out on one corpus: its table, its paired test and its figure."""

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

METHODS = {"segmented": "SVM, 3 segments", "pooled": "SVM, clip mean", "msda": "PSO-mSDA, clip mean"}
#: The rows of the printed Table 5 that two of the methods reproduce.
ROWS_OF_TABLE_5 = {"segmented": 1, "msda": 4}
CHOICES = ("C", "finetuning_rate", "best_epoch", "refitted", "validation_error")


@dataclass(frozen=True)
class Reading:
    """A corpus, its descriptors, and each held-out speaker's outcomes. Only this reads their labels."""

    corpus: Corpus
    descriptors: Descriptors
    folds: Mapping[str, Mapping[str, Any]]
    budget: str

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
        runs = self.accuracies(method)
        value, low, high = mean_percentage(runs)
        if self.corpus.name != "ouluvs" or method not in ROWS_OF_TABLE_5:
            return Cell(row, column, "paper", value, low, high, runs)
        published = float(printed("sui2017", 5)[ROWS_OF_TABLE_5[method]][1])
        whole = self.corpus.published is None or len(runs) == self.corpus.published[0]
        judged = judge(low, high, published, lower_is_better=False, budget=self.budget, same_data=whole)
        return Cell(row, column, "paper", value, low, high, runs, published, *judged)

    def gain(self) -> dict[str, float]:
        """The mSDA's accuracy less that of the SVM on the same descriptors, paired by speaker."""
        return paired_test(self.accuracies("msda"), self.accuracies("pooled"))


def _gain_in_words(gain: Mapping[str, float]) -> str:
    side = "ahead" if gain["difference"] > 0 else "behind"
    finding = f"The mSDA is {side}." if gain["p"] < LEVEL else "The two cannot be told apart."
    return (
        f"mSDA minus SVM on the same descriptors: {gain['difference']:+.1f} points [{gain['low']:+.1f}, "
        f"{gain['high']:+.1f}], p = {gain['p']:.2g} (t-test, paired by speaker). {finding}"
    )


def _choices(outcome: Mapping[str, Any]) -> dict[str, Any]:
    chosen = {name: outcome[name].item() for name in CHOICES if name in outcome}
    if "settings" in outcome:
        chosen |= {"stack": outcome["settings"]["stack"], "rejected": outcome["rejected"]}
    return chosen


def table(reading: Reading, settings: Mapping[str, Any]) -> Table:
    corpus, speakers, skipped = reading.corpus, list(reading.folds), reading.descriptors.skipped
    cells = [reading.cell(method, title, "Accuracy (%)") for method, title in METHODS.items()]
    header = ["Speaker", *METHODS.values()]
    rows = [[name, *(f"{cell.runs[index]:.1f}" for cell in cells)] for index, name in enumerate(speakers)]
    summary = [["Mean [95%]", *(cell.text(1) for cell in cells)]]
    if any(cell.published for cell in cells):
        summary.append(["Published", *(str(cell.published or "-") for cell in cells)])
        summary.append(["Verdict", *(cell.judgement() for cell in cells)])
    paragraphs = [
        f"# Accuracy (%) on {corpus.title}, one speaker left out, {reading.budget} budget",
        markdown_table([header, *([plain(name), *values] for name, *values in rows), *summary]),
        f"Paper track; {len(reading.descriptors.labels):,} clips of {len(corpus.classes)} classes. Intervals "
        f"are Student's, over the {len(speakers)} speakers. The improved track is not run.",
        _gain_in_words(reading.gain()),
    ]
    if skipped:
        listing = (f"- {plain(name)}: {plain(cause)}" for name, cause in skipped.items())
        paragraphs += ["These clips were skipped:", "\n".join(listing)]
    details = {
        "synthetic": corpus.synthetic,
        "settings": settings,
        "speakers": speakers,
        "classes": corpus.classes,
        "skipped": skipped,
        "msda_minus_svm": reading.gain(),
        "confusion": {title: reading.confusion(method).tolist() for method, title in METHODS.items()},
        "choices": {
            name: {title: _choices(fold[method]) for method, title in METHODS.items()}
            for name, fold in reading.folds.items()
        },
    }
    grid = [header, *rows, ["Mean", *(f"{cell.value:.1f}" for cell in cells)]]
    return Table(corpus.name, reading.budget, grid, paragraphs, cells, details)


def draw_confusion(reading: Reading, path: Path) -> None:
    classes = reading.corpus.classes
    title = f"Confusion on {reading.corpus.title}, {reading.budget} budget"
    figure, axes = panels(1, len(METHODS), (4.8, 4.6), title)
    # Too many names would only overlap; the JSON file has them all.
    named = range(0, len(classes), -(-len(classes) // 30))
    names = [classes[index][:24] for index in named]
    style = {"fontsize": 8, "parse_math": False}
    for panel, (method, name) in zip(axes.flat, METHODS.items(), strict=True):
        counts = reading.confusion(method)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        panel.set_xticks(named, names, rotation=90 * (max(map(len, names)) > 2), **style)
        panel.set_yticks(named, names, **style)
        panel.set(title=name, xlabel="predicted")
    axes[0, 0].set_ylabel("spoken")
    figure.colorbar(image, ax=axes, label="% of the spoken class", shrink=0.7)
    save(figure, path)
