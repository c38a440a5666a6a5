"""Tables 1 and 5 of Sui et al.: the phrases of OuluVS, and the methods compared on it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from reproduction.experiments.lips.corpus_table import notes, summary
from reproduction.experiments.lips.registry import methods
from reproduction.experiments.lips.scores import Scores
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
        for verdict in ["agrees" if ours == theirs else "not comparable"]
    ]
    entries = [text for cell in cells for text in (cell.row, str(cell.value))]
    grid = [header, *(entries[start : start + 4] for start in range(0, len(entries), 4))]
    note = "These are the classes that the OuluVS loader assigns. No video is read for this table."
    return Table(
        "ouluvs", None, grid, ["# Table 1: the phrases of OuluVS", markdown_table(grid), note], cells
    )


def _other_corpora(others: Sequence[Scores]) -> list[str]:
    shared = [note for note in notes(others[0]) if all(note in notes(one) for one in others)]
    paragraphs = [
        "## Substitute data: the same code on other corpora",
        " ".join(["These are not OuluVS, and are not comparable with the table above.", *shared]),
    ]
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


def table5(scores: Mapping[str, Scores], missing: Sequence[str], budget: str) -> Table:
    """``scores`` are those of the corpora that ran, and ``missing`` names those that were not found."""
    header, *rows = printed("sui2017", 5)
    paper, improved = (
        [_cell(scores.get("ouluvs"), track, at + 1) for at in range(len(rows))] for track in TRACKS
    )
    beside = [["Method", "Published", "Paper track [95%]", "Verdict", "Improved track [95%]", "Verdict"]]
    for (name, published), cell, ours in zip(rows, paper, improved, strict=True):
        beside.append(
            [plain(name), published, cell.text(1), cell.judgement(), ours.text(1), ours.judgement()]
        )
    paragraphs = [
        f"# Table 5: accuracy (%) on OuluVS, one speaker left out, {budget} budget",
        markdown_table(beside),
        "‡ Training and test share speakers. Our baseline is an SVM: on three segments in time in the paper "
        "track, and on the chosen descriptors in the improved track.",
    ]
    if missing:
        paragraphs.append(
            f"Not run, as no --data-dir holds them: {', '.join(CORPORA[name] for name in missing)}."
        )
    if others := [one for name, one in scores.items() if name != "ouluvs"]:
        paragraphs += _other_corpora(others)
    substitutes = [
        asdict(replace(one.cell(name), row=one.corpus.name, column=method.title))
        for one in others
        for name, method in one.methods.items()
    ]
    grid = [header, *([cell.row, cell.figure(1)] for cell in paper)]
    cells = paper + [cell for cell in improved if cell.value is not None]
    return Table("ouluvs", budget, grid, paragraphs, cells, {"other_corpora": substitutes})
