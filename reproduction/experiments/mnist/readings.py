"""Table 2's question with one thing changed at a time, at a reduced scale and with no test row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from reproduction.datasets.splits import Data
from reproduction.datasets.user.wording import counted
from reproduction.errors import DivergenceError
from reproduction.experiments.mnist import budgets
from reproduction.experiments.mnist.methods import Fixed, Searched
from reproduction.experiments.mnist.registry import HUMAN
from reproduction.experiments.mnist.scores import CHANCE, MARGIN
from reproduction.experiments.pso_msda import Swarm
from reproduction.experiments.reading import NAMED, Reading, Sizes, Values
from reproduction.experiments.training import Training
from reproduction.report.cells import Cell, Difference, holm, paired_test
from reproduction.report.figures import panels, save
from reproduction.report.tables import Table, markdown_table
from reproduction.running.runner import Runner
from reproduction.search.fitness import PAPER_FITNESSES
from reproduction.search.space import Ranges
from reproduction.search.ties import first_best

LAYERS = 2
SIDES = {"swarm": "Swarm", "random": "Random pick", "expert": "Expert"}
#: The ranges of each noise model, in the narrow box and in the wide one.
NOISE = {"gaussian": ([0.5, 1.45], [0.05, 1.5]), "maskout": ([0.5, 0.9], [0.05, 0.9])}
#: For each variant and side, each seed's validation error. It is NaN where training diverged.
Errors = Mapping[tuple[str, str], Mapping[str, Sequence[float]]]


@dataclass(frozen=True)
class Seed:
    """What one seed gave for each variant and side. It is None where training diverged."""

    errors: dict[str, dict[str, float | None]]


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Every width is ``scale`` times that of Table 2, and the stacks train on the first ``rows``."""

    swarm: Swarm
    training: Training
    scale: float
    rows: int
    seeds: int = 5

    @property
    def sizes(self) -> Sizes:
        ranges = Ranges(units=(1, round(self.scale * Ranges().units[1])))
        return Sizes(replace(self.swarm, ranges=ranges), self.training)


BUDGETS = {
    "smoke": Budget(
        swarm=Swarm(particles=1, generations=2, epochs=1, rows=40),
        training=Training(pretraining_epochs=1, finetuning_epochs=20),
        scale=0.02,
        rows=200,
        seeds=2,
    ),
    "quick": Budget(
        swarm=Swarm(particles=6, generations=5, epochs=2, rows=1000),
        training=Training(pretraining_epochs=10, finetuning_epochs=15),
        scale=0.15,
        rows=5000,
    ),
    "standard": Budget(
        swarm=Swarm(particles=10, generations=10, epochs=2, rows=2500),
        training=Training(pretraining_epochs=30, finetuning_epochs=30),
        scale=0.4,
        rows=10_000,
    ),
    "large": Budget(
        swarm=Swarm(particles=10, generations=10, epochs=10),
        training=Training(pretraining_epochs=50, finetuning_epochs=50),
        scale=1,
        rows=50_000,
    ),
}


def _changes(start: Reading, other: Reading, wide: bool) -> Iterator[tuple[str, Values]]:
    """Another noise model needs its own range of noise, which is as wide as the one that it replaces."""
    ours, theirs = (one.values["model.noise_model"] for one in (start, other))
    box = {key: other.values[key] for key in ("ranges.units", "ranges.learning_rate")}
    yield "as named", {}
    yield f"{theirs} noise", {"model.noise_model": theirs, "ranges.noise": NOISE[theirs][wide]}
    yield "cross-entropy first", {"model.first_cost": "ce"}
    yield f"{'narrow' if wide else 'wide'} ranges", box | {"ranges.noise": NOISE[ours][not wide]}
    yield from ((f"fitness {name}", {"swarm.fitness": name}) for name in list(PAPER_FITNESSES)[1:])
    yield "four times the particles", {"swarm.particles": 4 * start.values["swarm.particles"]}


def variants(sizes: Sizes) -> dict[tuple[str, str], Reading]:
    """By the named reading and its change. In each, the swarm's stack has the expert's epochs."""
    narrow, wide = map(replace(sizes, tuned=None).named, NAMED)
    return {
        (start.name, change): start.changed(values)
        for start, other in ((narrow, wide), (wide, narrow))
        for change, values in _changes(start, other, start is wide)
    }


