"""Tables 2, 3 and 4 of Sui et al."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reproduction.experiments.mnist.budgets import BUDGETS, TITLES
from reproduction.experiments.mnist.methods import LinearSettings
from reproduction.experiments.mnist.registry import METHODS, methods_of
from reproduction.experiments.mnist.scores import Model, Models
from reproduction.models.settings import Settings
from reproduction.report.cells import Cell
from reproduction.report.significance import holm
from reproduction.report.tables import Grid, Table, markdown_table, plain, printed

#: The swarm against the expert at each depth, the paper's headline, and two layers against one and three.
PAIRS = (("pso-1", "human-1"), *(("pso-2", other) for other in ("human-2", "human-1", "pso-1", "pso-3")))
BESIDE = ["Published", "Paper track [95%]", "Verdict", "Improved [95%]", "Verdict"]
IMPROVED = (
    "The improved track differs in more than its search: it trains with Adam, and fine-tunes with dropout, "
    "input noise and, where validation rows favour them, adversarial steps."
)


def _beside(cells: Sequence[Cell], places: Sequence[list[str]]) -> Grid:
    """A row for each place: the published figure, and then each track's cell."""
    rows: dict[tuple[str, ...], list[str]] = {}
    for cell, place in zip(cells, places, strict=True):
        row = rows.setdefault(
            tuple(place), ["-" if cell.published is None else f"{cell.published:.2f}", *"----"]
        )
        start = 1 if cell.track == "paper" else 3
        row[start : start + 2] = cell.text(), cell.judgement()
    return [[*place, *row] for place, row in rows.items()]


def _description(settings: Settings | LinearSettings) -> list[str]:
    """The units, and the noise, rate and epochs of pre-training."""
    if isinstance(settings, LinearSettings):
        noise = "-" if settings.linear.q is None else f"q = {settings.linear.q}"
        return ["-", noise, f"(SVM's C = {settings.linear.C})", "-"]
    stack, units = settings.stack, "-".join(map(str, settings.stack.hidden_units))
    if not stack.epochs:
        return [units, "-", "-", "0"]
    levels = ", ".join(f"{level:.2f}" for level in np.atleast_1d(stack.noise))
    noise = f"{'q' if stack.noise_model == 'maskout' else 'σ'} = {levels}"
    penalty = noise if stack.contraction is None else f"λ = {stack.contraction}"
    return [units, penalty, f"{stack.learning_rate:.3f}", str(stack.epochs)]


def _table(
    number: int, models: Models, grid: Grid, body: Sequence[str], cells: Sequence[Cell], **details: object
) -> Table:
    """What the three tables share: the title, the method, and a row for each model."""
    subject, each = "test error (%)", "the mean over the seeds below"
    if number == 3:
        subject, each = f"settings and {subject}", "one of the models below"
    shown = models.named(*methods_of(number))
    rows = [
        [m.name, str(m.seed), *_description(m.settings), f"{m.validation_error:.2f}", f"{m.error:.2f}"]
        for m in shown
    ]
    paragraphs = [
        f"# Table {number}: {subject} on {TITLES[models.dataset]}, {models.budget} budget",
        *body,
        "## The models",
        f"The published figures are Sui et al.'s, on MNIST. Each of ours is {each}, "
        f"with Wilson's interval for {len(shown[0].predictions):,} test images. Noise, rate and epochs are "
        f"those of pre-training. Each model's file in `models/{models.dataset}-{models.budget}/` has all its "
        "settings, its predictions and the command that repeats it.",
        markdown_table(
            [["Model", "Seed", "Units", "Noise", "Rate", "Epochs", "Validation error", "Test error"], *rows]
        ),
        *[IMPROVED] * any(METHODS[m.name].track == "improved" for m in shown),
        *(
            f"{m.name} with seed {m.seed} is the swarm's choice number {m.history.rejected + 1}: any "
            "stack with a better fitness diverged in full training."
            for m in shown
            if m.history.rejected
        ),
        *(
            f"{m.name} with seed {m.seed} saturated in pre-training, and started again at a lower rate."
            for m in shown
            if m.history.restarts
        ),
    ]
    listed = [{"name": m.name, "seed": m.seed, "settings": m.settings} for m in shown]
    kept = [c for c in cells if c.track == "paper"] + [
        c for c in cells if c.track != "paper" and c.value is not None
    ]
    details = {"settings": BUDGETS[models.dataset][models.budget], "models": listed, **details}
    return Table(models.dataset, models.budget, grid, paragraphs, kept, details, models.dataset != "mnist")


