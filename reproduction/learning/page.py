"""What ``learn fit`` tells the user: the held-out scores, a plain verdict, and one page with all of it."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator
from scipy.stats import binomtest
from sklearn.manifold import TSNE

from reproduction.report.cells import LEVEL, mcnemar, paired_test
from reproduction.report.figures import panels
from reproduction.search.space import Candidate
from reproduction.search.ties import first_best

Losses = Mapping[str, np.ndarray]
NAMES = {"raw": "raw columns", "pca": "PCA", "learned": "learned features"}
NAMES |= {"network": "the network (predict)"}  # only with labels
MAP_ROWS = 1000
COLOURS = [to_hex(colormaps["tab20"](at)) for at in (*range(0, 20, 2), *range(1, 20, 2))]
STYLE = """body{font:16px/1.5 system-ui,sans-serif;max-width:46em;margin:2em auto;padding:0 1em;color:#222}
table{border-collapse:collapse}td,th{border-bottom:1px solid #ccc;padding:.2em 1.5em .2em 0;text-align:left}
img,svg{max-width:100%}svg{border:1px solid #ccc}*{overflow-wrap:anywhere}.key{margin-right:1em}"""


@dataclass(frozen=True)
class About:
    """How a model was fitted, as its file and its page tell it."""

    file: str
    notes: list[str]
    seed: int
    time_limit: float
    versions: dict[str, str]
    settings: dict[str, float | list[float]]
    scores: list[list[str]]
    method: str
    verdict: str


def score_grid(losses: Losses, widths: Mapping[str, int], labelled: bool) -> list[list[str]]:
    grid = [["Features", "Columns", "Error (%) [95%]" if labelled else "Unexplained (%)"]]
    for kind, loss in losses.items():
        text = f"{loss.mean():.1f}"
        if labelled:
            low, high = binomtest(np.count_nonzero(loss), len(loss)).proportion_ci(method="wilson")
            text += f" [{100 * low:.1f}, {100 * high:.1f}]"
        grid.append([NAMES[kind], f"{widths[kind]:,}" if kind in widths else "-", text])
    return grid


def method(losses: Losses, labelled: bool) -> str:
    rows = f"{len(losses['raw']):,} held-out rows, which the model never saw"
    if labelled:
        return f"The error of a logistic regression on each kind of feature, on {rows}."
    return (
        "With no labels, each quarter of the columns is hidden in turn, and a ridge regression guesses it "
        f"from each kind of feature. The score is the share of the variance that it misses, on {rows}. It "
        "says nothing certain about a task of yours."
    )


def verdict(losses: Losses, labelled: bool) -> str:
    """The learned features against the better of the other two, in a paired test."""
    rival = first_best(("raw", "pca"), lambda kind: losses[kind].mean())
    ours, theirs = losses["learned"], losses[rival]
    p = mcnemar(ours > 0, theirs > 0) if labelled else paired_test(ours.tolist(), theirs.tolist()).p
    figures = f"{ours.mean():.1f}% against {theirs.mean():.1f}% for {NAMES[rival]} (p = {p:.2g})"
    if ours.mean() >= theirs.mean():
        return f"Learning did not help: {figures}. Use {NAMES[rival]} instead."
    if p >= LEVEL:
        return f"Learning did not clearly help: {figures}, a gain that may be chance."
    return f"Learning helped: {figures}."


def _table(grid: Sequence[Sequence[str]]) -> str:
    tags = ["th", *["td"] * (len(grid) - 1)]
    rows = ("".join(f"<{t}>{escape(cell)}</{t}>" for cell in row) for t, row in zip(tags, grid, strict=True))
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def _progress(history: Sequence[Candidate]) -> str:
    fitness, rounds = np.array([(one.fitness, one.rounds) for one in history]).T
    number, full = np.arange(1, len(history) + 1), rounds == rounds.max()
    figure, [[panel]] = panels(1, 1, (7, 3), "")
    panel.plot(number[~full], fitness[~full], "x", color="0.6", label="stopped early")
    panel.plot(number[full], fitness[full], "o", label="trained in full")
    panel.step(number, np.fmin.accumulate(np.where(full, fitness, np.inf)), where="post", label="best so far")
    panel.set(xlabel="candidate", ylabel="fitness (lower is better)")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(image := io.BytesIO(), format="png", dpi=110)
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    return f'<img alt="The fitness of each candidate" src="{source}">'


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


def page(about: About, history: Sequence[Candidate], features: np.ndarray, labels: np.ndarray | None) -> str:
    """HTML that loads nothing else. ``features`` are those of held-out rows."""
    title = escape(f"Features learned from {about.file}")
    settings = [[name, str(value).strip("[]")] for name, value in about.settings.items()]
    notes = "".join(f"<li>{escape(note)}</li>" for note in about.notes)
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><style>{STYLE}</style></head><body>
<h1>{title}</h1>
<p><strong>{escape(about.verdict)}</strong></p>
{_table(about.scores)}
<p>{escape(about.method)}</p>
<h2>The data</h2><ul>{notes}</ul>
<h2>The chosen settings</h2>
{_table([["Setting", "Value"], *settings])}
<h2>The swarm's progress</h2>
<p>Each of {len(history)} candidates was scored on validation rows. One that was stopped early shows
the score that stopped it.</p>
{_progress(history)}
<h2>A map of the features</h2>
<p>t-SNE of {len(features):,} held-out rows. Near points have like features; long distances mean little.</p>
{_map(features, labels, about.seed)}
</body></html>
"""
