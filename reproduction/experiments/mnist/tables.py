"""Tables 2, 3 and 4 of Sui et al., and the figures beside Table 2."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isqrt
from pathlib import Path

import numpy as np

from reproduction.experiments.mnist.budgets import TITLES, Budget
from reproduction.experiments.mnist.methods import LinearSettings
from reproduction.experiments.mnist.registry import METHODS, methods_of
from reproduction.experiments.mnist.scores import Model, Models
from reproduction.models.settings import Ladders, Settings, Stack
from reproduction.report.cells import Cell, holm
from reproduction.report.figures import panels, save
from reproduction.report.tables import Grid, Table, markdown_table, plain, printed
from reproduction.search.ties import first_best

#: The swarm against the expert at each depth, the paper's headline, and two layers against their rivals.
PAIRS = (("pso-1", "human-1"), *(("pso-2", o) for o in ("human-2", "human-1", "pso-1", "pso-3", "random-2")))
SYMBOLS = {"maskout": "q", "gaussian": "σ"}
BESIDE = ["Published", "Paper track [95%]", "Verdict", "Improved [95%]", "Verdict"]
REJECTED = "{} is the swarm's choice number {}: any stack with a better fitness diverged in full training{}."
RETREATED = ", or had more than {:g} times the rate of one that did"
RESTARTED = "{} saturated in pre-training, and started again at a lower rate."
LEGEND = "The Human stacks share a first layer. One trained briefly, or with little noise, stays near random."
IMPROVED = (
    "The improved track differs in more than its search: it is a ladder network, which learns to denoise "
    "and to classify at once. It trains on the validation rows too, so its validation error is that of its "
    "short trial in the search."
)
PRETRAINED = (
    "These improved models were made by a release that pre-trained sigmoid stacks, and fine-tuned them."
)


def _beside(cells: Sequence[Cell], places: Sequence[list[str]]) -> Grid:
    """A row for each place: the published figure, and then each track's cell."""
    rows: dict[tuple[str, ...], list[str]] = {}
    for cell, place in zip(cells, places, strict=True):
        published = "-" if cell.published is None else f"{cell.published:.2f}"
        row = rows.setdefault(tuple(place), [published, *"----"])
        start = 1 if cell.track == "paper" else 3
        row[start : start + 2] = cell.text(), cell.judgement()
    return [[*place, *row] for place, row in rows.items()]


def _description(settings: Settings | LinearSettings | Ladders) -> list[str]:
    """The units, and the noise, rate and epochs of pre-training."""
    if isinstance(settings, LinearSettings):
        noise = "-" if settings.linear.q is None else f"q = {settings.linear.q}"
        return ["-", noise, f"(SVM's C = {settings.linear.C})", "-"]
    if isinstance(settings, Ladders):
        leader, count = settings.members[0], len(settings.members)
        units = "-".join(map(str, leader.hidden_units)) + f", and {count - 1} more" * (count > 1)
        noise = f"σ = {leader.noise[0]:.2f}, {leader.noise[1]:.2f}; reconstruction {leader.reconstruction:g}"
        return [units, noise, f"{leader.learning_rate:.3f}", f"({leader.steps:,} steps)"]
    stack, units = settings.stack, "-".join(map(str, settings.stack.hidden_units))
    if not stack.epochs:
        return [units, "-", "-", "0"]
    levels = ", ".join(f"{level:.2f}" for level in np.atleast_1d(stack.noise))
    noise = f"{SYMBOLS[stack.noise_model]} = {levels}"
    penalty = noise if stack.contraction is None else f"λ = {stack.contraction}"
    return [units, penalty, f"{stack.learning_rate:.3f}", str(stack.epochs)]


def _failure(model: Model) -> str:
    share = model.history.saturated
    cause = "Its saturation was not recorded"
    if share is not None:
        cause = (
            f"Pre-training left {share:.0f}% of one layer's codes saturated, so that they pass no gradient"
        )
    if fitnesses := [one.fitness for one in model.history.search if one.fitness > 0]:
        cause += f". The swarm chose it for a fitness of {min(fitnesses):.2g}, where the median was"
        cause += f" {np.median(fitnesses):.3g}: codes that hardly vary are easy to rebuild"
    return f"{model.name} with seed {model.seed} stayed at chance, and is in no cell. {cause}."


