import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

import lbptop
from lbptop.compiling import cached


@pytest.mark.parametrize("module", ["_descriptor", "_reading", "_transformer"])
def test_the_examples_in_docstrings_hold(module):
    failed, attempted = doctest.testmod(import_module(f"lbptop.{module}"))
    assert attempted and not failed


def test_the_package_stands_by_itself():
    for path in Path(lbptop.__file__).parent.glob("*.py"):
        assert not re.search(r"(from|import) reproduction", path.read_text(encoding="utf-8"))


def test_suffixes_are_lower_case_with_the_dot():
    assert all(re.fullmatch(r"\.[a-z0-9]+", end) for end in lbptop.VIDEO_SUFFIXES + lbptop.IMAGE_SUFFIXES)


def test_a_cache_that_cannot_be_written_is_no_error(monkeypatch):
    def full(*given):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile.save", full)
    assert cached()(lambda x: x + 1)(1) == 2
