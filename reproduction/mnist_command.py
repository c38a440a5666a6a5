"""What the commands of Tables 2 to 4 do: train the table's models, record each, and tabulate them."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from reproduction.command import Invocation, add_keep_flag, make_parser
from reproduction.console import say
from reproduction.datasets.mnist import load_digits, load_mnist
from reproduction.datasets.splits import Dataset
from reproduction.errors import UserError
from reproduction.experiments import mnist as experiment
from reproduction.report import mnist_figures
from reproduction.report.mnist_models import TITLES, Model, Models
from reproduction.report.mnist_tables import NAMES, TABLES
from reproduction.running.records import Records
from reproduction.running.runner import Metered, Runner


def add_dataset_flag(parser: argparse.ArgumentParser) -> None:
    about = "digits needs no download (default: mnist)"
    parser.add_argument("--dataset", choices=TITLES, default="mnist", help=about)


def load_dataset(flags: argparse.Namespace) -> Dataset:
    try:
        return load_mnist(flags.data_dir) if flags.dataset == "mnist" else load_digits()
    except UserError as error:
        raise UserError(f"{error} To try the command with no MNIST, use --dataset digits.") from None


def run(number: int, description: str | None, argv: Sequence[str] | None) -> None:
    parser, names = make_parser(f"table{number}", description), NAMES[number]
    add_dataset_flag(parser)
    about = f"train only these, of either track: {', '.join(names)}"
    parser.add_argument("--models", nargs="+", choices=names, metavar="NAME", help=about)
    add_keep_flag(parser)
    this = Invocation(parser, argv, "sui2017")
    flags, dataset = this.flags, load_dataset(this.flags)
    budget, checksums = experiment.BUDGETS[dataset.name][flags.budget], {dataset.name: dataset.checksum()}
    folder = this.folder / "models" / f"{dataset.name}-{flags.budget}"
    records = Records(folder, checksums[dataset.name], lambda outcome: Model(**outcome))
    found = records.load() if flags.keep else {}
    kept = {key: record for key, record in found.items() if record.outcome.name in names}
    planned = {
        name: experiment.planned_seconds(name, dataset, budget)
        for name in flags.models or (name for name in names if experiment.track_of(name) in this.tracks)
        if f"{name}-seed{flags.seed}" not in kept
    }
    filters: dict[str, np.ndarray] = {}

    def train(runner: Runner, name: str) -> None:
        metered, key = Metered(runner), f"{name}-seed{flags.seed}"
        outcome = experiment.train(metered, name, dataset, budget, flags.seed)
        model = Model.scored(name, flags.seed, outcome, dataset.test.y)
        kept[key] = records.save(key, asdict(model), this.provenance(checksums, metered.seconds))
        if "filters" in outcome:
            filters[name] = outcome["filters"]

    if kept:
        say(f"Keeping {len(kept)} models from {folder}.")
    if planned:
        plan = f"{', '.join(planned)}, on {TITLES[dataset.name]}"
        longest = max(0 if name in experiment.SEARCHED else seconds for name, seconds in planned.items())
        with this.runner(f"Table {number}", plan, sum(planned.values()), longest) as runner:
            # The longest go first, so that the workers finish together.
            runner.each(lambda name: train(runner, name), sorted(planned, key=lambda name: -planned[name]))

    models = Models(dataset.name, flags.budget, [record.outcome for record in kept.values()])
    table = TABLES[number](models)
    table = replace(table, details={"settings": asdict(budget), **table.details})
    this.seeds = sorted({model.seed for model in models.models})
    this.publish(table, this.folder / f"table{number}", checksums, kept)
    if number == 2 and not flags.keep:
        for stale in ("table2_filters.png", "table2_convergence.png"):
            (this.folder / stale).unlink(missing_ok=True)
    if number == 2 and filters:
        mnist_figures.draw_filters(filters, dataset.name, this.folder / "table2_filters.png")
        say("Drew table2_filters.png.")
    if number == 2 and (searched := models.named(*experiment.SEARCHED)):
        mnist_figures.draw_convergence(searched, dataset.name, this.folder / "table2_convergence.png")
        say("Drew table2_convergence.png.")
