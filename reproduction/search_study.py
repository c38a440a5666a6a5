"""Whether the improved search's fitnesses predict the final error, and how its swarm compares with others."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from importlib.util import find_spec
from typing import Any

from reproduction.command import Invocation, make_parser
from reproduction.console import guarded, say
from reproduction.datasets.amaral import LOADERS, load
from reproduction.datasets.mnist import load_digits
from reproduction.errors import UserError
from reproduction.experiments import searches as experiment
from reproduction.report import fitnesses, searches

DATASETS, PARTS = ["mnist-subset", "dna", "rectangles"], ["fitness", "methods"]


def run(argv: Sequence[str] | None) -> None:
    parser = make_parser("search_study", __doc__, track="both")
    names = [*LOADERS, "digits"]
    about = f"some of {', '.join(names)} (default: {' '.join(DATASETS)})"
    parser.add_argument("--datasets", nargs="+", choices=names, default=DATASETS, metavar="NAME", help=about)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="(default: both)")
    this = Invocation(parser, argv, "search")
    flags, budget = this.flags, experiment.BUDGETS[this.flags.budget]
    if "methods" in flags.parts and not find_spec("optuna"):
        raise UserError('One rival is Optuna\'s TPE: pip install ".[study]", or pass --parts fitness.')
    datasets = {n: load_digits() if n == "digits" else load(n, flags.data_dir) for n in flags.datasets}
    arrays = {name: experiment.arrays_of(dataset, budget) for name, dataset in datasets.items()}
    checksums = {name: dataset.checksum() for name, dataset in datasets.items()}
    settings = asdict(budget) | {"rows": {name: len(data["X"]) for name, data in arrays.items()}}
    plans = [experiment.planned_seconds(data, budget) for data in arrays.values()]
    plan = {
        "fitness": f"{budget.stacks} random stacks",
        "methods": f"{budget.seeds} seeds of {len(experiment.METHODS)} searches",
    }
    parts = [part for part in PARTS if part in flags.parts]
    what = f"{' and '.join(plan[part] for part in parts)} on each of {', '.join(datasets)}"
    studies = {"fitness": experiment.rate_stacks, "methods": experiment.run_searches}
    with this.runner("Search study", what, sum(one[part] for one in plans for part in parts)) as runner:

        def on_each_dataset(part: str) -> dict[str, Any]:
            outcomes = runner.each(
                lambda data: studies[part](runner, data, budget, flags.seed), arrays.values()
            )
            return dict(zip(arrays, outcomes, strict=True))

        outcomes = {part: on_each_dataset(part) for part in parts}

    if stacks := outcomes.get("fitness"):
        this.publish(fitnesses.table(stacks, flags.budget, settings), this.folder / "fitness", checksums)
        fitnesses.draw(stacks, flags.budget, this.folder / "fitness.png")
    if runs := outcomes.get("methods"):
        labels = {name: dataset.test.y for name, dataset in datasets.items()}
        this.publish(searches.table(runs, labels, flags.budget, settings), this.folder / "methods", checksums)
        searches.draw(runs, budget.seconds, flags.budget, this.folder / "methods.png")
    say("Drew a figure beside each table.")


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
