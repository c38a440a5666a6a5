import pytest

from reproduction.datasets.user import read_training
from reproduction.errors import UserError


@pytest.fixture
def read(tmp_path):
    (tmp_path / "x.csv").write_text("u,v\n1,5\n2,3\n3,8\n4,1\n5,2\n")

    def read(text, option="labels"):
        (tmp_path / "y.csv").write_text(text)
        return read_training(tmp_path / "x.csv", **{option: str(tmp_path / "y.csv")}, task="classification")

    return read


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("kind\na\n\nb\na\nb\n", "a_bab"),
        ("kind\n\na\nb\na\nb\n", "_abab"),
        ("kind\na\n\n\nb\na\n", "a__ba"),
        ("kind\n1\n2\n1\n2\n\n", "1212_"),
        ("a\n\nb\na\nb\n", "a_bab"),
        ("kind\n\na\nb\na\nb\na\n", "ababa"),
        ("c\na\nb\na\nb\n\n", "cabab"),
    ],
)
def test_a_blank_line_is_an_empty_label_where_the_count_needs_it(read, text, labels):
    assert "".join(label or "_" for label in read(text).y) == labels


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",kind\n0,a\n1,b\n2,a\n3,\n4,a\n", "y.csv has several columns, as in ',kind'"),
        ("Survey\nkind\na\nb\na\nb\na\n", "7 labels.*starts with 'Survey'.*no title"),
    ],
)
def test_a_refusal_names_what_is_too_much(read, text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


def test_groups_that_differ_only_in_spelling_are_named(read):
    notes = read("Ann\nBo\nann\nAnn\nBo\n", "groups").notes
    assert any("kept apart" in note and "'Ann', 'ann'" in note for note in notes)
