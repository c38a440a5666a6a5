"""Tables 1 to 3 of Amaral et al. 2013: squared error, cross-entropy and EXP as costs for pre-training."""

import sys
from collections.abc import Sequence
from dataclasses import asdict

from reproduction.command import Invocation, make_parser
from reproduction.console import guarded, say
from reproduction.datasets.amaral import LOADERS, load
from reproduction.errors import UserError
from reproduction.experiments import costs as experiment
from reproduction.report import costs as report
from reproduction.report.cost_findings import draw_distributions


def run(argv: Sequence[str] | None) -> None:
    parser = make_parser("cost_study", __doc__)
    parser.add_argument(
        "--datasets",
        nargs="+",
        choices=LOADERS,
        default=list(LOADERS),
        metavar="NAME",
        help=f"some of {', '.join(LOADERS)} (default: all)",
    )
    this = Invocation(parser, argv, "amaral2013")
    flags, budget = this.flags, experiment.BUDGETS[this.flags.budget]
    if flags.track == "improved":
        raise UserError("The cost study has no improved track. Use --track paper.")
    names = [name for name in LOADERS if name in flags.datasets]
    say(f"Reading {', '.join(names)}.")
    datasets = [load(name, flags.data_dir) for name in names]
    plan = f"tuning, then {budget.repetitions} repetitions of 8 networks on each data set"
    with this.runner("Cost study", plan, experiment.planned_seconds(datasets, budget)) as runner:
        outcomes = experiment.run(runner, datasets, budget, flags.seed)

    checksums = {dataset.name: dataset.checksum() for dataset in datasets}
    errors = report.score(outcomes, datasets)
    this.publish(report.table1(datasets), this.folder / "table1", checksums)
    this.publish(report.table2(outcomes, flags.budget, asdict(budget)), this.folder / "table2", checksums)
    this.publish(report.table3(outcomes, errors, flags.budget), this.folder / "table3", checksums)
    draw_distributions(errors, flags.budget, this.folder / "table3.png")
    say("Drew table3.png beside them.")


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
