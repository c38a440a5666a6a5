"""Table 2 of Sui et al. 2017: the test error of mSDAs tuned by an expert and by a particle swarm."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from reproduction.command import TRACKS, Invocation, make_parser
from reproduction.console import guarded, say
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
    effort = experiment.EFFORTS[dataset.name][flags.budget]
    plans = {
        "paper": f"three swarms of {budget.swarm.particles} particles for {budget.swarm.generations} "
        "generations, and five fine-tuned networks",
        "improved": "an improved search and its network for each depth",
    }
    seconds = {
        "paper": experiment.planned_seconds(dataset, budget),
        "improved": len(experiment.DEPTHS) * (effort.search + effort.training),
    }
    plan = f"{'; '.join(plans[track] for track in this.tracks)}, on {report.TITLES[dataset.name]}"
    with this.runner("Table 2", plan, sum(seconds[track] for track in this.tracks)) as runner:

        def outcomes_of(track: str) -> list[dict[str, Any]]:
            if track not in this.tracks:
                return []
            if track == "paper":
                return experiment.run(runner, dataset, budget, flags.seed)
            return experiment.run_improved(runner, dataset, effort, budget.rows, flags.seed)

        paper, improved = runner.each(outcomes_of, TRACKS)

    table = report.table(paper, dataset.test.y, dataset.name, flags.budget, improved)
    settings = asdict(budget) | {"improved": {"search": effort.search, "training": effort.training}}
    table = replace(table, details={"settings": settings, **table.details})
    this.publish(table, this.folder / "table2", {dataset.name: dataset.checksum()})
    if paper:
        report.draw_filters(paper, dataset.name, this.folder / "table2_filters.png")
        report.draw_convergence(paper, dataset.name, this.folder / "table2_convergence.png")
        say("Drew table2_filters.png and table2_convergence.png beside them.")


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
