"""Table 2 of Sui et al. 2017: the test error of mSDAs tuned by an expert and by a particle swarm."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, replace

from reproduction.command import Invocation, guarded, make_parser, say
from reproduction.datasets.mnist import load_digits, load_mnist
from reproduction.errors import UserError
from reproduction.experiments import human_vs_pso as experiment
from reproduction.report import human_vs_pso as report


def run(argv: Sequence[str] | None) -> None:
    parser = make_parser("table2", __doc__)
    parser.add_argument(
        "--dataset",
        choices=("mnist", "digits"),
        default="mnist",
        help="digits needs no download (default: mnist)",
    )
    this = Invocation(parser, argv, "sui2017")
    flags = this.flags
    try:
        dataset = load_mnist(flags.data_dir) if flags.dataset == "mnist" else load_digits()
    except UserError as error:
        raise UserError(f"{error} To try the command with no MNIST, use --dataset digits.") from None
    budget = experiment.BUDGETS[dataset.name][flags.budget]
    plan = (
        f"three swarms of {budget.swarm.particles} particles for {budget.swarm.generations} generations, "
        f"and five fine-tuned networks, on {report.TITLES[dataset.name]}"
    )
    with this.runner("Table 2", plan, experiment.planned_seconds(dataset, budget)) as runner:
        outcomes = experiment.run(runner, dataset, budget, flags.seed)

    table = report.table(outcomes, dataset.test.y, dataset.name, flags.budget)
    table = replace(table, details={"settings": asdict(budget), **table.details})
    this.publish(table, this.folder / "table2", {dataset.name: dataset.checksum()})
    report.draw_filters(outcomes, dataset.name, this.folder / "table2_filters.png")
    report.draw_convergence(outcomes, dataset.name, this.folder / "table2_convergence.png")
    say("Drew table2_filters.png and table2_convergence.png beside them.")


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
