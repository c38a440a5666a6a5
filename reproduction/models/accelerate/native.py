"""Compiling ``tiles.hpp``, once for each compiler and processor."""

import ctypes
import hashlib
import subprocess
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytensor
from filelock import FileLock

from reproduction.files import atomic

SOURCE = Path(__file__).with_name("tiles.hpp")
FLAGS = ("-x", "c++", "-std=gnu++17", "-O3", "-march=native", "-fno-math-errno", "-fno-trapping-math", "-w")


@cache
def library() -> ctypes.CDLL:
    compiler = [pytensor.config.cxx, *FLAGS]
    # The macros name the compiler and each feature of the processor, which may differ under one home folder.
    macros = subprocess.run([*compiler, "-dM", "-E", "-"], input=b"", capture_output=True, check=True).stdout
    name = hashlib.sha256(macros + str(FLAGS).encode() + SOURCE.read_bytes()).hexdigest()[:16]
    path = Path(pytensor.config.compiledir) / f"msda-tiles-{name}.so"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with atomic(path) as scratch:
                subprocess.run(
                    [*compiler, "-shared", "-fPIC", SOURCE, "-o", scratch], capture_output=True, check=True
                )
    loaded = ctypes.CDLL(str(path))
    loaded.operations.restype = ctypes.c_char_p
    loaded.run.argtypes = [ctypes.c_int64] * 8
    return loaded


def operations() -> list[str]:
    """The names of the instructions, by their numbers."""
    return library().operations().decode().split()


def share_in_products(work: Callable[[], object]) -> float:
    """The time that all threads spend in matrix products during ``work``, over the time that it takes."""
    spent, started = ctypes.c_int64.in_dll(library(), "product_time"), time.perf_counter_ns()
    spent.value = 0
    work()
    share, spent.value = spent.value / (time.perf_counter_ns() - started), -1
    return share
