"""How a result was made: enough to make it again, and nothing private to the machine."""

import json
import os
import platform
import re
import subprocess
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path
from typing import Any

LIBRARIES = (
    *("pso-msda", "pytensor", "deap", "numpy", "scipy", "scikit-learn", "scikit-image"),
    *("opencv-python-headless", "numba", "jax"),
)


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


def hardware() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return {
        "processor": named[1] if named else platform.processor(),
        "architecture": platform.machine(),
        "cores": os.cpu_count(),
        "system": platform.system(),
    }


def environment() -> dict[str, Any]:
    versions = {"python": platform.python_version(), **library_versions(*LIBRARIES)}
    return {"commit": commit(), "versions": versions, "hardware": hardware()}
