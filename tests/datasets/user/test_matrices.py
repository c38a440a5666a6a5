import gzip
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reproduction.datasets.user import limits, read_training, stream
from reproduction.errors import UserError

X = np.array([[1, 0, 9, 2], [0, 3, 9, 4], [5, 6, 9, 0]])
KEPT = [[1, 0, 2], [0, 3, 4], [5, 6, 0]]
IDX = bytes([0, 0, 8, 3, 0, 0, 0, 3, 0, 0, 0, 2, 0, 0, 0, 2, *X.ravel()])
LIBSVM = "+1 1:1 3:9 4:2\n-1 2:3 3:9 4:4 # a remark\n\n1 1:5 2:6 3:9\n"
FORMS = {
    "a.npy": X,
    "fortran.NPY": np.asfortranarray(X.reshape(3, 2, 2), ">f8"),
    "a.npz": {"anything": X, "other": np.arange(3)},
    "fortran.npz": {"x": np.asfortranarray(X), "other": X.T},
    "idx": IDX,
    "idx.gz": gzip.compress(IDX),
    "libsvm": LIBSVM,
    "libsvm.gz": gzip.compress(("\ufeff" + LIBSVM.replace("\n", "\r\n")).encode()),
    "a.csv": "1,0,9,2\n0,3,9,4\n5,6,9,0\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_a_model_fitted_on_one_format_reads_every_other(name, write, streamed, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_ROWS", 2)
    training = read_training(write(FORMS[name], name))
    assert_array_equal(training.X.toarray() if "libsvm" in name else training.X, KEPT)
    assert training.X.dtype == np.float32
    assert "Left out 1 column (constant): 3." in training.notes
    for other, content in FORMS.items():
        path = write(content, other)
        assert_array_equal(streamed(path, training.schema)[0], KEPT)
        assert [len(block.X) for block in stream(path, training.schema, print)] == [2, 1]


def test_npz_arrays_give_labels_groups_and_names(write, streamed):
    arrays = {"features": X, "Y": [3.0, np.nan, 0.5], "who": [b"p", b"q", b"r"], "names": ["a", "b", "é"]}
    path = write(arrays | {"unused": np.array([{}])}, "a.npz")
    training = read_training(path, target="y", groups="who")
    assert (training.y.tolist(), training.groups.tolist()) == (["3", "0.5"], ["p", "r"])
    assert training.schema.target == "Y"
    assert streamed(path, training.schema)[1] == {"names": ["a", "b", "é"]}
    with pytest.raises(UserError, match=r"no array 'z'.*'features' \(3, 4\)"):
        read_training(path, target="z")


def test_a_column_number_is_the_target_of_an_array(write, streamed):
    path = write(np.array([[1, 16_777_217, np.nan], [2, 3, 5], [4, 3, 6]]), "a.npy")
    training = read_training(path, target="2")
    assert training.y.tolist() == ["16777217", "3", "3"]
    assert training.notes == ["Found 1 empty cell, to be filled with the column's median, in 1 column: 3."]
    assert_array_equal(streamed(path, training.schema)[0], [[1, np.nan], [2, 5], [4, 6]])
    assert_array_equal(streamed(write(np.array([[7, 8]]), "b.npy"), training.schema)[0], [[7, 8]])


@pytest.mark.parametrize(
    "labels",
    [bytes([0, 0, 8, 1, 0, 0, 0, 3, 7, 2, 7]), np.array([[7.0], [2], [7]]), "7\n2\n7", "digit\n7\n2\n7\n"],
)
def test_a_labels_file(labels, write):
    path = write(labels, "labels")
    assert read_training(write(IDX, "images"), labels=path).y.tolist() == ["7", "2", "7"]
    with pytest.raises(UserError, match=r"labels.* 4 rows"):
        read_training(write(X.T, "a.npy"), labels=path)


