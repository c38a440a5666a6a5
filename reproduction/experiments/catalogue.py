"""What the studies write below ``--out``, and the claims that are judged from it."""

from pathlib import Path

from reproduction.errors import UserError
from reproduction.experiments import version1
from reproduction.experiments.costs.comparisons import costs
from reproduction.experiments.lips import claims as lips
from reproduction.experiments.mnist import claims as mnist
from reproduction.experiments.searches.fitness_table import fitness
from reproduction.experiments.speed import race, results
from reproduction.files import reading_json
from reproduction.report.tables import FORMAT_VERSION, Stored
from reproduction.report.verdicts import Rule, Verdict, page
from reproduction.running.codec import decode

FOLDERS = ("sui2017", "lipreading", "amaral2013", "search")
#: Where the committed results keep runs at the quick budget.
QUICK = "quick"
CLAIMS: dict[str, Rule] = {
    "The swarm matches or beats the expert": mnist.swarm_against_expert,
    "Two layers are best": mnist.two_layers,
    "The mSDA is 10 to 100 times faster than the SDA": race.speed,
    "The last layer's loss is a useful fitness": fitness,
    "Eq. 14 trains as printed": mnist.equation_14,
    "mSDA features beat LBP-TOP + SVM": lips.lip_reading,
    "The cost function matters": costs,
    "Ours: the improved track beats the paper on MNIST": mnist.improved_mnist,
    "Ours: the improved mSDA beats an SVM on the same lip descriptors": lips.improved_lips,
}


def read_table(path: Path) -> Stored:
    """A table's JSON file, of this or any earlier format version."""
    with reading_json(
        path, FORMAT_VERSION, f"{path} is not a table that this program can read: {{}}."
    ) as table:
        if table["format_version"] == 1:
            version1.upgrade(f"{path.parent.name}/{path.stem}", table)
        names = ("dataset", "budget", "substitute", "provenance", "cells", "details")
        return decode(Stored, {"path": path} | {name: table[name] for name in names})


def tables_in(folder: Path) -> dict[str, list[Stored]]:
    """Each table of ``folder``, and then that of its subfolder of quick runs. No table at all is an error."""
    tables: dict[str, list[Stored]] = {}
    for study in (top / name for top in (folder, folder / QUICK) for name in FOLDERS):
        for path in sorted(study.glob("[!.]*.json")):
            tables.setdefault(f"{study.name}/{path.stem}", []).append(read_table(path))
    if not tables:
        raise UserError(f"{folder} holds no table in {', '.join(FOLDERS)}. Name the --out of a run.")
    return tables


def report(folder: Path) -> tuple[dict[str, Verdict], str]:
    """The verdict on each claim, and the page that shows them."""
    tables = tables_in(folder)
    try:
        tables["bench/race"] = results.as_tables(folder / "bench.json", "race")
        verdicts = {title: rule(tables) for title, rule in CLAIMS.items()}
        return verdicts, page(CLAIMS, verdicts, tables, folder)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"A JSON file in {folder} is not as its command wrote it: {error!r}.") from None
