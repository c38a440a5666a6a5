"""Lip reading's results: each corpus's table and figure, Tables 1 and 5 of Sui et al., and the claims."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from reproduction.experiments.lips.protocol import Outcome
from reproduction.experiments.lips.registry import methods
from reproduction.experiments.lips.scores import Scores
from reproduction.report.cells import Cell, Difference
from reproduction.report.figures import panels, save
from reproduction.report.tables import TRACKS, Grid, Table, Tables, markdown_table, plain, printed
from reproduction.report.verdicts import Verdict, evidence, word_for
from reproduction.running.codec import encode

ADAPTED = (
    "Speaker-adapted rows remove each speaker's mean descriptor. That uses the held-out speaker's unlabelled "
    "clips, so they are not comparable with the other rows."
)
#: The corpus of Table 5, and its substitutes.
CORPORA = {"ouluvs": "OuluVS", "avletters": "AVLetters", "miracl": "MIRACL-VC1"}


def _in_words(gain: Difference) -> str:
    word = "no clear difference" if not gain.significant else "ahead" if gain.difference > 0 else "behind"
    return f"{gain.text(1)}, p = {gain.p:.2g}: {word}"


def summary(scores: Scores) -> str:
    """A row for each method that ran."""
    grid = [["Track", "Method", "Mean [95%]", "Minus its baseline", "Baseline"]]
    gains = scores.gains
    for name, method in scores.methods.items():
        gain = _in_words(gains[name]) if name in gains else "-"
        baseline = scores.methods[method.baseline or ""].title if name in gains else "-"
        grid.append([method.track, method.title, scores.cell(name).text(1), gain, baseline])
    return markdown_table(grid)


def notes(scores: Scores) -> list[str]:
    ran = scores.methods.values()
    absent = [track for track in TRACKS if all(method.track != track for method in ran)]
    return [
        "Intervals are Student's, over the held-out speakers, and the t-tests are paired by speaker.",
        *[ADAPTED] * any(method.adapted for method in ran),
        *(f"The {track} track is not run; `--track both` runs it too." for track in absent),
    ]


def _choices(outcome: Outcome) -> object:
    chosen = encode(outcome)
    del chosen["predictions"]
    return chosen.pop("settings", {}) | chosen


def _descriptors(outcomes: Sequence[Outcome]) -> list[str]:
    """What the folds made of the descriptors. A stored fold without ``shares`` chose a single one."""
    if not (shares := [outcome.shares for outcome in outcomes if outcome.shares]):
        counts = Counter(outcome.descriptors for outcome in outcomes)
        chosen = "; ".join(f"{kind} ({count})" for kind, count in counts.most_common())
        return [f"The descriptors that the folds chose, without adaptation: {chosen}."]
    grid = [["Trait", "Groups", "% of the weight"]]
    for trait, values in shares[0].items():
        grid += ([trait, one, f"{np.mean([fold[trait][one] for fold in shares]):.0f}"] for one in values)
    lead = "The mean weight that the folds gave to the groups of their features, without adaptation:"
    return [lead, markdown_table(grid)]


def by_speaker(scores: Scores) -> Grid:
    """A row of accuracies for each held-out speaker, below a header."""
    rows = zip(scores.speakers, *map(scores.accuracies, scores.methods), strict=True)
    header = ["Speaker", *(method.title for method in scores.methods.values())]
    return [header, *([name, *(f"{value:.1f}" for value in row)] for name, *row in rows)]


def speakers_table(scores: Scores) -> str:
    header, *rows = by_speaker(scores)
    return markdown_table([header, *([plain(name), *values] for name, *values in rows)])


def corpus_table(scores: Scores, settings: object) -> Table:
    corpus, speakers, skipped = scores.corpus, scores.speakers, scores.clips.skipped
    cells = [scores.cell(name) for name in scores.methods]
    paragraphs = [
        f"# Accuracy (%) on {corpus.title}, one speaker left out, {scores.budget} budget, "
        f"reading {scores.reading}",
        summary(scores),
        f"{len(scores.clips.labels):,} clips of {len(corpus.classes)} classes, by {len(speakers)} "
        f"speakers. {' '.join(notes(scores))}",
    ]
    if judged := [[cell.row, str(cell.published), cell.judgement()] for cell in cells if cell.published]:
        paragraphs.append(markdown_table([["Method", "Published", "Verdict"], *judged]))
    paragraphs.append(speakers_table(scores))
    if "chosen_svm" in scores.outcomes:
        paragraphs += _descriptors(list(scores.outcomes["chosen_svm"].values()))
    if skipped:
        listing = (f"- {plain(name)}: {plain(cause)}" for name, cause in skipped.items())
        paragraphs += ["These clips were skipped:", "\n".join(listing)]
    details = {
        "synthetic": corpus.synthetic,
        "settings": settings,
        "speakers": speakers,
        "classes": corpus.classes,
        "skipped": skipped,
        **{f"{name}_minus_svm": gain for name, gain in scores.gains.items()},
        "confusion": {cell.row: scores.confusion(cell.id) for cell in cells},
        "choices": {one: {c.row: _choices(scores.outcomes[c.id][one]) for c in cells} for one in speakers},
    }
    grid = [*by_speaker(scores), ["Mean", *(cell.figure(1) for cell in cells)]]
    return Table(corpus.name, scores.budget, grid, paragraphs, cells, details, corpus.name != "ouluvs")


def draw_confusion(scores: Scores, path: Path) -> None:
    classes, title = scores.corpus.classes, f"Confusion on {scores.corpus.title}, {scores.budget} budget"
    shown = {name: method for name, method in scores.methods.items() if not method.adapted}
    figure, axes = panels(1, len(shown), (4.8, 4.6), title)
    # Too many names would only overlap; the JSON file has them all.
    named = range(0, len(classes), -(-len(classes) // 30))
    names = [classes[index][:24] for index in named]
    style = {"fontsize": 8, "parse_math": False}
    for panel, (name, method) in zip(axes.flat, shown.items(), strict=True):
        counts = scores.confusion(name)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        panel.set_xticks(named, names, rotation=90 * (max(map(len, names)) > 2), **style)
        panel.set_yticks(named, names, **style)
        panel.set(title=method.title, xlabel="predicted")
    axes[0, 0].set_ylabel("spoken")
    figure.colorbar(image, ax=axes, label="% of the spoken class", shrink=0.7)
    save(figure, path)


def table1(phrases: Sequence[str]) -> Table:
    """The classes of the OuluVS loader, in its order."""
    header, *rows = printed("sui2017", 1)
    published = [phrase for row in rows for phrase in row[1::2]]
    cells = [
        Cell(f"{number:02}", f"{number:02}", "Phrase", value=ours, published=theirs, verdict=verdict)
        for number, (ours, theirs) in enumerate(zip(phrases, published, strict=True), 1)
        for verdict in ["quoted" if ours == theirs else "not comparable"]
    ]
    entries = [text for cell in cells for text in (cell.row, str(cell.value))]
    grid = [header, *(entries[start : start + 4] for start in range(0, len(entries), 4))]
    note = "These are the classes of the OuluVS loader. They are typed from the paper, so this is no finding."
    paragraphs = ["# Table 1: the phrases of OuluVS", markdown_table(grid), note]
    return Table("ouluvs", None, grid, paragraphs, cells)


def _other_corpora(others: Sequence[Scores]) -> list[str]:
    shared = [note for note in notes(others[0]) if all(note in notes(one) for one in others)]
    caution = " ".join(["These are not OuluVS, and are not comparable with the table above.", *shared])
    paragraphs = ["## Substitute data: the same code on other corpora", caution]
    for one in others:
        paragraphs += [f"### {one.corpus.title}", summary(one), *(n for n in notes(one) if n not in shared)]
    return paragraphs


def _cell(ouluvs: Scores | None, track: str, number: int) -> Cell:
    """One track's cell for a row of the printed table."""
    header, (row, published) = (printed("sui2017", 5)[at] for at in (0, number))
    cell = Cell(f"{number}/{track}", row, header[1], track, published=float(published), verdict="quoted")
    for name, method in methods().items():
        if (method.track, method.printed_row) == (track, number):
            if ouluvs and name in ouluvs.outcomes:
                return replace(ouluvs.cell(name), id=cell.id, row=row)
            cell = replace(cell, verdict="not run", reason="see --track" if ouluvs else "no OuluVS")
    return cell