def _table(
    number: int, models: Models, budget: Budget, grid: Grid, body: list[str], cells: list[Cell]
) -> Table:
    """What the three tables share: the title, the method, and a row for each model."""
    subject = f"{'settings and ' * (number == 3)}test error (%) on {TITLES[models.dataset]}"
    shown = models.named(*methods_of(number))
    histories = [(f"{m.name} with seed {m.seed}", m.history) for m in shown]
    untried = RETREATED.format(budget.swarm.retreat) if budget.swarm.retreat else ""
    header = ["Model", "Seed", "Units", "Noise", "Rate", "Epochs", "Validation error", "Test error"]
    rows = [
        [m.name, str(m.seed), *_description(m.settings), f"{m.validation_error:.2f}", f"{m.error:.2f}"]
        for m in shown
    ]
    paragraphs = [
        f"# Table {number}: {subject}, {models.budget} budget, reading {models.reading}",
        *body,
        "## The models",
        "The published figures are Sui et al.'s, on MNIST. Unless marked, each of ours is the mean over the "
        f"seeds below. Its interval covers the sample of {len(shown[0].predictions):,} test images, and any "
        "spread between seeds. Noise, rate and epochs are "
        f"those of pre-training. Each model's file in `models/{models.dataset}-{models.budget}/` has all its "
        "settings, its predictions and the command that repeats it.",
        markdown_table([header, *rows]),
        *dict.fromkeys(
            IMPROVED if isinstance(m.settings, Ladders) else PRETRAINED
            for m in shown
            if METHODS[m.name].track == "improved"
        ),
        *(_failure(model) for model in shown if models.failed(model)),
        *(REJECTED.format(model, one.rejected + 1, untried) for model, one in histories if one.rejected),
        *(RESTARTED.format(model) for model, history in histories if history.restarts),
    ]
    listed = [{"name": m.name, "seed": m.seed, "settings": m.settings} for m in shown]
    kept = [cell for cell in cells if cell.track == "paper"]
    kept += [cell for cell in cells if cell.track != "paper" and cell.value is not None]
    details = {"settings": budget, "models": listed}
    return Table(models.dataset, models.budget, grid, paragraphs, kept, details, models.dataset != "mnist")


def table2(models: Models, budget: Budget) -> Table:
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
    gaps = [gap for pair in PAIRS if (gap := models.gap(*pair))]
    differences = [
        [gap.first, gap.second, gap.remarked(cells) + ", one seed" * (gap.seeds == 1)] for gap in gaps
    ]
    body = [markdown_table(beside)]
    body += ["## Differences", markdown_table([[*header[:2], "Points [95%]"], *differences])] * bool(gaps)
    body += ["## McNemar's tests", markdown_table([header, *rows])] * bool(tests)
    table = _table(2, models, budget, grid, body, cells)
    return replace(table, details={**table.details, "mcnemar": tests, "gaps": gaps})


def _as_printed(model: Model | None, cell: Cell) -> list[str]:
    """A column of Table 3."""
    if model is None or isinstance(model.settings, LinearSettings):
        return ["not run"] * 5

    def by_layer(values: float | Sequence[float], form: str) -> str:
        texts = [form.format(value) for value in np.atleast_1d(values)]
        listed = (f"{place} layer: {text}" for place, text in zip(("1st", "2nd", "3rd"), texts, strict=False))
        return texts[0] if len(texts) == 1 else "; ".join(listed)

    if isinstance(model.settings, Ladders):
        leader = model.settings.members[0]
        stack = Stack(
            noise_model="gaussian",
            hidden_units=leader.hidden_units,
            noise=leader.noise[:-1],
            learning_rate=leader.learning_rate,
        )
    else:
        stack = model.settings.stack
    layers = (
        by_layer(stack.hidden_units, "{}"),
        by_layer(stack.noise, SYMBOLS[stack.noise_model] + " = {:.2f}"),
    )
    return [str(len(stack.hidden_units)), *layers, f"{stack.learning_rate:.2f}", cell.figure()]


