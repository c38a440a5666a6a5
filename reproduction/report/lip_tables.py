"""Tables 1 and 5 of Sui et al.: the phrases of OuluVS, and the methods compared on it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from reproduction.report.cells import Cell
from reproduction.report.lip_reading import METHODS, ROWS_OF_TABLE_5, Reading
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
    grid = [["Corpus", *METHODS.values(), "mSDA minus SVM, clip mean"]]
    for reading in readings:
        cells = [reading.cell(method, "", "").text(1) for method in METHODS]
        gain = "{difference:+.1f} [{low:+.1f}, {high:+.1f}], p = {p:.2g}".format(**reading.gain())
        grid.append([reading.corpus.title, *cells, gain])
    return [
        "## Substitute data: the same code on other corpora",
        markdown_table(grid),
        "These are not OuluVS, and are not comparable with the table above. Each cell is a mean over "
        "held-out speakers, with its 95% interval.",
    ]


def table5(readings: Mapping[str, Reading], missing: Mapping[str, str], budget: str) -> Table:
    """``readings`` are the corpora that ran, and ``missing`` the titles of those that were not found."""
    header, *rows = printed("sui2017", 5)
    methods = {number: method for method, number in ROWS_OF_TABLE_5.items()}
    grid, cells = [header], []
    beside = [["Method", "Published", "Ours, paper track [95%]", "Verdict", "Improved track"]]
    for number, (name, published) in enumerate(rows, 1):
        if number not in methods:
            cell = Cell(name, header[1], published=float(published), verdict="quoted")
        elif "ouluvs" in readings:
            cell = readings["ouluvs"].cell(methods[number], name, header[1])
        else:
            cell = Cell(name, header[1], published=float(published), verdict="not run", reason="no OuluVS")
        cells.append(cell)
        grid.append([name, cell.verdict if cell.value is None else f"{cell.value:.1f}"])
        improved = "not run" if number in methods else "-"
        beside.append([plain(name), published, cell.text(1), cell.judgement(), improved])
    paragraphs = [
        f"# Table 5: accuracy (%) on OuluVS, one speaker left out, {budget} budget",
        markdown_table(beside),
        "‡ Training and test share speakers. Our baseline is the SVM on three segments in time.",
    ]
    others = [reading for name, reading in readings.items() if name != "ouluvs"]
    if others:
        paragraphs += _other_corpora(others)
    if missing:
        paragraphs.append(f"Not run, as no --data-dir holds them: {', '.join(missing.values())}.")
    substitutes = [
        asdict(reading.cell(method, reading.corpus.name, title))
        for reading in others
        for method, title in METHODS.items()
    ]
    return Table("ouluvs", budget, grid, paragraphs, cells, {"other_corpora": substitutes})
