"""The studies of costs, of searches, and of the improved track against its rivals."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from reproduction.cli.console import Request, say, whole_number
from reproduction.cli.invocation import Invocation, add_keep_flag, make_parser
from reproduction.datasets.amaral import LOADERS, load
from reproduction.datasets.mnist import load_digits, load_mnist
from reproduction.datasets.pmlb import load_tables
from reproduction.errors import UserError
from reproduction.experiments.catalogue import read_table
from reproduction.experiments.costs import protocol as costs
from reproduction.experiments.costs import tables
from reproduction.experiments.rivals import protocol as rivals
from reproduction.experiments.rivals.tables import TABLES
from reproduction.experiments.searches import protocol as searches
from reproduction.experiments.searches import tables as results
from reproduction.experiments.searches.methods import METHODS
from reproduction.running.finished import FinishedModels, Job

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
    searching = sum(searches.search_seconds(one, budget) for one in data)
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


def improved_study(request: Request) -> None:
    parser, names = make_parser(request, track="improved"), list(rivals.METHODS)
    add = parser.add_argument
    add("--parts", nargs="+", choices=TABLES, default=list(TABLES), help="(default: both)")
    about = f"train only these: {', '.join(names)}"
    add("--methods", nargs="+", choices=names, default=names, metavar="NAME", help=about)
    add("--seeds", type=whole_number(1, 5), default=3, help="how many, from --seed on (default: 3)")
    add_keep_flag(parser)
    this = Invocation(parser, request, "improved")
    flags, budget = this.flags, rivals.BUDGETS[this.flags.budget]
    parts: dict[str, list[rivals.Case]] = {}
    if "few_labels" in flags.parts:
        parts["few_labels"] = [rivals.FewLabels(load_mnist(flags.data_dir), budget)]
    if "tables" in flags.parts:
        if found := load_tables(flags.data_dir):
            parts["tables"] = [rivals.RealTable(table, budget) for table in found]
        elif parts:
            say("The tables are not run: --data-dir has no tables/NAME.tsv.gz.")
        else:
            raise UserError("--data-dir must hold PMLB's tables, as tables/NAME.tsv.gz.")
    finished, jobs = {}, []
    for case in (case for cases in parts.values() for case in cases):
        folder = this.folder / "models" / f"{case.name}-{flags.budget}"
        finished[case.name] = models = FinishedModels(
            folder, {case.name: case.checksum}, rivals.Run, flags.keep
        )
        for method in (name for name in case.methods if name in flags.methods):
            for seed in range(flags.seed, flags.seed + flags.seeds):
                if (file := f"{method}-seed{seed}") not in models.models:
                    estimate = rivals.METHODS[method].share * case.seconds
                    jobs.append((models, Job(file, partial(rivals.run, case, method, seed), estimate)))
    if jobs:
        this.finish("Improved study", f"{len(jobs)} models, for {' and '.join(parts)}", jobs)
    for part, cases in parts.items():
        runs = {case.name: [one.outcome for one in finished[case.name].models.values()] for case in cases}
        used = [
            replace(one, file=f"{name}/{one.file}") for name in runs for one in finished[name].models.values()
        ]
        this.seeds, checksums = (
            sorted({one.outcome.seed for one in used}),
            {c.name: c.checksum for c in cases},
        )
        if used:
            this.publish(TABLES[part](cases, runs, flags.budget), this.folder / part, checksums, used)
