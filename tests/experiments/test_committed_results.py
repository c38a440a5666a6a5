"""What results/ and the README say follows from the committed predictions and tables."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from reproduction.datasets.mnist import load_mnist
from reproduction.experiments.catalogue import read_table, report, tables_in

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"
MNIST_TABLES = sorted(RESULTS.glob("**/sui2017/table[234].json"))


def read(path):
    return json.loads(path.read_bytes())


def models_behind(path):
    table = read(path)
    folder = path.parent / "models" / f"mnist-{table['budget']}"
    return [read(folder / f"{name}.json")["outcome"] for name in table["provenance"]["models"]]


def models_of(cell, table, models):
    models = sorted(models, key=lambda model: model["seed"])
    if table == "table3":
        swarms = [m for m in models if m["name"].startswith("pso")]
        best = min(swarms, key=lambda m: (m["seed"], m["validation_error"]), default={"name": None})
        name = {"human": "human-1", "swarm": best["name"]}.get(cell.id, cell.id)
        return [m for m in models if m["name"] == name][:1]
    return [m for m in models if m["name"] == cell.id]


@pytest.mark.parametrize("path", MNIST_TABLES, ids=lambda path: path.relative_to(RESULTS).as_posix())
def test_each_mnist_cell_follows_from_its_predictions(path):
    models = models_behind(path)
    assert models
    for cell in read_table(path).cells:
        mistakes = [len(model["wrong"]) for model in models_of(cell, path.stem, models)]
        assert cell.runs == pytest.approx([count / 100 for count in mistakes])
        assert cell.value == (pytest.approx(np.mean(mistakes) / 100) if mistakes else None)
        if len(mistakes) == 1:
            interval = binomtest(mistakes[0], 10_000).proportion_ci(method="wilson")
            assert [cell.low, cell.high] == pytest.approx(100 * np.array(interval))


def test_the_listed_mistakes_are_those_of_the_predictions(real_data):
    labels = load_mnist(real_data).test.y
    models = [model for path in MNIST_TABLES for model in models_behind(path)]
    assert models
    for model in models:
        assert np.flatnonzero(np.array(list(model["predictions"]), int) != labels).tolist() == model["wrong"]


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
