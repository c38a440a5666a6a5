"""The commands on MNIST: Tables 2 to 4, the two ablations and the study of readings."""

import argparse
from functools import partial

from reproduction.cli.console import Request, say
from reproduction.cli.invocation import Invocation, add_keep_flag, make_parser
from reproduction.cli.reading_flags import add_reading_flags, beside_mnist, place
from reproduction.datasets.mnist import load_digits, load_mnist
from reproduction.datasets.splits import Data, Dataset
from reproduction.errors import UserError
from reproduction.experiments.mnist import ablations
from reproduction.experiments.mnist import readings as study_of_readings
from reproduction.experiments.mnist.budgets import BUDGETS, TITLES
from reproduction.experiments.mnist.methods import Searched
from reproduction.experiments.mnist.registry import METHODS, estimates, file_name, methods_of
from reproduction.experiments.mnist.scores import Model, Models
from reproduction.experiments.mnist.tables import TABLES, draw_convergence, draw_filters
from reproduction.running.finished import Finished, FinishedModels, Job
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
    add_reading_flags(parser)
    this = Invocation(parser, request, "sui2017", lambda flags: BUDGETS[flags.dataset][flags.budget].sizes)
    flags, dataset, filters = this.flags, _load(this.flags), {}
    sizes = BUDGETS[dataset.name][flags.budget]
    budget, files = sizes.under(this.reading), {name: file_name(name, sizes, this.reading) for name in names}
    folder = this.folder / "models" / f"{dataset.name}-{flags.budget}"
    data = dataset.without_test_labels(budget.rows)
    finished = FinishedModels(folder, {dataset.name: dataset.checksum()}, Model, flags.keep)

    def train(name: str, runner: Runner) -> Model:
        outcome = METHODS[name].learner.train(runner, data, budget, flags.seed)
        if outcome.filters.size:
            filters[name] = outcome.filters
        return Model.scored(name, flags.seed, outcome, dataset.test.y)

    def of_this_reading() -> list[Finished[Model]]:
        return [one for one in finished.models.values() if one.file.rpartition("-seed")[0] in files.values()]

    jobs, usual = {}, [name for name in names if METHODS[name].track in this.tracks]
    wanted = flags.models or [name for name in usual if this.reading.name not in METHODS[name].on_request]
    owed = [name for name in wanted if f"{files[name]}-seed{flags.seed}" not in finished.models]
    for name, seconds in estimates(owed, data.X.shape, budget).items():
        serial, longer, learner = seconds, 0.0, METHODS[name].learner
        if isinstance(learner, Searched):
            serial, widest = learner.training_seconds(data.X.shape, budget)
            longer = widest - serial
        model = f"{files[name]}-seed{flags.seed}"
        jobs[name] = finished, Job(model, partial(train, name), seconds, serial, longer)
    if kept := len(of_this_reading()):
        say(f"Keeping {kept} models from {folder}.")
    if jobs:
        this.finish(f"Table {number}", f"{', '.join(jobs)}, on {TITLES[dataset.name]}", list(jobs.values()))

    used, stem = of_this_reading(), place(this.folder / request.name, this.reading, dataset.name)
    models = Models(dataset.name, flags.budget, [model.outcome for model in used], this.reading.name)
    this.seeds = sorted({model.seed for model in models.models})
    this.publish(TABLES[number](models, budget), stem, finished.checksums, used)
    if number == 2:
        searched = [m for m in models.named(*names) if METHODS[m.name].track == "paper"]
        searched = [m for m in searched if any(one.fitness for one in m.history.search)]  # no random pick
        figures = {"filters": (draw_filters, filters), "convergence": (draw_convergence, searched)}
        for name, (draw, content) in figures.items():
            path = stem.with_name(f"{stem.name}_{name}.png")
            if content:
                draw(content, dataset.name, path)  # type: ignore[operator]
                say(f"Drew {path.name}.")
            elif not flags.keep:
                path.unlink(missing_ok=True)


def _on_validation_rows(this: Invocation, rows: int, seeds: int) -> tuple[Data, dict[str, str]]:
    """The data of a study that has the paper's track alone, and its checksum."""
    if "paper" not in this.tracks:
        raise UserError("This study has no improved track. Use --track paper.")
    dataset, this.seeds = _load(this.flags), list(range(this.flags.seed, this.flags.seed + seeds))
    return dataset.without_test(rows), {dataset.name: dataset.checksum()}


def ablation(request: Request) -> None:
    """Either ablation, by the command's name."""
    this, study = Invocation(_parser(request), request, "sui2017"), ablations.ABLATIONS[request.name]
    flags, budget = this.flags, ablations.BUDGETS[this.flags.budget]
    (data, checksums), rows = _on_validation_rows(this, budget.rows, budget.seeds), study.variants(budget)
    plan = f"{len(rows)} stacks with {budget.seeds} seeds each, on {flags.dataset}"
    estimate = budget.seeds * sum(row.seconds(data, budget) for row in rows)
    with this.runner("Ablation", plan, estimate) as runner:
        made = study.table(study.run(runner, data, budget, this.seeds), flags.dataset, flags.budget)
    this.publish(made, beside_mnist(this.folder / request.name, flags.dataset), checksums)


def readings(request: Request) -> None:
    """One seed after another, so that a run that is stopped leaves whole ones."""
    add_keep_flag(parser := _parser(request))
    this, study = Invocation(parser, request, "sui2017"), study_of_readings
    flags, budget = this.flags, study.BUDGETS[this.flags.budget]
    data, checksums = _on_validation_rows(this, budget.rows, budget.seeds)
    folder, names = (
        this.folder / "readings" / f"{flags.dataset}-{flags.budget}",
        [f"seed{s}" for s in this.seeds],
    )
    finished, estimate = (
        FinishedModels(folder, checksums, study.Seed, flags.keep),
        study.estimate(data, budget),
    )
    jobs = [
        Job(name, partial(study.run, data, budget, seed), estimate)
        for name, seed in zip(names, this.seeds, strict=True)
    ]
    if owed := [(finished, job) for job in jobs if job.name not in finished.models]:
        plan = f"{len(study.variants(budget.sizes))} readings with {len(owed)} seeds each, on {flags.dataset}"
        this.finish("Readings", plan, owed, in_turn=True)
    used = [finished.models[name] for name in names]
    errors = study.gathered([one.outcome for one in used], budget)
    figure = (stem := beside_mnist(this.folder / "readings", flags.dataset)).with_suffix(".png")
    made = study.table(errors, flags.dataset, flags.budget, figure.name)
    this.publish(made, stem, checksums, used)
    study.draw(made, figure)
