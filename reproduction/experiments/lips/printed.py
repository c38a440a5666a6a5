"""Tables 1 and 5 of Sui et al."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from reproduction.experiments.lips.registry import methods
from reproduction.experiments.lips.scores import Scores
from reproduction.experiments.lips.splits import PROTOCOLS
from reproduction.experiments.lips.tables import judged, notes, summary
from reproduction.report.cells import Cell
from reproduction.report.tables import TRACKS, Table, markdown_table, plain, printed

#: The corpus of Table 5, and its substitutes.
CORPORA = {"ouluvs": "OuluVS", "avletters": "AVLetters", "miracl": "MIRACL-VC1"}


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
        paragraphs += [f"### {one.corpus.title}, {PROTOCOLS[one.protocol]}", summary(one), *judged(one)]
        paragraphs += (note for note in notes(one) if note not in shared and one.protocol == "loso")
    return paragraphs


def _cell(ouluvs: Mapping[str, Scores], track: str, number: int) -> Cell:
    """One track's cell for a row of the printed table, from OuluVS's scores under each protocol."""
    header, (row, published) = (printed("sui2017", 5)[at] for at in (0, number))
    cell = Cell(f"{number}/{track}", row, header[1], track, published=float(published), verdict="quoted")
    for name, method in methods().items():
        if (method.track, method.printed_row) == (track, number):
            if (scores := ouluvs.get(method.printed_protocol)) and name in scores.outcomes:
                return replace(scores.cell(name), id=cell.id, row=row)
            cell = replace(cell, verdict="not run", reason=f"method {name}" if ouluvs else "no OuluVS")
    return cell


def table5(scores: Sequence[Scores], missing: Sequence[str], budget: str, reading: str) -> Table:
    """``scores`` are those of the corpora that ran, and ``missing`` names those that were not found."""
    header, *rows = printed("sui2017", 5)
    ouluvs = {one.protocol: one for one in scores if one.corpus.name == "ouluvs"}
    paper, improved = ([_cell(ouluvs, track, at + 1) for at in range(len(rows))] for track in TRACKS)
    beside = [["Method", "Published", "Paper track [95%]", "Verdict", "Improved track [95%]", "Verdict"]]
    for (name, figure), cell, ours in zip(rows, paper, improved, strict=True):
        beside.append([plain(name), figure, cell.text(1), cell.judgement(), ours.text(1), ours.judgement()])
    paragraphs = [
        f"# Table 5: accuracy (%) on OuluVS, one speaker left out, {budget} budget, reading {reading}",
        markdown_table(beside),
        "‡ Training and test share speakers, in ours too. The paper track's first three rows are our reading "
        "of papers that we do not hold. In the improved track the last row is the convolutional reader, "
        "and the first is its LBP-TOP classifier alone.",
    ]
    if absent := ", ".join(CORPORA[name] for name in missing):
        paragraphs.append(f"Not run, as no --data-dir holds them: {absent}.")
    if others := [one for one in scores if one.corpus.name != "ouluvs"]:
        paragraphs += _other_corpora(others)
    ran = (
        (f"{one.corpus.name}-{one.protocol}".removesuffix("-loso"), one.cell(name))
        for one in others
        for name in one.methods
    )
    substitutes = [asdict(replace(cell, row=corpus, column=cell.row)) for corpus, cell in ran]
    grid = [header, *([cell.row, cell.figure(1)] for cell in paper)]
    cells = paper + [cell for cell in improved if cell.value is not None]
    return Table("ouluvs", budget, grid, paragraphs, cells, {"other_corpora": substitutes})
