"""The report of ``learn fit``, as one page."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.manifold import TSNE
from sklearn.metrics import confusion_matrix

from reproduction.learning.scoring import Answers
from reproduction.report.figures import panels
from reproduction.report.tables import Grid
from reproduction.search.space import Candidate

#: With more classes, the confusion matrix gives way to each class's commonest mistake.
MATRIX_CLASSES = 30
COLOURS = [to_hex(colormaps["tab20"](at)) for at in (*range(0, 20, 2), *range(1, 20, 2))]
STYLE = """body{font:16px/1.5 system-ui,sans-serif;max-width:46em;margin:2em auto;padding:0 1em;color:#222}
table{border-collapse:collapse}td,th{border-bottom:1px solid #ccc;padding:.2em 1.5em .2em 0;text-align:left}
img,svg{max-width:100%}svg{border:1px solid #ccc}*{overflow-wrap:anywhere}.key{margin-right:1em}
.wide{overflow-x:auto}.wide *{overflow-wrap:normal}.wide td,.wide th{padding-right:.7em}"""


@dataclass(frozen=True)
class Section:
    verdict: str
    scores: Grid
    method: str


@dataclass(frozen=True)
class About:
    """How a model was fitted, as its file and its page tell it. ``features`` is for one with labels."""

    file: str
    notes: list[str]
    seed: int
    time_limit: float
    versions: dict[str, str]
    settings: dict[str, float | list[float]]
    scores: Grid
    method: str
    verdict: str
    warnings: list[str]
    features: Section | None


def _table(grid: Sequence[Sequence[str]]) -> str:
    tags = ["th", *["td"] * (len(grid) - 1)]
    rows = ("".join(f"<{t}>{escape(cell)}</{t}>" for cell in row) for t, row in zip(tags, grid, strict=True))
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def _image(figure: Figure, meaning: str) -> str:
    figure.savefig(image := io.BytesIO(), format="png", dpi=110)
    return f'<img alt="{meaning}" src="data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}">'


def _progress(history: Sequence[Candidate]) -> str:
    fitness, rounds = np.array([(one.fitness, one.rounds) for one in history]).T
    number, kept = np.arange(1, len(history) + 1), rounds == 2
    figure, [[panel]] = panels(1, 1, (7, 3), "")
    panel.plot(number[~kept], fitness[~kept], "x", color="0.6", label="tried")
    panel.plot(number[kept], fitness[kept], "o", label="in the model")
    panel.step(number, np.fmin.accumulate(fitness), where="post", label="best so far")
    panel.set(xlabel="candidate", ylabel="fitness (lower is better)")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return _image(figure, "The fitness of each candidate")


def confusion_grid(truth: np.ndarray, guesses: np.ndarray, names: Sequence[str]) -> Grid:
    """A row for each true class, which ends in its recall."""
    counts = confusion_matrix(truth.astype(int), guesses.astype(int), labels=range(len(names)))
    whole = len(names) <= MATRIX_CLASSES
    grid = [["True class", *(names if whole else ["Rows", "Most often taken for"]), "Recall (%)"]]
    for at, (name, row) in enumerate(zip(names, counts, strict=True)):
        mistakes = np.where(np.arange(len(row)) == at, 0, row)
        cells = (
            list(map(str, row))
            if whole
            else [str(row.sum()), names[int(mistakes.argmax())] if mistakes.any() else "-"]
        )
        grid.append([name, *cells, f"{100 * row[at] / row.sum():.1f}" if row.any() else "-"])
    return grid


def _mistakes(answers: Answers) -> str:
    truth, guesses = answers.truth, answers.guesses["network"]
    if answers.classes is not None:
        matrix = _table(confusion_grid(truth, guesses, answers.classes.tolist()))
        meaning = "The held-out rows, by their true class and by the one that was predicted."
        return f'<h2>The confusion matrix</h2><p>{meaning}</p><div class="wide">{matrix}</div>'
    figure, [[panel]] = panels(1, 1, (7, 4.5), "")
    panel.plot(truth, guesses, ".", alpha=0.5)
    panel.axline((truth.mean(), truth.mean()), slope=1, color="0.4", linewidth=1)
    panel.set(xlabel="true", ylabel="predicted")
    return f"<h2>Predicted against true</h2>{_image(figure, 'Each held-out row, and the line of no error')}"


def _section(section: Section | About) -> str:
    verdict = f"<p><strong>{escape(section.verdict)}</strong></p>"
    return f"{verdict}{_table(section.scores)}<p>{escape(section.method)}</p>"


def _map(features: np.ndarray, labels: np.ndarray | None, seed: int) -> str:
    points = np.zeros((len(features), 2))
    if len(features) > 3:
        perplexity = min(30, (len(features) - 1) / 3)
        points = TSNE(perplexity=perplexity, init="random", random_state=seed).fit_transform(features)
    points = (10, 10) + (points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-9) * (680, 460)
    names = [""] * len(points) if labels is None else labels.tolist()
    classes, counts = np.unique(names, return_counts=True)
    colours = dict(
        zip(sorted(classes[np.argsort(-counts, kind="stable")[: len(COLOURS)]]), COLOURS, strict=False)
    )
    dots = "".join(
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3.5" fill="{colours.get(name, "black")}">'
        f"<title>{escape(name)}</title></circle>"
        for (x, y), name in zip(points, names, strict=True)
    )
    keys = [(name, colour) for name, colour in colours.items() if name]
    keys += [("the other classes", "black")] * (len(classes) > len(COLOURS))
    key = '<span class="key"><b style="color:{}">●</b> {}</span>'
    legend = " ".join(key.format(colour, escape(name)) for name, colour in keys)
    return f'<svg viewBox="0 0 700 480" role="img" aria-label="The features">{dots}</svg><p>{legend}</p>'


def page(
    about: About,
    history: Sequence[Candidate],
    answers: Answers | None,
    features: np.ndarray,
    labels: np.ndarray | None,
) -> str:
    """HTML that loads nothing else. ``features`` are those of held-out rows."""
    title = escape(f"{'A model' if answers else 'Features'} learned from {about.file}")
    settings = [
        [name, str(value).strip("[]")]
        for name, value in about.settings.items()
        if not name.startswith("finetuning_")
    ]
    notes = "".join(f"<li>{escape(note)}</li>" for note in about.notes)
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><style>{STYLE}</style></head><body>
<h1>{title}</h1>
{_section(about)}
{"".join(f"<p>{escape(warning)}</p>" for warning in about.warnings)}
{_mistakes(answers) if answers else ""}
{f"<h2>The features (transform)</h2>{_section(about.features)}" if about.features else ""}
<h2>The data</h2><ul>{notes}</ul>
<h2>The leading network's settings</h2>
{_table([["Setting", "Value"], *settings])}
<h2>The swarm's progress</h2>
<p>Each of {len(history)} candidates was scored on validation rows.</p>
{_progress(history)}
<h2>A map of the features</h2>
<p>t-SNE of {len(features):,} held-out rows. Near points have like features; long distances mean little.</p>
{_map(features, labels, about.seed)}
</body></html>
"""
