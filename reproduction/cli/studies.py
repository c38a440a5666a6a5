"""The two studies on Amaral et al.'s data sets: of costs, and of searches."""

from functools import partial
from importlib.util import find_spec

from reproduction.cli.console import Request, say
from reproduction.cli.invocation import Invocation, make_parser
from reproduction.datasets.amaral import LOADERS, load
from reproduction.datasets.mnist import load_digits
from reproduction.errors import UserError
from reproduction.experiments.catalogue import read_table
from reproduction.experiments.costs import protocol as costs
from reproduction.experiments.costs import tables
from reproduction.experiments.searches import protocol as searches
from reproduction.experiments.searches import tables as results
from reproduction.experiments.searches.methods import METHODS

SEARCH_DATASETS, SEARCH_PARTS = ["mnist-subset", "dna", "rectangles"], ["fitness", "methods"]


def cost_study(request: Request) -> None:
    parser, names = make_parser(request), list(LOADERS)
    about = f"some of {', '.join(names)} (default: all)"
    parser.add_argument("--datasets", nargs="+", choices=names, default=names, metavar="NAME", help=about)
    this = Invocation(parser, request, "amaral2013")
    flags, budget = this.flags, costs.BUDGETS[this.flags.budget]
    if flags.track == "improved":
        raise UserError("The cost study has no improved track. Use --track paper.")
    names = [name for name in LOADERS if name in flags.datasets]
    say(f"Reading {', '.join(names)}.")
    datasets = [load(name, flags.data_dir) for name in names]
    studies = [costs.Study(dataset, budget, flags.seed) for dataset in datasets]
    plan = f"tuning, then {budget.repetitions} repetitions of 8 networks on each data set"
    with this.runner("Cost study", plan, sum(study.estimate for study in studies)) as runner:
        outcomes = dict(zip(names, runner.each(lambda study: study.run(runner), studies), strict=True))

    checksums = {dataset.name: dataset.checksum() for dataset in datasets}
    errors = {dataset.name: tables.score(outcomes[dataset.name], dataset) for dataset in datasets}
    this.publish(tables.table1(datasets), this.folder / "table1", checksums)
    this.publish(tables.table2(outcomes, flags.budget), this.folder / "table2", checksums)
    this.publish(tables.table3(outcomes, errors, flags.budget), this.folder / "table3", checksums)
    tables.draw_distributions(read_table(this.folder / "table3.json"))
    say("Drew table3.png beside them.")


def search_study(request: Request) -> None:
    parser, names = make_parser(request, track="both"), [*LOADERS, "digits"]
    add = parser.add_argument
    about = f"some of {', '.join(names)} (default: {' '.join(SEARCH_DATASETS)})"
    add("--datasets", nargs="+", choices=names, default=SEARCH_DATASETS, metavar="NAME", help=about)
    add("--parts", nargs="+", choices=SEARCH_PARTS, default=SEARCH_PARTS, help="(default: both)")
    this = Invocation(parser, request, "search")
    flags, budget = this.flags, searches.BUDGETS[this.flags.budget]
    stacks, seeds = budget.stacks * ("fitness" in flags.parts), budget.seeds * ("methods" in flags.parts)
    if seeds and not find_spec("optuna"):
        raise UserError('One rival is Optuna\'s TPE: pip install ".[study]", or pass --parts fitness.')
    datasets = {n: load_digits() if n == "digits" else load(n, flags.data_dir) for n in flags.datasets}
    data = [searches.data_of(dataset, budget) for dataset in datasets.values()]
    plan = f"{stacks} stacks and {seeds} seeds of {len(METHODS)} searches on each of {', '.join(datasets)}"
    rating = sum(searches.stack_seconds(one, budget, budget.repeats) for one in data)
    searching = sum(budget.seconds + searches.stack_seconds(one, budget, 1) for one in data)
    with this.runner("Search study", plan, stacks * rating + seeds * len(METHODS) * searching) as runner:
        rated = runner.each(partial(searches.rate_stacks, runner, budget, flags.seed), data if stacks else [])
        runs = runner.each(partial(searches.run_searches, runner, budget, flags.seed), data if seeds else [])

    checksums = {name: dataset.checksum() for name, dataset in datasets.items()}
    rows = {name: len(one.X) for name, one in zip(datasets, data, strict=True)}
    if ratings := dict(zip(datasets, rated, strict=False)):
        this.publish(results.fitness_table(ratings, flags.budget, rows), this.folder / "fitness", checksums)
        results.draw_fitnesses(ratings, flags.budget, this.folder / "fitness.png")
    if outcomes := dict(zip(datasets, runs, strict=False)):
        labels = {name: dataset.test.y for name, dataset in datasets.items()}
        table = results.methods_table(outcomes, labels, flags.budget, rows)
        this.publish(table, this.folder / "methods", checksums)
        results.draw_methods(outcomes, flags.budget, this.folder / "methods.png")
    say("Drew a figure beside each table.")
