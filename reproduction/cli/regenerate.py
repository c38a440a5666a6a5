"""``regenerate``: the commands behind the committed results, in order."""

import shlex
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from reproduction.cli.console import Request, say
from reproduction.cli.invocation import make_parser
from reproduction.errors import UserError
from reproduction.running.progress import duration

#: The models that get two further seeds: the paper's headline pair, and ours.
HEADLINE = ("human-1", "pso-2", "improved")


class Step(NamedTuple):
    """The minutes are estimates for two cores, with the models of the earlier steps at hand."""

    command: str
    quick: float
    standard: float
    flags: tuple[str, ...] = ()


def steps(seed: int, track: str) -> list[Step]:
    models = {"paper": HEADLINE[:2], "improved": HEADLINE[2:], "both": HEADLINE}[track]
    mnist = [Step("table2", 10, 120), Step("table3", 4, 55), Step("table4", 4, 35)]
    further = [Step("table2", 3, 25, ("--seed", str(seed + more), "--models", *models)) for more in (1, 2)]
    studies = [Step("ablation", 2, 6), Step("swarm_ablation", 2, 7), Step("cost_study", 3, 35)]
    paper = studies * (track != "improved")
    others = [Step("table5", 12, 210), *paper, Step("search_study", 6, 45), Step("bench", 10, 22)]
    return [*mnist, *further, *(Step(step.command, 0, 0, ("--keep",)) for step in mnist), *others]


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
