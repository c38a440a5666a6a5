"""What results/ and the README say follows from the committed predictions and tables."""

import json
import re
from dataclasses import fields
from pathlib import Path
from typing import get_type_hints

import numpy as np
import pytest
from scipy.stats import binomtest

from reproduction import compare
from reproduction.datasets.mnist import load_mnist
from reproduction.experiments.catalogue import read_table, report, tables_in
from reproduction.experiments.speed.registry import PARTS
from reproduction.report.tables import markdown_table
from reproduction.running.codec import decode

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"
MNIST_TABLES = sorted(RESULTS.glob("**/sui2017/table[234]*.json"))


def read(path):
    return json.loads(path.read_bytes())


def models_behind(path):
    table = read(path)
    folder = path.parent / "models" / f"{table['dataset']}-{table['budget']}"
    return [read(folder / f"{name}.json")["outcome"] for name in table["provenance"]["models"]]


def models_of(cell, table, models):
    models = sorted((m for m in models if m["validation_error"] < 80), key=lambda model: model["seed"])
    if table.startswith("table3"):
        swarms = [m for m in models if m["name"].startswith("pso")]
        best = min(swarms, key=lambda m: (m["seed"], m["validation_error"]), default={"name": None})
        name = {"human": "human-1", "swarm": best["name"]}.get(cell.id, cell.id)
        return [m for m in models if m["name"] == name][: 1 if cell.id == "swarm" else None]
    return [m for m in models if m["name"] == cell.id]


@pytest.mark.parametrize("path", MNIST_TABLES, ids=lambda path: path.relative_to(RESULTS).as_posix())
def test_each_mnist_cell_follows_from_its_predictions(path):
    models = models_behind(path)
    rows = len(models[0]["predictions"])
    for cell in read_table(path).cells:
        mistakes = [len(model["wrong"]) for model in models_of(cell, path.stem, models)]
        assert cell.runs == pytest.approx([100 * count / rows for count in mistakes])
        assert cell.value == (pytest.approx(100 * np.mean(mistakes) / rows) if mistakes else None)
        if len(mistakes) == 1:
            interval = binomtest(mistakes[0], rows).proportion_ci(method="wilson")
            assert [cell.low, cell.high] == pytest.approx(100 * np.array(interval))


def test_the_listed_mistakes_are_those_of_the_predictions(real_data):
    labels = load_mnist(real_data).test.y
    models = [model for p in MNIST_TABLES if read(p)["dataset"] == "mnist" for model in models_behind(p)]
    assert models
    for model in models:
        assert np.flatnonzero(np.array(list(model["predictions"]), int) != labels).tolist() == model["wrong"]


def test_the_audit_finds_nothing():
    assert compare.main(["--audit"]) == 0


def test_the_speed_page_shows_the_benchmarks_file():
    page = (ROOT / "docs/speed.md").read_text(encoding="utf-8")
    tables = []
    for name, part in read(RESULTS / "bench.json")["parts"].items():
        measured = {key: value for key, value in part.items() if key not in ("sizes", "provenance")}
        kind = get_type_hints(PARTS[name].measure)["return"]
        tables.append(markdown_table(decode(kind, {f.name: measured[f.name] for f in fields(kind)}).grid()))
    assert sorted(tables) == sorted(table.strip() for table in re.findall(r"(?m)(?:^\|.*\n)+", page))


def test_every_cell_has_an_id_of_its_own():
    for table in (table for versions in tables_in(RESULTS).values() for table in versions):
        assert len({cell.id for cell in table.cells}) == len(table.cells), table.path


def test_the_report_is_what_the_tables_give():
    assert (RESULTS / "README.md").read_text(encoding="utf-8") == report(RESULTS)[1]


@pytest.mark.parametrize("page", ["README.md", "docs/improved.md"])
def test_each_figure_in_a_row_that_links_to_tables_is_a_cell_of_them(page):
    checked = 0
    for line in (ROOT / page).read_text(encoding="utf-8").splitlines():
        links = re.findall(r"\((?:\.\./)?(results/\S+/\S+)\.md\)", line)
        values = [cell["value"] for link in links for cell in read(ROOT / f"{link}.json")["cells"]]
        for figure in re.findall(r"\b\d+\.\d+", line) if links else []:
            digits, checked = len(figure.partition(".")[2]), checked + 1
            assert figure in {f"{value:.{digits}f}" for value in values if isinstance(value, float)}, line
    assert checked


def test_every_figure_appears_in_the_report():
    shown = re.findall(r"!\[.*?\]\((.+?)\)", (RESULTS / "README.md").read_text(encoding="utf-8"))
    assert sorted(shown) == sorted(path.relative_to(RESULTS).as_posix() for path in RESULTS.rglob("*.png"))