def _sides(reading: Reading, budget: Budget) -> tuple[dict[str, Fixed | Searched], budgets.Budget]:
    """The expert keeps its widths, noise level and rate, and takes the reading's cost, noise and epochs."""
    stack = reading.swarm.stack
    sizes = replace(budgets.BUDGETS["mnist"]["standard"], scale=budget.scale)
    expert = replace(HUMAN, hidden_units=(1000,) * LAYERS, cost=stack.cost, noise_model=stack.noise_model)
    learners = Searched(LAYERS), Searched(LAYERS, random=True), Fixed(expert)
    return dict(zip(SIDES, learners, strict=True)), sizes.under(reading)


def estimate(data: Data, budget: Budget) -> float:
    """For one seed. Variants share the experts and the random picks that their changes do not touch."""
    seconds = {}
    for reading in variants(budget.sizes).values():
        learners, sizes = _sides(reading, budget)
        for one in learners.values():
            seconds[one, one.plan(sizes)] = one.estimate(data.X.shape, sizes)
    return sum(seconds.values())


def run(data: Data, budget: Budget, seed: int, runner: Runner) -> Seed:
    def error(sizes: budgets.Budget, learner: Fixed | Searched) -> float | None:
        try:
            return learner.train(runner, data, sizes, seed).validation_error
        except DivergenceError:
            return None

    def errors(reading: Reading) -> dict[str, float | None]:
        learners, sizes = _sides(reading, budget)
        return dict(zip(learners, runner.each(partial(error, sizes), learners.values()), strict=True))

    readings = variants(budget.sizes)
    return Seed(dict(zip(map(": ".join, readings), runner.each(errors, readings.values()), strict=True)))


def gathered(seeds: Sequence[Seed], budget: Budget) -> Errors:
    return {
        variant: {
            side: np.array([seed.errors[": ".join(variant)][side] for seed in seeds], float).tolist()
            for side in SIDES
        }
        for variant in variants(budget.sizes)
    }


def _cell(variant: tuple[str, str], side: str, errors: Sequence[float]) -> Cell:
    cell = Cell("/".join([*variant, side]), ": ".join(variant), SIDES[side])
    trained = [error for error in errors if error < CHANCE]
    if failed := len(errors) - len(trained):
        cell = replace(cell, reason=f"{failed} of {len(errors)} failed")
    return cell.mean_of(trained) if trained[1:] else replace(cell, verdict="failed")


def _gaps(pairs: Mapping[str, tuple[Sequence[float], Sequence[float]]]) -> dict[str, Difference]:
    """Paired by seed, over the seeds at which both trained. They are one family for Holm's correction."""
    trained = {name: np.array(pair)[:, np.max(pair, axis=0) < CHANCE] for name, pair in pairs.items()}
    tests = {name: paired_test(*pair) for name, pair in trained.items() if pair.shape[1] > 1}
    return dict(zip(tests, holm(list(tests.values())), strict=True))


def _told(gaps: Mapping[str, Difference], sign: int) -> str:
    """Those that clearly have this sign, the largest first."""
    told = [name for name, gap in gaps.items() if gap.significant and sign * gap.difference > 0]
    told.sort(key=lambda name: -abs(gaps[name].difference))
    listed = ", ".join(f"*{name}* ({gaps[name].difference:+.2f})" for name in told)
    return f"{len(told)} of {len(gaps)}" + f", namely {listed}" * bool(told)


def kindest(cells: Sequence[Cell]) -> Cell | None:
    """The swarm's cell with the least error, among those with no failed seed if there are any."""
    trained = [cell for cell in cells if cell.column == SIDES["swarm"] and cell.runs]
    whole = [cell for cell in trained if not cell.reason] or trained
    return first_best(whole, lambda cell: float(np.mean(cell.runs))) if whole else None


def finding(gaps: Mapping[str, Mapping[str, Difference]], cells: Sequence[Cell]) -> str:
    """What decides the outcome, and whether the swarm ever beats the random pick."""
    if not ((best := kindest(cells)) and (moves := gaps["start"])):
        return "Too few trainings succeeded to compare the readings."
    swarms, expert = [cell for cell in cells if cell.column == SIDES["swarm"]], gaps["expert"]
    trained = [cell for cell in swarms if cell.runs]
    worst = first_best(trained, lambda cell: -float(np.mean(cell.runs)))
    repeated = len(trained) - len({tuple(cell.runs) for cell in trained})
    failing = sum(bool(cell.reason) for cell in swarms)
    matched = sum(gap.high < MARGIN for gap in expert.values())
    return (
        f"The swarm errs least under *{best.row}*, the kindest reading, with {best.figure()}%, and most "
        f"under *{worst.row}*, with {worst.figure()}%. "
        + f"Under {failing} of {len(swarms)} readings, its pick fails to train at some seed. "
        * bool(failing)
        + f"The changes that clearly lower its error, with the points, are {_told(moves, -1)}. "
        f"Those that clearly raise it are {_told(moves, 1)}. "
        f"The readings under which it clearly beats the random pick are {_told(gaps['random'], -1)}. "
        f"It clearly loses to that pick under {_told(gaps['random'], 1)}. "
        f"It is clearly ahead of the expert under {_told(expert, -1)}, "
        f"and clearly behind under {_told(expert, 1)}. "
        f"Its interval puts it ahead or less than {MARGIN} points behind under {matched} of {len(expert)}."
        + f" The counts overlap, as {repeated} of the rows repeat the swarm's errors in another."
        * bool(repeated)
    )


