"""Tables 2, 3 and 4 of Sui et al."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reproduction.report.cells import Cell
from reproduction.report.mnist_models import TITLES, Model, Models
from reproduction.report.significance import holm
from reproduction.report.tables import Table, markdown_table, plain, printed

#: The model behind each row and column of Table 2: in the paper track, and in the improved one.
TABLE_2: dict[tuple[str, str], tuple[str | None, str | None]] = {
    ("1", "Human"): ("human-1", None),
    ("2", "Human"): ("human-2", None),
    ("1", "PSO"): ("pso-1", "improved-1"),
    ("2", "PSO"): ("pso-2", "improved-2"),
    ("3", "PSO"): ("pso-3", "improved-3"),
    ("searched", "PSO"): (None, "improved"),
}
#: The swarm against the expert at each depth, the paper's headline, and two layers against one and three.
PAIRS = (
    ("pso-1", "human-1"),
    ("pso-2", "human-2"),
    ("pso-2", "human-1"),
    ("pso-2", "pso-1"),
    ("pso-2", "pso-3"),
)
TABLE_3 = ("human-1", "printed", "pso-1", "pso-2", "pso-3", "improved")
#: The models behind the printed rows of Table 4, and then behind the control.
TABLE_4 = (
    *((name, None) for name in ("svm", "dae-1", "dae-2", "cae", "mldae", "human-1", "human-2")),
    ("pso-2", "improved"),
    ("control", "improved-control"),
)
NAMES = {
    2: [name for names in TABLE_2.values() for name in names if name],
    3: list(TABLE_3),
    4: [name for names in TABLE_4 for name in names if name],
}
BESIDE = ["Published", "Paper track [95%]", "Verdict", "Improved [95%]", "Verdict"]
IMPROVED = (
    "The improved track differs in more than its search: it trains with Adam, and fine-tunes with dropout, "
    "input noise and, where validation rows favour them, adversarial steps."
)


def _figure(cell: Cell) -> str:
    return cell.verdict if cell.value is None else f"{cell.value:.2f}"


def _beside(published: float | None, cells: Sequence[Cell | None]) -> list[str]:
    texts = (text for cell in cells for text in ((cell.text(), cell.judgement()) if cell else "--"))
    return ["-" if published is None else f"{published:.2f}", *texts]


def _description(settings: Mapping[str, Any]) -> list[str]:
    """The units, and the noise, rate and epochs of pre-training."""
    if linear := settings.get("linear"):
        noise = "-" if linear["q"] is None else f"q = {linear['q']}"
        return ["-", noise, f"(SVM's C = {linear['C']})", "-"]
    stack = settings["stack"]
    units = "-".join(map(str, stack["hidden_units"]))
    if not stack["epochs"]:
        return [units, "-", "-", "0"]
    levels = ", ".join(f"{level:.2f}" for level in np.atleast_1d(stack["noise"]))
    noise = f"{'q' if stack['noise_model'] == 'maskout' else 'σ'} = {levels}"
    return [
        units,
        f"λ = {stack['contraction']}" if stack["kind"] == "cae" else noise,
        f"{stack['learning_rate']:.3f}",
        str(stack["epochs"]),
    ]


def _table(
    number: int,
    subject: str,
    models: Models,
    grid: list[list[str]],
    body: Sequence[str],
    cells: Sequence[Cell],
    each: str = "the mean over the seeds below",
    **details: Any,
) -> Table:
    """What the three tables share: the title, the method, and a row for each model.

    ``each`` says what a cell's figure is.
    """
    shown = models.named(*NAMES[number])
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
        *[IMPROVED] * any(m.name.startswith("improved") for m in shown),
        *(
            f"{m.name} with seed {m.seed} is the swarm's choice number {m.history['rejected'] + 1}: any "
            "stack with a better fitness diverged in full training."
            for m in shown
            if m.history.get("rejected")
        ),
        *(
            f"{m.name} with seed {m.seed} saturated in pre-training, and started again at a lower rate."
            for m in shown
            if m.history.get("restarts")
        ),
    ]
    listed = [{"name": m.name, "seed": m.seed, "settings": m.settings} for m in shown]
    kept = sorted(
        (c for c in cells if c.track == "paper" or c.value is not None), key=lambda c: c.track != "paper"
    )
    return Table(models.dataset, models.budget, grid, paragraphs, kept, {"models": listed, **details})


def _tests(models: Models) -> tuple[list[dict[str, Any]], list[str]]:
    tests = [test for pair in PAIRS for test in models.mcnemar_tests(*pair)]
    tests = [test | {"p_holm": p} for test, p in zip(tests, holm([t["p"] for t in tests]), strict=True)]
    header = ["First", "Second", "Seed", "Only the first errs", "Only the second errs", "p", "p, by Holm"]
    rows = [
        [f"{value:.2g}" if isinstance(value, float) else str(value) for value in t.values()] for t in tests
    ]
    return tests, ["## McNemar's tests", markdown_table([header, *rows])] if tests else []


def table2(models: Models) -> Table:
    grid, beside = printed("sui2017", 2), [["Layers", "Tuned by", *BESIDE]]
    cells: list[Cell] = []
    for (row, column), names in TABLE_2.items():
        place = grid[0].index(column)
        published = float(grid[int(row)][place]) if row.isdigit() else None
        paper, improved = (models.cell(name, row, column, published) if name else None for name in names)
        if paper:
            grid[int(row)][place] = _figure(paper)
        cells += filter(None, (paper, improved))
        beside.append([row, column, *_beside(published, (paper, improved))])
    tests, paragraphs = _tests(models)
    return _table(
        2, "test error (%)", models, grid, [markdown_table(beside), *paragraphs], cells, mcnemar=tests
    )


def _as_printed(model: Model | None, cell: Cell) -> list[str]:
    """A column of Table 3."""
    if model is None:
        return ["not run"] * 5
    stack = model.settings["stack"]

    def by_layer(values: Any, form: str) -> str:
        texts = [format(value, form) for value in np.atleast_1d(values)]
        listed = (f"{place} layer: {text}" for place, text in zip(("1st", "2nd", "3rd"), texts, strict=False))
        return texts[0] if len(texts) == 1 else "; ".join(listed)

    units, rate = stack["hidden_units"], f"{stack['learning_rate']:.2f}"
    return [str(len(units)), by_layer(units, "d"), by_layer(stack["noise"], ".2f"), rate, _figure(cell)]


def table3(models: Models) -> Table:
    """The swarm's column is the depth with the lowest validation error, for the lowest seed."""
    header, *rows = printed("sui2017", 3)
    swarms = models.named("pso-1", "pso-2", "pso-3")
    best = min(swarms, key=lambda model: (model.seed, model.validation_error), default=None)
    columns = {
        header[1]: ("human-1", 1),
        header[2]: (best.name if best else "pso-2", 2),
        "As printed": ("printed", 2),
        "Improved": ("improved", 2),
    }
    cells, ours = [], []
    for column, (name, place) in columns.items():
        first = models.named(name)[:1]
        alone = Models(models.dataset, models.budget, first)
        cells.append(alone.cell(name, rows[-1][0], column, float(rows[-1][place])))
        ours.append(_as_printed(first[0] if first else None, cells[-1]))
    grid = [header, *([row[0], ours[0][at], ours[1][at]] for at, row in enumerate(rows))]

    names = ["Human-tuned", "PSO-tuned, our swarm", "PSO-tuned, as printed", "Improved track"]
    beside = [["", *(row[0] for row in rows), "Verdict"]]
    beside += [[f"Published: {header[place]}", *(row[place] for row in rows), "-"] for place in (1, 2)]
    for name, values, cell in zip(names, ours, cells, strict=True):
        beside.append([f"Ours: {name}", *values[:-1], cell.text(), cell.judgement()])
    note = (
        "Each of our rows above is one model, with its first seed. Our swarm's is the depth with the lowest "
        "validation error, and its noise is a mask-out probability. All other noise is a Gaussian σ, the "
        "only reading under which the printed 1.45 and 1.37 can be trained."
    )
    body = [markdown_table(beside), note]
    return _table(3, "settings and test error (%)", models, grid, body, cells, each="one of the models below")


def table4(models: Models) -> Table:
    header, *rows = printed("sui2017", 4)
    grid, beside = [header], [["Method", *BESIDE]]
    cells: list[Cell] = []
    for (row, text), names in zip([*rows, ["No pre-training", ""]], TABLE_4, strict=True):
        published = float(text) if text else None
        paper, improved = (models.cell(name, row, header[1], published) if name else None for name in names)
        if paper and text:
            grid.append([row, _figure(paper)])
        cells += filter(None, (paper, improved))
        beside.append([plain(row), *_beside(published, (paper, improved))])
    note = (
        "The rows are named as printed, so the proposed method is Sui et al.'s. It has two layers in the "
        "paper track, and a searched depth in the improved one. The baseline and the mLDAE end in a linear "
        "SVM. With no pre-training, the two-layer mDAE or the improved stack is fine-tuned from random "
        "weights."
    )
    return _table(4, "test error (%)", models, grid, [markdown_table(beside), note], cells)


TABLES = {2: table2, 3: table3, 4: table4}
