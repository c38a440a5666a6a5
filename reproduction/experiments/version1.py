"""Tables of format version 1, whose cells have no id. These words are that version's, and never change."""

from typing import Any

#: The part of an id that each text of a row or a column stands for. Any other stands for itself.
WORDS = {
    **dict.fromkeys(("Phrase", "Test error", "Test Error (%)", "Accuracy (%)"), ""),
    **{"Human-tuned": "human", "PSO-tuned": "swarm", "As printed": "printed", "Improved": "improved"},
    **{
        "Baseline": "svm",
        "1-layer DAE [20]": "dae-1",
        "2-layer DAE [20]": "dae-2",
        "1-layer CAE [14]": "cae",
    },
    **{"mLDAE [4]": "mldae", "1-layer mDAE [3]": "human-1", "2-layer mDAE [3]": "human-2"},
    **{"Eq. 14 as printed": "printed", "Gauss-Newton": "gauss-newton", "Linear decoder": "linear"},
    **{
        "Cross-entropy": "ce",
        "No pre-training": "untrained",
        "Linear probe": "probe",
        "Fine-tuned": "finetuned",
    },
    **{"SVM, 3 segments": "segmented", "SVM, clip mean": "pooled", "PSO-mSDA, clip mean": "msda"},
    **{"SVM, chosen descriptors": "chosen_svm", "Improved mSDA, chosen descriptors": "improved_msda"},
    **{"SVM, speaker-adapted": "adapted_svm", "Improved mSDA, speaker-adapted": "adapted_msda"},
    **{"With labels": "labelled", "With labels, first round": "first_round", "Without labels": "label_free"},
    **{"The paper's": "paper", "Improved swarm": "swarm", "Algorithm 1": "algorithm1", "Random": "random"},
    **{"TPE": "tpe", "Fitness": "fitness", "Validation error (%)": "error", "Test error (%)": "test"},
}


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


def upgrade(name: str, table: dict[str, Any]) -> None:
    """Add what version 2 has more to the document of the table of this name."""
    table["substitute"] = table["dataset"] == "digits" or (
        name.startswith("lip") and table["dataset"] != "ouluvs"
    )
    for place, cell in enumerate(table["cells"]):
        cell["id"] = _id(name, place, cell["row"], cell["column"], cell["track"])
