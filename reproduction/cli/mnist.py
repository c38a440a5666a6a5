"""The commands on MNIST: Tables 2 to 4, and the two ablations."""

import argparse
from functools import partial

from reproduction.cli.console import Request, say
from reproduction.cli.invocation import Invocation, add_keep_flag, make_parser
from reproduction.datasets.mnist import load_digits, load_mnist
from reproduction.datasets.splits import Dataset
from reproduction.errors import UserError
from reproduction.experiments.mnist import ablations
from reproduction.experiments.mnist.budgets import BUDGETS, TITLES
from reproduction.experiments.mnist.methods import Searched
from reproduction.experiments.mnist.registry import METHODS, methods_of
from reproduction.experiments.mnist.scores import Model, Models
from reproduction.experiments.mnist.tables import TABLES, draw_convergence, draw_filters
from reproduction.running.finished import FinishedModels, Job
from reproduction.running.runner import Runner


def _parser(request: Request) -> argparse.ArgumentParser:
    parser, about = make_parser(request), "digits needs no download (default: mnist)"
    parser.add_argument("--dataset", choices=TITLES, default="mnist", help=about)
    return parser


def _load(flags: argparse.Namespace) -> Dataset:
    try:
        return load_mnist(flags.data_dir) if flags.dataset == "mnist" else load_digits()
    except UserError as error:
        raise UserError(f"{error} To try the command with no MNIST, use --dataset digits.") from None


def table(request: Request) -> None:
    """Train the models of the table that the command is named after, record each, and tabulate them."""
    parser, names = _parser(request), methods_of(number := int(request.name.removeprefix("table")))
    about = f"train only these, of either track: {', '.join(names)}"
    parser.add_argument("--models", nargs="+", choices=names, metavar="NAME", help=about)
    add_keep_flag(parser)
    this = Invocation(parser, request, "sui2017")
    flags, dataset, filters = this.flags, _load(this.flags), {}
    budget = BUDGETS[dataset.name][flags.budget]
    folder = this.folder / "models" / f"{dataset.name}-{flags.budget}"
    data = dataset.without_test_labels(budget.rows)
    finished = FinishedModels(folder, {dataset.name: dataset.checksum()}, Model, flags.keep)

    def train(name: str, runner: Runner) -> Model:
        outcome = METHODS[name].learner.train(runner, data, budget, flags.seed)
        if outcome.filters.size:
            filters[name] = outcome.filters
        return Model.scored(name, flags.seed, outcome, dataset.test.y)

    jobs = {}
    for name in flags.models or (name for name in names if METHODS[name].track in this.tracks):
        if (model := f"{name}-seed{flags.seed}") not in finished.models:
            learner = METHODS[name].learner
            estimate, parallel = learner.estimate(data.X.shape, budget), isinstance(learner, Searched)
            jobs[name] = finished, Job(model, partial(train, name), estimate, parallel)
    if kept := sum(model.outcome.name in names for model in finished.models.values()):
        say(f"Keeping {kept} models from {folder}.")
    if jobs:
        this.finish(f"Table {number}", f"{', '.join(jobs)}, on {TITLES[dataset.name]}", list(jobs.values()))

    used = [model for model in finished.models.values() if model.outcome.name in names]
    models = Models(dataset.name, flags.budget, [model.outcome for model in used])
    this.seeds = sorted({model.seed for model in models.models})
    this.publish(TABLES[number](models), this.folder / request.name, finished.checksums, used)
    if number == 2:
        searched = models.named(*(name for name in names if isinstance(METHODS[name].learner, Searched)))
        figures = {"filters": (draw_filters, filters), "convergence": (draw_convergence, searched)}
        for name, (draw, content) in figures.items():
            if content:
                draw(content, dataset.name, this.folder / f"table2_{name}.png")  # type: ignore[operator]
                say(f"Drew table2_{name}.png.")
            elif not flags.keep:
                (this.folder / f"table2_{name}.png").unlink(missing_ok=True)


def ablation(request: Request) -> None:
    """Either ablation, by the command's name."""
    this = Invocation(_parser(request), request, "sui2017")
    study = ablations.ABLATIONS[request.name]
    flags, budget = this.flags, ablations.BUDGETS[this.flags.budget]
    if "paper" not in this.tracks:
        raise UserError("The ablation has no improved track. Use --track paper.")
    dataset, rows = _load(flags), study.variants(budget)
    data = dataset.without_test(budget.rows)
    this.seeds = list(range(flags.seed, flags.seed + budget.seeds))
    plan = f"{len(rows)} stacks with {budget.seeds} seeds each, on {dataset.name}"
    estimate = budget.seeds * sum(row.seconds(data, budget) for row in rows)
    with this.runner("Ablation", plan, estimate) as runner:
        made = study.table(study.run(runner, data, budget, this.seeds), dataset.name, flags.budget)
    this.publish(made, this.folder / request.name, {dataset.name: dataset.checksum()})
