"""The rules for the claims on lip reading."""

from dataclasses import replace

import numpy as np

from reproduction.experiments.lips.printed import CORPORA
from reproduction.report.cells import Cell, Difference, wilson
from reproduction.report.tables import Tables, printed
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for

#: Two accuracies match if they differ by less than so many points.
MARGIN = 5


def _against(tables: Tables, network: str, baseline: str, *others: str) -> Verdict:
    """The cells of ``others`` are only drawn."""
    ids = (network, baseline, *others)
    stored = {title: evidence(tables, f"lipreading/{name}", *ids) for name, title in CORPORA.items()}
    found = {title: table for title, table in stored.items() if table}
    if real := found.get("OuluVS"):
        found = {"OuluVS": real}
    words, gains, points = [], [], dict[str, Cell]()
    for title, table in found.items():
        cells, gain = table.figures, table.detail(f"{network}_minus_svm", Difference)
        how = f"{gain.text(1)} points, {table.budget} budget" + f", reading {table.reading}" * (
            network == "msda"
        )
        words.append(f"{cells[network].value:.1f}% against {cells[baseline].value:.1f}% on {title} ({how})")
        points |= {f"{title}: {cells[one].row}": cells[one] for one in ids}
        gains.append(gain)
    paths, accuracy = [table.path for table in found.values()], f"accuracy is {', and '.join(words)}."
    ahead, behind = sum(gain.low > 0 for gain in gains), sum(gain.high < 0 for gain in gains)
    if real:
        return Verdict(
            word_for(ahead > 0, behind > 0, real), f"Its {accuracy}", paths, points, "accuracy (%)"
        )
    if not found:
        return Verdict("not testable here", "OuluVS is not run.")
    text = f"OuluVS is not run. On substitute corpora, its {accuracy}"
    caveat = f"OuluVS is not run; ahead on {ahead} and behind on {behind} of {len(gains)} substitute corpora"
    return Verdict("not testable here", text, paths, points, "accuracy (%) on substitute corpora", caveat)


def lip_reading(tables: Tables) -> Verdict:
    """Confirmed if a t-test paired by OuluVS's speakers puts it ahead of an SVM on the same descriptors.
    Refuted if it puts it behind."""
    verdict = _against(tables, "msda", "pooled", "segmented")
    baseline, *_, theirs = (float(figure) for _, figure in printed("sui2017", 5)[1:])
    text = f"{verdict.text} The paper claims {theirs - baseline:.1f} points over a baseline that it quotes."
    if ours := [f"{cell.value:.1f}%" for cell in verdict.points.values() if cell.id == "segmented"]:
        text += f" An SVM on three segments in time, as in that baseline, has {' and '.join(ours)}."
    return replace(verdict, text=text)


def improved_lips(tables: Tables) -> Verdict:
    """Confirmed if a t-test paired by OuluVS's speakers puts it ahead. Refuted if it puts it behind."""
    return _against(tables, "reader", "zhao", "reader_networks", "reader_linear")


def zhao_on_avletters(tables: Tables) -> Verdict:
    """Confirmed if, in folds by repetition, the binomial interval over the clips lies within 5 points of the
    published figure. Refuted if it lies wholly beyond them. The speakers and clips are the paper's own."""
    if not (table := evidence(tables, "lipreading/avletters-repetition", "zhao")):
        return NOT_RUN
    cell, paths = table.figures["zhao"], [table.path]
    low, high = wilson(float(cell.value or 0), int(np.sum(table.details["confusion"][cell.row])))
    points, theirs = {"by repetition": replace(cell, low=low, high=high)}, float(cell.published or 0)
    text = (
        f"By repetition its accuracy is {points['by repetition'].text(1)}%, against the published {theirs}%."
    )
    if loso := evidence(tables, "lipreading/avletters", "zhao"):
        points["one speaker left out"], paths = (cell := loso.figures["zhao"]), [*paths, loso.path]
        text += f" With one speaker left out it is {cell.text(1)}% over speakers, against {cell.published}%."
    near, far = theirs - MARGIN < low and high < theirs + MARGIN, not low - MARGIN < theirs < high + MARGIN
    word = word_for(near, far, replace(table, substitute=False))  # this claim is about AVLetters itself
    return Verdict(word, text, paths, points, "accuracy (%)", "our reading of a paper that we do not hold")