def table2(models: Models) -> Table:
    grid, cells = printed("sui2017", 2), []
    figures = {(row[0], column): text for row in grid[1:] for column, text in zip(grid[0], row, strict=True)}
    for name, place in ((name, method.table2) for name, method in METHODS.items() if method.table2):
        cells.append(cell := models.cell(name, *place, float(figures[place]) if place in figures else None))
        if cell.track == "paper" and place in figures:
            grid[int(cell.row)][grid[0].index(cell.column)] = cell.figure()
    beside = [["Layers", "Tuned by", *BESIDE], *_beside(cells, [[cell.row, cell.column] for cell in cells])]
    tests = holm([test for pair in PAIRS for test in models.mcnemar_tests(*pair)])
    header = ["First", "Second", "Seed", "Only the first errs", "Only the second errs", "p", "p, by Holm"]
    rows = [
        [t.first, t.second, *map(str, (t.seed, t.only_first, t.only_second)), f"{t.p:.2g}", f"{t.p_holm:.2g}"]
        for t in tests
    ]
    body = [markdown_table(beside), *["## McNemar's tests", markdown_table([header, *rows])] * bool(tests)]
    return _table(2, models, grid, body, cells, mcnemar=tests)


def _as_printed(model: Model | None, cell: Cell) -> list[str]:
    """A column of Table 3."""
    if model is None or not isinstance(model.settings, Settings):
        return ["not run"] * 5

    def by_layer(values: float | Sequence[float], form: str) -> str:
        texts = [format(value, form) for value in np.atleast_1d(values)]
        listed = (f"{place} layer: {text}" for place, text in zip(("1st", "2nd", "3rd"), texts, strict=False))
        return texts[0] if len(texts) == 1 else "; ".join(listed)

    stack = model.settings.stack
    layers = by_layer(stack.hidden_units, "d"), by_layer(stack.noise, ".2f")
    return [str(len(stack.hidden_units)), *layers, f"{stack.learning_rate:.2f}", cell.figure()]


def table3(models: Models) -> Table:
    """The swarm's column is the depth with the lowest validation error, for the lowest seed."""
    header, *rows = printed("sui2017", 3)
    swarms = models.named("pso-1", "pso-2", "pso-3")
    best = min(swarms, key=lambda model: (model.seed, model.validation_error), default=None)
    columns = {
        "human": ("human-1", header[1], "Human-tuned"),
        "swarm": (best.name if best else "pso-2", header[2], "PSO-tuned, our swarm"),
        "printed": ("printed", "As printed", "PSO-tuned, as printed"),
        "improved": ("improved", "Improved", "Improved track"),
    }
    cells, ours, beside = [], [], [["", *(row[0] for row in rows), "Verdict"]]
    beside += [[f"Published: {header[place]}", *(row[place] for row in rows), "-"] for place in (1, 2)]
    for key, (name, column, title) in columns.items():
        first, published = models.named(name)[:1], float(rows[-1][1 if key == "human" else 2])
        cell = replace(replace(models, models=first).cell(name, rows[-1][0], column, published), id=key)
        cells.append(cell)
        ours.append(_as_printed(first[0] if first else None, cell))
        beside.append([f"Ours: {title}", *ours[-1][:-1], cell.text(), cell.judgement()])
    grid = [header, *([row[0], ours[0][at], ours[1][at]] for at, row in enumerate(rows))]
    note = (
        "Each of our rows above is one model, with its first seed. Our swarm's is the depth with the lowest "
        "validation error, and its noise is a mask-out probability. All other noise is a Gaussian σ, the "
        "only reading under which the printed 1.45 and 1.37 can be trained."
    )
    return _table(3, models, grid, [markdown_table(beside), note], cells)


def table4(models: Models) -> Table:
    header, *rows = printed("sui2017", 4)
    figures = {row: float(text) for row, text in rows}
    places = {name: method.table4 for name, method in METHODS.items() if method.table4}
    cells = [models.cell(name, row, header[1], figures.get(row)) for name, row in places.items()]
    grid = [header, *([c.row, c.figure()] for c in cells if c.track == "paper" and c.row in figures)]
    beside = [["Method", *BESIDE], *_beside(cells, [[plain(cell.row)] for cell in cells])]
    note = (
        "The rows are named as printed, so the proposed method is Sui et al.'s. It has two layers in the "
        "paper track, and a searched depth in the improved one. The baseline and the mLDAE end in a linear "
        "SVM. With no pre-training, the two-layer mDAE or the improved stack is fine-tuned from random "
        "weights."
    )
    return _table(4, models, grid, [markdown_table(beside), note], cells)


TABLES = {2: table2, 3: table3, 4: table4}
