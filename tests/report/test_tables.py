import csv
import json

import pytest

from reproduction.files import atomic
from reproduction.report.cells import Cell
from reproduction.report.tables import Table, plain


def test_a_users_text_stays_text(tmp_path):
    Table("folder", "smoke", [["=1+1", "@x", "-", "José, B"]], ["text"], [Cell("id", "a", "b")]).write(
        tmp_path / "t", {}
    )
    [row] = csv.reader((tmp_path / "t.csv").read_text(encoding="utf-8").splitlines())
    assert row == ["'=1+1", "'@x", "-", "José, B"]
    assert plain("<b>|[x](y)\n#") == r"\<b\>\|\[x\](y) #"
    assert json.loads((tmp_path / "t.json").read_bytes())["format_version"] == 2


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as scratch:
        scratch.write_text("half of the n")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("table.csv", "old")]
