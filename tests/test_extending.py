"""docs/extending.md, followed as a newcomer would, in a copy of the code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[1] / "docs/extending.md").read_text(encoding="utf-8")


@pytest.mark.skipif(os.name != "posix", reason="its commands are for a POSIX shell")
@pytest.mark.parametrize(
    ("heading", "printed"),
    [
        ("An objective", r"ae 0\.[3-6]\d\s+sparse 0\.[01]\d"),
        ("A lip-reading method", r"Nearest neighbour +\| [6-9]\d\.\d"),
    ],
)
def test_one_file_and_one_registry_line_are_enough(copy_of_the_code, heading, printed):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    new, registry = re.findall(r"`(reproduction/\S+\.py)`", section)[:2]
    source, line, commands = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    (copy_of_the_code / new).write_text(source, encoding="utf-8")
    text = (copy_of_the_code / registry).read_text(encoding="utf-8")
    (copy_of_the_code / registry).write_text(text.replace("\n}\n", f"\n{line}}}\n", 1), encoding="utf-8")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert re.search(
        printed,
        subprocess.check_output(["sh", "-ec", commands], cwd=copy_of_the_code, env=environment, text=True),
    )
