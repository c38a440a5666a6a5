"""The rules for the claims on lip reading."""

from dataclasses import replace

from reproduction.experiments.lips.tables import CORPORA
from reproduction.report.cells import FULL_BUDGETS, Cell
from reproduction.report.significance import Difference
from reproduction.report.tables import Tables, printed
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for


def _against_svm(tables: Tables, network: str, svm: str, *others: str, needs_ouluvs: bool) -> Verdict:
    """The cells of ``others`` are only drawn."""
    ids = (network, svm, *others)
    found = {
        title: table
        for name, title in CORPORA.items()
        if (table := evidence(tables, f"lipreading/{name}", *ids))
    }
    if not found:
        return Verdict("not testable here", "OuluVS is not run.") if needs_ouluvs else NOT_RUN
    if real := "OuluVS" in found:
        found = {"OuluVS": found["OuluVS"]}
    words, ahead, points = [], [], dict[str, Cell]()
    for title, table in found.items():
        cells, gain = table.figures, table.detail(f"{network}_minus_svm", Difference)
        how = f"{table.budget} budget, p = {gain.p:.2g}"
        words.append(f"{cells[network].value:.1f}% against {cells[svm].value:.1f}% on {title} ({how})")
        ahead.append(gain.significant and gain.difference > 0)
        points |= {f"{title}: {cells[one].row}": cells[one] for one in ids}
    weakest = min(found.values(), key=lambda table: table.budget in FULL_BUDGETS)
    start = "Its" if real else "OuluVS is not run. On substitute corpora, its"
    return Verdict(
        "not testable here"
        if needs_ouluvs and not real
        else word_for(all(ahead), weakest, needs_real_data=False),
        f"{start} accuracy is {', and '.join(words)}.",
        [table.path for table in found.values()],
        points,
        "accuracy (%)" if real else "accuracy (%) on substitute corpora",
        "" if real else f"OuluVS is not run; ahead on {sum(ahead)} of {len(ahead)} substitute corpora",
    )


def lip_reading(tables: Tables) -> Verdict:
    """Confirmed if a t-test paired by OuluVS's speakers puts it ahead of an SVM on the same descriptors."""
    verdict = _against_svm(tables, "msda", "pooled", "segmented", needs_ouluvs=True)
    baseline, *_, theirs = (float(figure) for _, figure in printed("sui2017", 5)[1:])
    text = f"{verdict.text} The paper claims {theirs - baseline:.1f} points over a baseline that it quotes."
    if ours := [f"{cell.value:.1f}%" for cell in verdict.points.values() if cell.id == "segmented"]:
        text += f" Our reading of that baseline, an SVM on three segments in time, has {' and '.join(ours)}."
    return replace(verdict, text=text)


def improved_lips(tables: Tables) -> Verdict:
    """Confirmed if a t-test paired by speaker puts it ahead on every corpus, with no speaker adaptation."""
    return _against_svm(tables, "improved_msda", "chosen_svm", needs_ouluvs=False)
