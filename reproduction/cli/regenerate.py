"""``regenerate``: the commands behind the committed results, in order."""

import shlex
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from typing import NamedTuple

from reproduction.cli.console import Request, say
from reproduction.cli.invocation import make_parser
from reproduction.errors import UserError
from reproduction.experiments.mnist.registry import METHODS
from reproduction.experiments.reading import KINDEST
from reproduction.experiments.speed.registry import PARTS
from reproduction.running.progress import duration

#: The tables on MNIST, their minutes, and the models of each that get two further seeds.
MNIST = {
    ("table2", 6, 180): ("human-1", "human-2", "pso-1", "pso-2", "pso-3", "random-2", "improved"),
    ("table3", 2, 70): ("printed",),
    ("table4", 3, 20): ("improved-control",),
}


class Step(NamedTuple):
    """The minutes are estimates for two cores, with the models of the earlier steps at hand."""

    command: str
    quick: float
    standard: float
    flags: tuple[str, ...] = ()


def _three_seeds(first: int, quick: float, standard: float, model: str, *reading: str) -> list[Step]:
    """One model of Table 2 under a further reading."""
    flags = *reading, "--keep", "--models", model, "--seed"
    return [Step("table2", quick, standard, (*flags, str(seed))) for seed in range(first, first + 3)]


def steps(seed: int, track: str) -> list[Step]:
    plan = [Step(*table) for table in MNIST]
    for (table, models), more in product(MNIST.items(), (1, 2)):
        if models := tuple(name for name in models if track in ("both", METHODS[name].track)):
            plan.append(Step(*table, ("--seed", str(seed + more), "--models", *models)))
    plan += [Step(command, 0, 0, ("--keep",)) for command, _, _ in MNIST]
    plan += [Step("table5", 15, 230)]
    if track != "improved":
        plan += [Step(*table, ("--reading", "equations", "--keep")) for table in (*MNIST, ("table5", 5, 100))]
        plan += [
            *_three_seeds(seed, 1, 20, "pso-1", "--set", "model.first_cost=ce"),
            Step("readings", 8, 180),
        ]
        plan += _three_seeds(seed, 2, 55, "pso-2", "--reading", KINDEST)
        plan += [Step("ablation", 1, 4), Step("swarm_ablation", 1, 4), Step("cost_study", 2, 20)]
    bench = Step("bench", 10, sum(part.minutes for name, part in PARTS.items() if name != "gpu"))
    return [*plan, Step("improved_study", 6, 70), Step("search_study", 4, 25), bench]


def regenerate(request: Request) -> int:
    parser = make_parser(request, track="both")
    parser.add_argument("--dry-run", action="store_true", help="list the commands and their times, and stop")
    flags = vars(parser.parse_args(request.argv))
    dry, plan = flags.pop("dry_run"), steps(flags["seed"], flags["track"])

    def arguments(step: Step) -> list[str]:
        # The benchmark sets its own threads, and runs here.
        local: tuple[str, ...] = ("scheduler", "threads") if step.command == "bench" else ()
        local += ("seed",) * ("--seed" in step.flags)
        given = (name for name, value in flags.items() if value is not None and name not in local)
        changed = (name for name in given if flags[name] != parser.get_default(name) or name == "track")
        shared = [word for name in changed for word in (f"--{name.replace('_', '-')}", str(flags[name]))]
        return [*shared, *step.flags]

    minutes = [step._asdict().get(flags["budget"]) for step in plan]
    if flags["budget"] in ("quick", "standard"):
        total = duration(60 * sum(filter(None, minutes)))
        say(f"It takes {'about' if flags['track'] == 'both' else 'under'} {total} on two cores.")
    else:
        say("It takes a few minutes." if flags["budget"] == "smoke" else "It takes weeks on two cores.")
    if flags["track"] != "both" and any(minutes):
        say("The minutes below are for both tracks.")
    say("Stop it at any time: the same command goes on. The lip corpora run if --data-dir holds them.")
    show = print if dry else say
    for step, time in zip(plan, minutes, strict=True):
        estimate = f"  # {time} min" if time else ""
        show(f"  python -m reproduction.{step.command} {shlex.join(arguments(step))}{estimate}")
    show(f"  python -m reproduction.claims {shlex.quote(str(flags['out']))}")
    if dry:
        return 0
    if not find_spec("optuna"):
        raise UserError('The search study needs Optuna: pip install ".[study]"')
    commands = [(step.command, arguments(step)) for step in plan] + [("claims", [str(flags["out"])])]
    for command, words in commands:
        if status := import_module(f"reproduction.{command}").main(words):
            return int(status)
    return 0
