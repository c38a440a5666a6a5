"""Tables 1 and 5 of Sui et al.: the phrases of OuluVS, and the methods compared on it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from reproduction.report.cells import Cell
from reproduction.report.lip_reading import ROWS_OF_TABLE_5, TRACKS, Reading, notes, summary
from reproduction.report.tables import Table, markdown_table, plain, printed


def table1(phrases: Sequence[str]) -> Table:
    """The classes of the OuluVS loader, in its order."""
    header, *rows = printed("sui2017", 1)
    published = [phrase for row in rows for phrase in row[1::2]]
    cells = [
        Cell(f"{number:02}", "Phrase", value=ours, published=theirs, verdict=verdict)
        for number, (ours, theirs) in enumerate(zip(phrases, published, strict=True), 1)
        for verdict in ["agrees" if ours == theirs else "not comparable"]
    ]
    entries = [text for cell in cells for text in (cell.row, str(cell.value))]
    grid = [header, *(entries[start : start + 4] for start in range(0, len(entries), 4))]
    note = "These are the classes that the OuluVS loader assigns. No video is read for this table."
    return Table(
        "ouluvs", None, grid, ["# Table 1: the phrases of OuluVS", markdown_table(grid), note], cells
    )


def _other_corpora(readings: Sequence[Reading]) -> list[str]:
    shared = [note for note in notes(readings[0]) if all(note in notes(one) for one in readings)]
    paragraphs = [
        "## Substitute data: the same code on other corpora",
        " ".join(["These are not OuluVS, and are not comparable with the table above.", *shared]),
    ]
    for one in readings:
        own = (note for note in notes(one) if note not in shared)
        paragraphs += [f"### {one.corpus.title}", markdown_table(summary(one)), *own]
    return paragraphs


def _cell(ouluvs: Reading | None, track: str, number: int) -> Cell:
    """One track's cell for a row of the printed table."""
    header, *rows = printed("sui2017", 5)
    name, published = rows[number - 1]
    ours = [method for method in TRACKS[track] if ROWS_OF_TABLE_5.get(method) == number]
    if not ours:
        return Cell(name, header[1], published=float(published), verdict="quoted")
    if ouluvs and ours[0] in ouluvs.methods:
        return ouluvs.cell(ours[0], name, header[1])
    reason = "see --track" if ouluvs else "no OuluVS"
    return Cell(name, header[1], track, published=float(published), verdict="not run", reason=reason)


def table5(readings: Mapping[str, Reading], missing: Mapping[str, str], budget: str) -> Table:
    """``readings`` are the corpora that ran, and ``missing`` the titles of those that were not found."""
    header, *rows = printed("sui2017", 5)
    grid, cells, improved = [header], [], []
    beside = [["Method", "Published", "Paper track [95%]", "Verdict", "Improved track [95%]", "Verdict"]]
    for number, (name, published) in enumerate(rows, 1):
        cell, ours = (_cell(readings.get("ouluvs"), track, number) for track in TRACKS)
        cells.append(cell)
        improved += [ours] * (ours.value is not None)
        grid.append([name, cell.verdict if cell.value is None else f"{cell.value:.1f}"])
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
        paragraphs.append(f"Not run, as no --data-dir holds them: {', '.join(missing.values())}.")
    others = [reading for name, reading in readings.items() if name != "ouluvs"]
    if others:
        paragraphs += _other_corpora(others)
    substitutes = [
        asdict(reading.cell(method, reading.corpus.name, title))
        for reading in others
        for method, title in reading.methods.items()
    ]
    return Table("ouluvs", budget, grid, paragraphs, cells + improved, {"other_corpora": substitutes})
