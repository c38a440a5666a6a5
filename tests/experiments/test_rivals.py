import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reproduction import improved_study
from reproduction.datasets.mnist import load_digits
from reproduction.datasets.pmlb import RawTable
from reproduction.experiments.rivals.protocol import BUDGETS, FewLabels, RealTable, Run
from reproduction.experiments.rivals.tables import tables_table


def test_few_labels_are_all_that_a_method_gets():
    case = FewLabels(load_digits(), BUDGETS["smoke"])
    first, second = (case.split(seed)[0] for seed in (0, 1))
    assert np.bincount(first.y[~np.isnan(first.y)].astype(int)).tolist() == [10] * 10
    assert not np.array_equal(first.X, second.X)


def test_each_row_of_a_table_is_tested_once_and_never_trained_on_then():
    case = RealTable(RawTable("t", np.arange(53.0)[:, None], np.arange(53.0), False), BUDGETS["standard"])
    splits = [case.split(seed) for seed in range(5)]
    assert sorted(np.concatenate([truth for _, truth in splits])) == list(range(53))
    assert all(sorted([*split.y, *truth]) == list(range(53)) for split, truth in splits)


@pytest.mark.parametrize(
    ("ours", "word"), [((8, 10, 12), "met"), ((8, 10, 13), "missed"), ((8, 11, 11), "missed")]
)
def test_the_target_on_tables_is_against_the_better_rival(ours, word):
    cases = [RealTable(RawTable(name, None, None, True), BUDGETS["standard"]) for name in "abc"]
    runs = {
        name: [
            Run(method, seed, error + seed - 1, True)
            for method, error in {"ours": mean, "boosting": 30, "svm": 10}.items()
            for seed in range(3)
        ]
        for name, mean in zip("abc", ours, strict=True)
    }
    assert tables_table(cases, runs, "standard").details["finding"].endswith(f"is {word}.")


def test_the_study_on_a_folder_of_tables(tmp_path, capsys):
    (tmp_path / "tables").mkdir()
    flags = f"--parts tables --budget smoke --seeds 1 --jobs 1 --data-dir {tmp_path} --out {tmp_path}".split()
    assert improved_study.main(flags) == 2
    assert "tables/NAME.tsv.gz" in capsys.readouterr().err
    for name, load in {"wine": load_wine, "1_diabetes": load_diabetes}.items():
        pd.DataFrame(load(as_frame=True).frame).to_csv(
            tmp_path / f"tables/{name}.tsv.gz", sep="\t", index=False
        )
    assert improved_study.main(flags) == 0
    cells = {
        cell["id"]: cell["value"]
        for cell in json.loads((tmp_path / "improved/tables.json").read_bytes())["cells"]
    }
    split, truth = RealTable(RawTable("", *load_diabetes(return_X_y=True), False), BUDGETS["smoke"]).split(0)
    explained = make_pipeline(StandardScaler(), Ridge()).fit(split.X, split.y).score(split.X_test, truth)
    assert cells["1_diabetes/ridge"] == pytest.approx(100 * np.sqrt(1 - explained), abs=0.01)
    assert cells["wine/ours"] < 15
