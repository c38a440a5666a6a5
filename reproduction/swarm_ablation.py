"""Why the swarm of Sui et al. 2017 ends behind the expert: its moves, made alone, on validation data."""

import sys
from collections.abc import Sequence
from dataclasses import asdict

from reproduction.command import Invocation, make_parser
from reproduction.console import guarded
from reproduction.errors import UserError
from reproduction.experiments import swarm_ablation as experiment
from reproduction.experiments.ablation import BUDGETS
from reproduction.experiments.saturation import SATURATED
from reproduction.mnist_command import add_dataset_flag, load_dataset
from reproduction.report.swarm_ablation import table


def run(argv: Sequence[str] | None) -> None:
    parser = make_parser("swarm_ablation", __doc__)
    add_dataset_flag(parser)
    this = Invocation(parser, argv, "sui2017")
    flags, budget = this.flags, BUDGETS[this.flags.budget]
    if "paper" not in this.tracks:
        raise UserError("The ablation has no improved track. Use --track paper.")
    dataset = load_dataset(flags)
    plan = f"{len(experiment.VARIANTS)} stacks with {budget.seeds} seeds each, on {dataset.name}"
    with this.runner("The swarm's moves", plan, experiment.planned_seconds(dataset, budget)) as runner:
        outcomes = experiment.run(runner, dataset, budget, flags.seed)
    this.seeds = list(range(flags.seed, flags.seed + budget.seeds))
    made = table(outcomes, dataset.name, flags.budget, asdict(budget) | {"saturated": SATURATED})
    this.publish(made, this.folder / "swarm_ablation", {dataset.name: dataset.checksum()})


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