def table5(scores: Mapping[str, Scores], missing: Sequence[str], budget: str, reading: str) -> Table:
    """``scores`` are those of the corpora that ran, and ``missing`` names those that were not found."""
    header, *rows = printed("sui2017", 5)
    ouluvs = scores.get("ouluvs")
    paper, improved = ([_cell(ouluvs, track, at + 1) for at in range(len(rows))] for track in TRACKS)
    beside = [["Method", "Published", "Paper track [95%]", "Verdict", "Improved track [95%]", "Verdict"]]
    for (name, figure), cell, ours in zip(rows, paper, improved, strict=True):
        beside.append([plain(name), figure, cell.text(1), cell.judgement(), ours.text(1), ours.judgement()])
    paragraphs = [
        f"# Table 5: accuracy (%) on OuluVS, one speaker left out, {budget} budget, reading {reading}",
        markdown_table(beside),
        "‡ Training and test share speakers. Our baseline is an SVM: on three segments in time in the paper "
        "track, and on the chosen descriptors in the improved track.",
    ]
    if absent := ", ".join(CORPORA[name] for name in missing):
        paragraphs.append(f"Not run, as no --data-dir holds them: {absent}.")
    if others := [one for name, one in scores.items() if name != "ouluvs"]:
        paragraphs += _other_corpora(others)
    ran = ((one.corpus.name, one.cell(name)) for one in others for name in one.methods)
    substitutes = [asdict(replace(cell, row=corpus, column=cell.row)) for corpus, cell in ran]
    grid = [header, *([cell.row, cell.figure(1)] for cell in paper)]
    cells = paper + [cell for cell in improved if cell.value is not None]
    return Table("ouluvs", budget, grid, paragraphs, cells, {"other_corpora": substitutes})


def _against_svm(tables: Tables, network: str, svm: str, *others: str) -> Verdict:
    """The cells of ``others`` are only drawn."""
    ids = (network, svm, *others)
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
        words.append(f"{cells[network].value:.1f}% against {cells[svm].value:.1f}% on {title} ({how})")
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
    verdict = _against_svm(tables, "msda", "pooled", "segmented")
    baseline, *_, theirs = (float(figure) for _, figure in printed("sui2017", 5)[1:])
    text = f"{verdict.text} The paper claims {theirs - baseline:.1f} points over a baseline that it quotes."
    if ours := [f"{cell.value:.1f}%" for cell in verdict.points.values() if cell.id == "segmented"]:
        text += f" Our reading of that baseline, an SVM on three segments in time, has {' and '.join(ours)}."
    return replace(verdict, text=text)


def improved_lips(tables: Tables) -> Verdict:
    """Confirmed if a t-test paired by OuluVS's speakers puts it ahead, with no speaker adaptation. Refuted if
    it puts it behind."""
    return _against_svm(tables, "improved_msda", "chosen_svm")
