"""How a result was made: enough to make it again, and nothing private to the machine."""

import json
import os
import platform
import re
import subprocess
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path

#: The libraries that can move a result.
LIBRARIES = (
    "pytensor",
    "deap",
    "numpy",
    "scipy",
    "scikit-learn",
    "scikit-image",
    "opencv-python-headless",
    "numba",
)
#: The reading of a result whose provenance names none.
UNSTATED_READING = "equations"


@dataclass(frozen=True)
class Hardware:
    processor: str
    architecture: str
    cores: int | None
    system: str


@dataclass(frozen=True)
class Time:
    """``processors`` are those that trained a table's finished models."""

    finished: str
    wall_seconds: float
    task_seconds: float
    processors: list[str] | None = None


@dataclass(frozen=True)
class StatedReading:
    name: str
    values: dict[str, str | float | list[float]]


@dataclass(frozen=True)
class Provenance:
    """``models`` has the commit of each file of finished models that a table is made from."""

    command: str
    commit: str | None
    versions: dict[str, str]
    hardware: Hardware
    seeds: list[int]
    backend: str | None
    data_checksums: dict[str, str]
    time: Time
    device: str | None = None
    reading: StatedReading | None = None
    models: dict[str, str | None] | None = None

    @property
    def processor(self) -> str:
        """The GPU that did the training, or else the CPU."""
        kind = (self.device or "cpu").partition(",")[0]
        return self.hardware.processor if kind == "cpu" else kind


def library_versions(*names: str) -> dict[str, str]:
    """The version of each of the named distributions that is installed."""
    found = {}
    for name in names:
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found


def commit() -> str | None:
    """The commit of a checkout, marked if its code has changed since, or of an install from a git URL."""
    root = Path(__file__).parents[2]

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", root, *arguments], text=True, stderr=subprocess.DEVNULL)

    try:
        if (root / ".git").exists():
            changed = git("status", "--porcelain", "reproduction", "lbptop")
            return git("rev-parse", "HEAD").strip() + ("-modified" if changed else "")
        origin = json.loads(distribution("pso-msda").read_text("direct_url.json") or "{}")
    except (OSError, subprocess.CalledProcessError, PackageNotFoundError):
        return None
    return origin.get("vcs_info", {}).get("commit_id")


def hardware() -> Hardware:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return Hardware(
        named[1] if named else platform.processor(), platform.machine(), os.cpu_count(), platform.system()
    )


def versions(*more: str) -> dict[str, str]:
    return {"python": platform.python_version(), **library_versions("pso-msda", *LIBRARIES, "jax", *more)}
