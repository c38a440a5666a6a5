import numpy as np
import pytest

from reproduction.datasets import amaral
from reproduction.errors import UserError
from reproduction.experiments.costs.tables import table1
from reproduction.report.tables import printed

DNA = {"tr": (331, 329, 740), "val": (133, 156, 311), "t": (303, 280, 603)}


@pytest.fixture
def dna(tmp_path):
    """Made-up files with the class counts of the real ones. Class k has feature k."""
    for part, counts in DNA.items():
        rows = (f"{label} {label}:1 180:1\n" * count for label, count in enumerate(counts, 1))
        (tmp_path / f"dna.scale.{part}").write_text("".join(rows))
    return tmp_path / "dna.scale.val"


def test_line_ends_and_empty_rows_change_nothing(dna):
    clean = amaral.load("dna", dna.parent)
    np.testing.assert_array_equal(clean.valid.X[:, :3], np.eye(3)[clean.valid.y])
    dna.write_bytes(dna.read_bytes().replace(b"\n", b" \r\n\r\n"))
    assert amaral.load("dna", dna.parent).checksum() == clean.checksum()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "classes have"),
        (lambda text: text.replace("180:1", "181:1", 1), "181"),
        (lambda text: text.replace("180:1", "180:nan", 1), "other than 0 and 1"),
        (lambda text: "<html>Not found</html>", "could not convert"),
    ],
)
def test_a_bad_file_is_named(dna, spoil, cause):
    dna.write_text(spoil(dna.read_text()))
    with pytest.raises(UserError, match=f"dna.scale.val is truncated or is not.*{cause}"):
        amaral.load("dna", dna.parent)


def test_a_wrong_rectangles_archive_is_named(tmp_path):
    (tmp_path / "rectangles.zip").write_bytes(b"PK")
    with pytest.raises(UserError, match=r"rectangles\.zip is truncated"):
        amaral.load("rectangles", tmp_path)


def test_table_1_counted_from_the_real_data_is_the_printed_one(real_data):
    assert table1([amaral.load(name, real_data) for name in amaral.LOADERS]).grid == printed("amaral2013", 1)
