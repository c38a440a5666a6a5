"""What ``learn fit`` says of a model, in words and in grids: its scores, its verdict, and what is amiss."""

from typing import Any

import numpy as np
import pandas as pd

from reproduction.datasets.user.wording import counted, listed, shown
from reproduction.learning.scoring import Answers, Losses
from reproduction.report.cells import LEVEL, mcnemar, paired_test, wilson
from reproduction.report.tables import Grid
from reproduction.search.ties import first_best

FEATURES = {"raw": "raw columns", "pca": "PCA", "learned": "learned features"}
MODELS = {"network": "our model (predict)", "boosting": "boosting", "svm": "an RBF SVM"}


def _name(model: str, classes: bool) -> str:
    return MODELS.get(model, "guessing the commonest class" if classes else "guessing the mean")


def _error(losses: np.ndarray) -> str:
    low, high = wilson(losses.mean(), len(losses))
    return f"{losses.mean():.1f} [{low:.1f}, {high:.1f}]"


def _p(ours: np.ndarray, theirs: np.ndarray, classes: bool) -> float:
    """Of a paired test of two sides' losses."""
    return mcnemar(ours > 0, theirs > 0) if classes else paired_test(ours.tolist(), theirs.tolist()).p


def figure(value: float) -> str:
    """Four digits, or as many as stand before the point."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def model_grid(answers: Answers) -> Grid:
    classes = answers.classes is not None
    grid = [["Model", "Labelled rows", *(["Error (%) [95%]"] if classes else ["RMSE", "R²"])]]
    for model, losses in answers.losses.items():
        explained = 1 - losses.mean() / (answers.truth.var() or 1)
        scores = [_error(losses)] if classes else [figure(np.sqrt(losses.mean())), f"{explained:.3f}"]
        grid.append([_name(model, classes), f"{answers.rows[model]:,}", *scores])
    return grid


def model_method(answers: Answers) -> str:
    text = (
        f"The scores on {len(answers.truth):,} held-out rows, which no model saw. Boosting is scikit-learn's "
        "HistGradientBoosting; it and the SVM are untuned."
    )
    fewer = min(answers.rows.values()) < answers.rows["network"]
    return text + " Where one had fewer rows than ours, --time did not pay for more." * fewer


def model_verdict(answers: Answers) -> str:
    """One sentence: our model against the guess, and then against the better rival, in paired tests."""
    losses, classes = answers.losses, answers.classes is not None
    ours, rival = losses["network"], first_best(("boosting", "svm"), lambda model: losses[model].mean())

    def score(model: str) -> str:
        return f"{losses[model].mean():.1f}%" if classes else figure(np.sqrt(losses[model].mean()))

    def clear(model: str) -> bool:
        return _p(ours, losses[model], classes) < LEVEL

    name, gap = _name(rival, classes), ours.mean() - losses[rival].mean()
    if (rows := answers.rows[rival]) < answers.rows["network"]:
        name += f" on only {rows:,} of the rows"
    figures = f"its {'error' if classes else 'RMSE'} is {score('network')}, against {score(rival)} for {name}"
    figures += f" and {score('guess')} for {_name('guess', classes)}"
    if not (ours.mean() < losses["guess"].mean() and clear("guess")):
        return f"Our model is not clearly better than guessing: {figures}."
    if clear(rival):
        return f"Our model was {'' if gap < 0 else 'not '}worth it: {figures}."
    return f"Our model cannot be told from a simpler one on these rows: {figures}."


def feature_grid(losses: Losses, widths: dict[str, int], classes: bool) -> Grid:
    header = ["Features", "Columns", "Error (%) [95%]" if classes else "Unexplained (%)"]
    scores = {kind: _error(loss) if classes else f"{loss.mean():.1f}" for kind, loss in losses.items()}
    return [header, *([FEATURES[kind], f"{widths[kind]:,}", score] for kind, score in scores.items())]


def feature_method(losses: Losses, target: str) -> str:
    rows = f"{len(losses['raw']):,} held-out rows, which the model never saw"
    if target == "classes":
        return f"The error of a logistic regression on each kind of feature, on {rows}."
    if target == "quantity":
        return f"The share of the variance that a ridge regression on each kind of feature misses, on {rows}."
    return (
        "With no labels, each quarter of the columns is hidden in turn, and a ridge regression guesses it "
        f"from each kind of feature. The score is the share of the variance that it misses, on {rows}. It "
        "says nothing certain about a task of yours."
    )


def feature_verdict(losses: Losses, classes: bool) -> str:
    """The learned features against the better of the other two, in a paired test."""
    rival = first_best(("raw", "pca"), lambda kind: losses[kind].mean())
    ours, theirs = losses["learned"], losses[rival]
    p = _p(ours, theirs, classes)
    figures = f"{ours.mean():.1f}% against {theirs.mean():.1f}% for {FEATURES[rival]} (p = {p:.2g})"
    if ours.mean() >= theirs.mean():
        return f"Learning did not help: {figures}. Use {FEATURES[rival]} instead."
    if p >= LEVEL:
        return f"Learning did not clearly help: {figures}, a gain that may be chance."
    return f"Learning helped: {figures}."


def never_predicted(answers: Answers) -> list[str]:
    if answers.classes is None:
        return []
    tested, guessed = (
        np.isin(np.arange(len(answers.classes)), places)
        for places in (answers.truth, answers.guesses["network"])
    )
    kinds = {
        "Never predicted for a held-out row": tested & ~guessed,
        "In no held-out row, so no score covers it": ~tested,
    }
    names = {text: [*map(shown, answers.classes[which].tolist())] for text, which in kinds.items()}
    return [f"{text}: {listed(found)}." for text, found in names.items() if found]


def repeated_rows(X: Any, held: np.ndarray) -> list[str]:
    """Rows that are the same in every column that the model uses."""
    if isinstance(X, np.ndarray):
        keys = pd.util.hash_pandas_object(pd.DataFrame(X + 0.0), index=False).to_numpy()
    else:
        keys = X @ np.random.default_rng(0).random(X.shape[1])
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    if not len(again := np.flatnonzero(firsts[kinds] != np.arange(len(keys)))):
        return []
    pairs = ", ".join(f"row {row + 1} = row {firsts[kinds[row]] + 1}" for row in again[:3])
    note = f"Found {counted(len(again), 'duplicate row')}, so that the same row occurs twice or more: {pairs}"
    note += ", and others." if len(again) > 3 else "."
    if twins := int(np.isin(kinds[held], np.delete(kinds, held)).sum()):
        note += f" Of the held-out rows, {twins:,} also occur in training, which may flatter every score."
    return [note]
