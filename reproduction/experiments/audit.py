"""Working a table's figures out again from what is stored beside it. Nothing is trained."""

import re
from collections.abc import Iterator, Mapping
from math import isclose
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from reproduction.experiments.costs.tables import comparisons, stored_errors
from reproduction.experiments.lips.registry import RETIRED, methods
from reproduction.experiments.mnist.budgets import BUDGETS
from reproduction.experiments.mnist.scores import Model, Models
from reproduction.experiments.mnist.tables import TABLES
from reproduction.report.cells import paired_test
from reproduction.report.tables import Stored, Table
from reproduction.running.codec import as_json
from reproduction.running.finished import FinishedModels

#: By name, something that a table states, and the same worked out again.
Pairs = Iterator[tuple[str, object, object]]


class Audit(NamedTuple):
    """What the figures were worked out from, how many there were, and those that differ."""

    source: str
    checked: int
    differing: list[str]


def _same(a: object, b: object) -> bool:
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return all(_same(a.get(key), b.get(key)) for key in {*a, *b})
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    return isclose(a, b, rel_tol=1e-6) if isinstance(a, float) and isinstance(b, float) else a == b


def _as_shown(table: Stored, again: Table) -> Pairs:
    """The figures of the CSV and of the page's tables. Their wording may be another release's."""
    for suffix, rows, text in ((".csv", ".+", again.csv), (".md", r"(?m)^\|.+", again.markdown)):
        if (path := table.path.with_suffix(suffix)).exists():
            both = (" ".join(re.findall(rows, one)) for one in (path.read_text(encoding="utf-8"), text))
            stated, expected = (re.findall(r"[-+]?\d[\d.e+-]*", one) for one in both)
            yield f"the figures in {path.name}", stated, expected


def _from_predictions(number: int, table: Stored) -> Pairs:
    folder = table.path.parent / "models" / f"{table.dataset}-{table.budget}"
    finished = FinishedModels(folder, table.provenance.data_checksums, Model, keep=True).models
    yield from ((f"the file of {file}", True, file in finished) for file in table.provenance.models or ())
    if not (models := [finished[file].outcome for file in table.provenance.models or () if file in finished]):
        return
    # A model's right answers give labels, with which every other model's list of mistakes must agree.
    labels = {at: one.predictions[at] for one in models for at in (~one.errs).nonzero()[0]}
    for one in models:
        errs = one.errs
        agree = all((one.predictions[at] != label) == errs[at] for at, label in labels.items())
        yield f"the mistakes of {one.name} with seed {one.seed}", True, agree
    budget = str(table.budget)
    again = TABLES[number](
        Models(table.dataset, budget, models, table.reading), BUDGETS[table.dataset][budget]
    )
    cells = {cell.id: cell for cell in again.cells}
    yield from ((f"cell {cell.id}", cell, cells.get(cell.id)) for cell in table.cells)
    for name in {"mcnemar", "gaps"} & table.details.keys():
        yield f"the tests in {name}", table.details[name], again.details[name]
    if table.provenance.reading:  # the pages of version 1 have another layout
        yield from _as_shown(table, again)


def _from_runs(name: str, table: Stored) -> Pairs:
    cells = {cell.id: cell for cell in table.cells if cell.runs}
    yield from ((f"cell {id}", cell, cell.mean_of(cell.runs)) for id, cell in cells.items())
    for method, entry in (methods() | RETIRED).items():
        if name.startswith("lipreading/") and (stated := table.details.get(f"{method}_minus_svm")):
            yield (
                f"the test of {method}",
                stated,
                paired_test(cells[method].runs, cells[entry.baseline or ""].runs),
            )
    if name == "amaral2013/table3":
        yield "the tests in comparisons", table.details["comparisons"], comparisons(stored_errors(table))


def _from_clips(table: Stored, path: Path) -> Pairs:
    clips = pd.read_csv(path, dtype=str, na_filter=False)
    for cell in table.cells:
        runs = (clips[cell.id] == clips["label"]).groupby(clips["speaker"], sort=False).mean()
        yield f"the speakers of {cell.id}", cell.runs, (100 * runs).tolist()


def audit(name: str, table: Stored) -> Audit:
    """Tables 2 to 4 and lip reading keep their predictions. Others keep the figure of each run."""
    if number := {f"sui2017/table{number}": number for number in TABLES}.get(name):
        source, pairs = "predictions", list(_from_predictions(number, table))
    elif (clips := table.path.with_name(f"{table.path.stem}_predictions.csv")).exists():
        source, pairs = "predictions", [*_from_clips(table, clips), *_from_runs(name, table)]
    else:
        source, pairs = "each run's figure", list(_from_runs(name, table))
    differing = [what for what, stated, again in pairs if not _same(as_json(stated), as_json(again))]
    return Audit(source if pairs else "-", len(pairs), differing)
