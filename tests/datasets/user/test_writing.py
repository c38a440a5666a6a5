import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reproduction.datasets.user import check_output, write_rows
from reproduction.errors import UserError

FEATURES = [
    ({"names": np.array(["a"])}, np.float32([[0.5, -2]])),
    ({"names": np.array(["b, c", "=1+1"])}, np.float32([[1, 0.1], [3, 4]])),
]
LABELS = [({}, np.array([["-1"], ["+1"]])), ({}, np.array([["@home"], ["-a1"], ["007"], ['"é"']]))]


def test_csv_has_ids_first_and_no_formulas(tmp_path):
    path = tmp_path / "new" / "OUT.CSV"
    assert write_rows(path, ["f1", "f2"], iter(FEATURES), key="features") == 3
    assert path.read_text() == 'names,f1,f2\na,0.5,-2\n"b, c",1,0.100000001\n\'=1+1,3,4\n'


def test_labels_that_are_numbers_stay_as_they_are(tmp_path):
    write_rows(tmp_path / "out.tsv", ["=y"], LABELS, key="labels")
    assert (tmp_path / "out.tsv").read_text("utf-8") == '\'=y\n-1\n+1\n\'@home\n\'-a1\n007\n"""é"""\n'


def test_npz_and_npy(tmp_path):
    expected = np.float32([[0.5, -2], [1, 0.1], [3, 4]])
    assert write_rows(tmp_path / "out.npz", ["f1", "f2"], iter(FEATURES), key="features") == 3
    with np.load(tmp_path / "out.npz") as arrays:
        assert_array_equal(arrays["features"], expected, strict=True)
        assert arrays["names"].tolist() == ["a", "b, c", "=1+1"]
    assert write_rows(tmp_path / "out.npy", ["y"], iter(LABELS), key="labels") == 6
    assert np.load(tmp_path / "out.npy").tolist() == ["-1", "+1", "@home", "-a1", "007", '"é"']


def test_no_rows_give_a_file_with_its_columns(tmp_path):
    for name in ("out.csv", "out.npy"):
        assert write_rows(tmp_path / name, ["f1", "f2"], [], key="features") == 0
    assert (tmp_path / "out.csv").read_text() == "f1,f2\n"
    assert np.load(tmp_path / "out.npy").shape == (0, 2)


def test_an_id_does_not_replace_the_output(tmp_path):
    write_rows(tmp_path / "out.npz", ["f1", "f2"], FEATURES, key="names")
    with np.load(tmp_path / "out.npz") as arrays:
        assert arrays.files == ["names", "names_id"]


@pytest.mark.parametrize("name", ["out.csv", "out.npy", "out.npz"])
def test_a_failure_leaves_the_old_file(name, write, tmp_path):
    def failing():
        yield FEATURES[0]
        raise UserError("a bad row")

    path = write("old", name)
    with pytest.raises(UserError, match="a bad row"):
        write_rows(path, ["f1", "f2"], failing(), key="features")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_bad_outputs(write, tmp_path):
    with pytest.raises(UserError, match=r"out\.xlsx.*\.csv"):
        check_output(tmp_path / "out.xlsx")
    with pytest.raises(UserError, match="a folder"):
        check_output(tmp_path)
    with pytest.raises(UserError, match="Cannot write"):
        write_rows(write("", "file") / "out.csv", ["y"], LABELS, key="labels")