def table3(models: Models, budget: Budget) -> Table:
    """The swarm's column is the depth with the lowest validation error, for the lowest seed."""
    header, *rows = printed("sui2017", 3)
    swarms = models.named("pso-1", "pso-2", "pso-3")
    swarms = [model for model in swarms if model.seed == min(one.seed for one in swarms)]
    best = first_best(swarms, lambda model: model.validation_error) if swarms else None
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
        counted = replace(models, models=first) if key == "swarm" else models
        cell = replace(counted.cell(name, rows[-1][0], column, published), id=key)
        cells.append(cell)
        ours.append(_as_printed(first[0] if first else None, cell))
        beside.append([f"Ours: {title}", *ours[-1][:-1], cell.text(), cell.judgement()])
    grid = [header, *([row[0], ours[0][at], ours[1][at]] for at, row in enumerate(rows))]
    note = (
        "The settings are those of the first seed. Our swarm's row is that one model, at the depth with the "
        "lowest validation error. Noise is a Gaussian σ or a mask-out probability q; the printed 1.45 and "
        "1.37 can be trained only as the first."
    )
    return _table(3, models, budget, grid, [markdown_table(beside), note], cells)


def table4(models: Models, budget: Budget) -> Table:
    header, *rows = printed("sui2017", 4)
    figures = {row: float(text) for row, text in rows}
    places = {name: method.table4 for name, method in METHODS.items() if method.table4}
    cells = [models.cell(name, row, header[1], figures.get(row)) for name, row in places.items()]
    grid = [header, *([c.row, c.figure()] for c in cells if c.track == "paper" and c.row in figures)]
    beside = [["Method", *BESIDE], *_beside(cells, [[plain(cell.row)] for cell in cells])]
    note = (
        "The rows are named as printed, so the proposed method is Sui et al.'s. It has two layers in the "
        "paper track, and a searched depth in the improved one. The baseline and the mLDAE end in a linear "
        "SVM. With no pre-training, a stack is fine-tuned from random weights, and a ladder network trains "
        "with its reconstruction off."
    )
    return _table(4, models, budget, grid, [markdown_table(beside), note], cells)


TABLES = {2: table2, 3: table3, 4: table4}


def draw_filters(filters: Mapping[str, np.ndarray], dataset: str, path: Path) -> None:
    """The first units of each first layer, before fine-tuning, each scaled to its own largest weight."""
    title = f"First-layer filters after pre-training: {TITLES[dataset]}"
    figure, axes = panels(1, len(filters), (3, 3.5), title)
    for panel, (name, weights) in zip(axes.flat, sorted(filters.items()), strict=True):
        count, side = map(isqrt, weights.shape)
        tiles = weights[: count**2].reshape(count, count, side, side)
        tiles = tiles / np.abs(tiles).max(axis=(2, 3), keepdims=True)
        tiles = np.pad(tiles, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=1)
        panel.imshow(np.block([list(row) for row in tiles]), cmap="gray", vmin=-1, vmax=1)
        panel.set_title(name)
        panel.set_axis_off()
    figure.supxlabel(LEGEND, fontsize="medium", wrap=True)
    save(figure, path)


def draw_convergence(searched: Sequence[Model], dataset: str, path: Path) -> None:
    columns = min(3, len(searched))
    figure, axes = panels(
        -(-len(searched) // columns), columns, (4, 3.2), f"Algorithm 1 on {TITLES[dataset]}"
    )
    for panel in axes.flat[len(searched) :]:
        panel.set_axis_off()
    for panel, model in zip(axes.flat, searched, strict=False):
        generation, fitness = np.array([(one.generation, one.fitness) for one in model.history.search]).T
        generations = np.unique(generation)
        best = [np.fmin.reduce(fitness[generation <= last]) for last in generations]
        panel.plot(generation, fitness, ".", color="0.6", label="particle")
        panel.plot(generations, best, "o-", label="swarm's best")
        panel.set(title=f"{model.name}, seed {model.seed}", xlabel="generation", xticks=generations)
        panel.set_yscale("log")
    figure.supylabel("the swarm's fitness", fontsize="medium")
    axes[0, 0].legend(loc="upper right")
    save(figure, path)
