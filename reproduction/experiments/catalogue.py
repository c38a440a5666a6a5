"""What the studies write below ``--out``, and the claims that are judged from it."""

from pathlib import Path
from typing import Any

from reproduction.errors import UserError
from reproduction.experiments.costs.tables import costs
from reproduction.experiments.lips import claims as lips
from reproduction.experiments.mnist import claims as mnist
from reproduction.experiments.reading import DEFAULT
from reproduction.experiments.rivals import tables as rivals
from reproduction.experiments.searches import tables as searches
from reproduction.experiments.speed import race, results
from reproduction.files import reading_json
from reproduction.report.cells import FULL_BUDGETS
from reproduction.report.tables import FORMAT_VERSION, Stored
from reproduction.report.verdicts import Rule, Verdict, page
from reproduction.running.codec import decode

FOLDERS = ("sui2017", "lipreading", "amaral2013", "search", "improved")
#: Where the committed results keep runs at the quick budget.
QUICK = "quick"
CLAIMS: dict[str, Rule] = {
    "The swarm matches or beats the expert": mnist.swarm_against_expert,
    "Two layers are best": mnist.two_layers,
    "The mSDA is 10 to 100 times faster than the SDA": race.speed,
    "The last layer's loss is a useful fitness": searches.fitness,
    "Algorithm 1 beats a random search with our fitness": searches.algorithm1_against_random,
    "Eq. 14 trains as printed": mnist.equation_14,
    "mSDA features beat LBP-TOP + SVM": lips.lip_reading,
    "Zhao et al.'s baseline has its published accuracy on AVLetters": lips.zhao_on_avletters,
    "The cost function matters": costs,
    "Ours: the improved track beats the paper on MNIST": mnist.improved_mnist,
    "Ours: with few labels, reconstruction lowers the error": rivals.reconstruction,
    "Ours: on tables it is as good as untuned boosting or an SVM": rivals.on_tables,
    "Ours: the improved swarm beats a random search": searches.swarm_against_random,
    "Ours: the convolutional reader beats Zhao et al.'s baseline": lips.improved_lips,
}
#: The part of an id that each text of a row or a column stands for. Any other stands for itself.
#: These words are those of format version 1, whose cells have no id, and never change.
WORDS = {
    **dict.fromkeys(("Phrase", "Test error", "Test Error (%)", "Accuracy (%)"), ""),
    **{"Human-tuned": "human", "PSO-tuned": "swarm", "As printed": "printed", "Improved": "improved"},
    **{"Baseline": "svm", "1-layer DAE [20]": "dae-1", "2-layer DAE [20]": "dae-2", "mLDAE [4]": "mldae"},
    **{"1-layer CAE [14]": "cae", "1-layer mDAE [3]": "human-1", "2-layer mDAE [3]": "human-2"},
    **{"Eq. 14 as printed": "printed", "Gauss-Newton": "gauss-newton", "Linear decoder": "linear"},
    **{"Cross-entropy": "ce", "No pre-training": "untrained"},
    **{"Linear probe": "probe", "Fine-tuned": "finetuned"},
    **{"SVM, 3 segments": "segmented", "SVM, clip mean": "pooled", "PSO-mSDA, clip mean": "msda"},
    **{"SVM, chosen descriptors": "chosen_svm", "Improved mSDA, chosen descriptors": "improved_msda"},
    **{"SVM, speaker-adapted": "adapted_svm", "Improved mSDA, speaker-adapted": "adapted_msda"},
    **{"With labels": "labelled", "With labels, first round": "first_round", "Without labels": "label_free"},
    **{"The paper's": "paper", "Improved swarm": "swarm", "Algorithm 1": "algorithm1", "Random": "random"},
    **{"TPE": "tpe", "Fitness": "fitness", "Validation error (%)": "error", "Test error (%)": "test"},
}


def _name(path: Path) -> str:
    """A table's name, without the marks of its reading and its data."""
    return f"{path.parent.name}/{path.stem.partition('+')[0]}"


def read_table(path: Path) -> Stored:
    """A table's JSON file, of this or any earlier format version."""
    complaint = f"{path} is not a table that this program can read: {{}}."
    with reading_json(path, FORMAT_VERSION, complaint) as table:
        if table["format_version"] == 1:
            _upgrade(_name(path), table)
        names = ("dataset", "budget", "substitute", "provenance", "cells", "details")
        return decode(Stored, {"path": path} | {name: table[name] for name in names})


def tables_in(folder: Path) -> dict[str, list[Stored]]:
    """The tables of ``folder`` and of its quick runs, the best evidence first. None at all is an error."""
    tables: dict[str, list[Stored]] = {}
    for study in (top / name for top in (folder, folder / QUICK) for name in FOLDERS):
        for path in sorted(study.glob("[!.]*.json")):
            tables.setdefault(_name(path), []).append(read_table(path))
    if not tables:
        raise UserError(f"{folder} holds no table in {', '.join(FOLDERS)}. Name the --out of a run.")
    for versions in tables.values():
        versions.sort(
            key=lambda one: (one.substitute, one.budget not in FULL_BUDGETS, one.reading != DEFAULT)
        )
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


def _id(table: str, place: int, row: str, column: str, track: str) -> str:
    match table, row, track:
        case "sui2017/table2", _, _:
            return f"{column.lower() if track == 'paper' else track}-{row}".removesuffix("-searched")
        case "sui2017/table4", "Our proposed method", _:
            return "pso-2" if track == "paper" else "improved"
        case "sui2017/table4", "No pre-training", _:
            return "control" if track == "paper" else "improved-control"
        case "sui2017/table5", _, _:
            return f"{place + 1 if track == 'paper' else 1 if row.startswith('Baseline') else 4}/{track}"
        case "sui2017/swarm_ablation", _, _:
            return f"{place // 3 + 1}/{('expert', 'swarm', 'move')[place % 3]}/finetuned"
    words = (*row.replace(", rate ", "/").split("/"), column)
    return "/".join(filter(None, (WORDS.get(word, word) for word in words)))


def _upgrade(name: str, table: dict[str, Any]) -> None:
    """Add to a document of version 1 what version 2 has more, such as the cells' ids."""
    dataset = table["dataset"]
    table["substitute"] = dataset == "digits" or (name.startswith("lip") and dataset != "ouluvs")
    for place, cell in enumerate(table["cells"]):
        cell["id"] = _id(name, place, cell["row"], cell["column"], cell["track"])