def table(errors: Errors, dataset: str, budget: str, figure: str = "readings.png") -> Table:
    plan, rows = BUDGETS[budget], {": ".join(variant): sides for variant, sides in errors.items()}
    cells = [[_cell(variant, *side) for side in sides.items()] for variant, sides in errors.items()]
    gaps = {side: _gaps({n: (s["swarm"], s[side]) for n, s in rows.items()}) for side in ("random", "expert")}
    changed = {": ".join(v): (s["swarm"], errors[v[0], "as named"]["swarm"]) for v, s in errors.items()}
    gaps["start"] = _gaps({name: pair for name, pair in changed.items() if pair[0] is not pair[1]})
    shown = [["Reading", *SIDES.values(), "Swarm − random", "Swarm − expert"]]
    for name, row in zip(rows, cells, strict=True):
        texts = [", ".join(filter(None, [cell.text() * bool(cell.runs), cell.reason])) for cell in row]
        both = (gaps[side].get(name) for side in ("random", "expert"))
        shown.append([name, *texts, *(gap.text() + " *" * gap.significant if gap else "-" for gap in both)])
    flat = [cell for row in cells for cell in row]
    summary, swarm, training = finding(gaps, flat), plan.swarm, plan.training
    paragraphs = [
        f"# The readings of Table 2: validation error (%) on {budgets.TITLES[dataset]}, {budget} budget",
        summary,
        markdown_table(shown),
        f"![The same, as a figure]({figure})",
        f"A row changes one thing in a named reading. Stacks have {LAYERS} layers, {plan.scale:g} times "
        f"as wide as in Table 2. All pre-train for {training.pretraining_epochs} epochs on up to "
        f"{plan.rows:,} images, and fine-tune for up to {training.finetuning_epochs}. A swarm has "
        f"{counted(swarm.particles, 'particle')} and {swarm.generations} generations. The random pick "
        "has the same ranges. The expert has Table 3's widths, noise level and rate, and the row's costs and "
        "noise model. Rows are equal where both named readings lead to one, or two fitnesses to the same "
        "picks.",
        f"Figures are means of {plan.seeds} seeds, with Student's 95% intervals. Differences are paired by "
        'seed, and * or "clearly" means p < 0.05 after Holm\'s correction. A training that diverged or errs '
        f"on {CHANCE}% or more has failed, and is left out.",
    ]
    grid = [shown[0][:4], *([row[0].row, *map(Cell.figure, row)] for row in cells)]
    readings = {": ".join(variant): reading.values for variant, reading in variants(plan.sizes).items()}
    details = {"settings": plan, "readings": readings, "errors": rows, "gaps": gaps, "finding": summary}
    return Table(dataset, budget, grid, paragraphs, flat, details, dataset != "mnist")


def draw(made: Table, path: Path) -> None:
    rows = list(dict.fromkeys(cell.row for cell in made.cells))
    title = f"Two layers under each reading: {budgets.TITLES[made.dataset]}, {made.budget} budget"
    figure, [[panel]] = panels(1, 1, (9, 0.42 * len(rows) + 1), title)
    for at, side in enumerate(SIDES.values()):
        cells = [cell for cell in made.cells if cell.column == side and cell.runs]
        places = [rows.index(cell.row) + 0.25 * (at - 1) for cell in cells]
        panel.plot(
            [cell.value for cell in cells], places, "oDs"[at], color=f"C{at}", label=side, markersize=5
        )
        for cell, place in zip(cells, places, strict=True):
            panel.plot(cell.runs, [place] * len(cell.runs), "|-", color=f"C{at}", linewidth=0.6)
    panel.set_yticks(range(len(rows)), rows)
    panel.set_xscale("log" if any(cell.runs for cell in made.cells) else "linear")
    panel.set(xlabel="validation error (%): the mean, and each seed that trained")
    panel.xaxis.set_major_formatter("{x:g}")
    panel.xaxis.set_minor_formatter("{x:g}")
    panel.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    save(figure, path)