def test_libsvm_labels_are_as_written_unless_all_the_same(write):
    assert read_training(write(LIBSVM, "a")).y.tolist() == ["+1", "-1", "+1"]
    assert read_training(write("3.0 1:1\n10 1:2\n", "a")).y.tolist() == ["3", "10"]
    assert read_training(write("0 1:1\n0 1:2\n", "a")).y is None


def test_libsvm_keeps_the_index_base_and_width_of_training(write, streamed):
    from_zero = read_training(write("1 0:1 2:1\n2 1:1\n", "a")).schema
    assert_array_equal(streamed(write("0 1:5\n0\n", "b"), from_zero)[0], [[0, 5, 0], [0, 0, 0]])
    from_one = read_training(write("1 1:1\n2 2:1\n", "a")).schema
    values, _, notes = streamed(write("0 2:5 900000000:1\n", "b"), from_one)
    assert_array_equal(values, [[0, 5]])
    assert "ignored" in notes[0]
    with pytest.raises(UserError, match="index 0"):
        streamed(write("0 0:5\n", "b"), from_one)
    with pytest.raises(UserError, match="index 5"):
        streamed(write("0 5:5\n", "b"), read_training(write(X, "a.npy")).schema)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npy", np.array([[{}]]), "Python objects"),
        ("a.npz", {"X": np.array([[{}]])}, "Python objects"),
        ("a.npy", np.array([[1, 2], [3, 1e39]]), "row 2, column 2.*beyond float32"),
        ("a.npy", np.array([["a"]]), "not real numbers"),
        ("a.npy", np.arange(3), "not rows and columns"),
        ("a.npy", np.zeros((0, 3)), "empty"),
        ("a.npy", b"\x93NUMPY\x01\x00\x76", "header cannot be read"),
        ("a.npy", "1,2\n", "not a NumPy file"),
        ("a.npz", {"a": X, "b": X}, "exactly one matrix"),
        ("a.npz", b"PK\x03\x04", "truncated"),
        ("idx", IDX[:-1], "truncated"),
        ("idx", IDX[:9], "truncated"),
        ("idx", bytes([0, 0, 8, 2, 0, 16, 0, 0, 0, 0, 1, 0]), "268,435,456 values"),
        ("svm", "1 1:1\n\n2 2:1 1:1\n1 1:2\n", "line 3 is not"),
        ("svm", "1 1:1\n2 1:1 2:1e39\n", "line 2, index 2"),
        ("svm", "1 1:1\n2 2000000:1\n", "2,000,000 columns"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(name, content, message, write):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read_training(write(content, name))


def test_the_package_imports_nothing_slow():
    slow = "{'sklearn', 'pytensor', 'pandas', 'scipy', 'reproduction.models'}"
    code = f"import sys, reproduction.datasets.user; assert not {slow} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_csv_file_needs_only_pandas(write):
    code = (
        "import sys; from reproduction.datasets.user import read_training; read_training(sys.argv[1]); "
        "assert not {'sklearn', 'pytensor', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, write(FORMS["a.csv"])], check=True)


def test_real_mnist(real_data):
    folder = real_data / "mnist"
    training = read_training(
        folder / "t10k-images-idx3-ubyte.gz", labels=folder / "t10k-labels-idx1-ubyte.gz"
    )
    assert training.X.shape == (10000, training.schema.width)
    assert len(training.schema.columns) == 784
    assert training.y[:5].tolist() == ["7", "2", "1", "0", "4"]


def test_real_libsvm(real_data, streamed):
    training = read_training(real_data / "dna" / "dna.scale.tr")
    assert training.X.shape == (1400, 180)
    assert set(training.y) == {"1", "2", "3"}
    assert streamed(real_data / "dna" / "dna.scale.t", training.schema)[0].shape == (1186, 180)


@pytest.mark.parametrize("options", [{"target": "names", "groups": "NAMES"}, {"target": "features"}])
def test_an_array_has_one_role(options, write):
    path = write({"features": np.c_[[1.0, 2, 4]], "names": np.array(list("aba"))}, "a.npz")
    with pytest.raises(UserError, match="can be only one of features, target and groups"):
        read_training(path, **options)
