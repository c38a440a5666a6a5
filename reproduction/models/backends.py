"""Choosing a backend, and compiling a step for it once in each process."""

import logging
import os
import subprocess
import sysconfig
import warnings
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import pytensor
from pytensor.link.c.exceptions import CompileError

from reproduction.errors import UserError
from reproduction.files import writing
from reproduction.models.graphs import Loss, Rule
from reproduction.models.programs import Program, one_thread_at_a_time, plain_program

BACKENDS = ("c", "numba", "jax")
#: The environment variable that turns the fast paths off.
PLAIN = "REPRODUCTION_PLAIN_STEPS"


@cache
def has_gpu() -> bool:
    """Whether JAX would run on an accelerator. JAX is imported only if it has a plug-in for one.

    A plug-in that finds no device logs a traceback or raises. JAX is then held to the CPU.
    """
    if not (entry_points(group="jax_plugins") and find_spec("jax")):
        return False
    jax, log = import_module("jax"), logging.getLogger("jax._src.xla_bridge")
    was_off, log.disabled = log.disabled, True
    try:
        return bool(jax.default_backend() != "cpu")
    except (RuntimeError, AssertionError):
        jax.config.update("jax_platforms", "cpu")
        return False
    finally:
        log.disabled = was_off


@cache
def _compiler() -> str:
    """PyTensor's C++ compiler, if that works and finds Python's headers."""
    headers = [f"-I{sysconfig.get_path(name)}" for name in ("include", "platinclude")]
    with suppress(OSError, subprocess.CalledProcessError):
        probe = [pytensor.config.cxx, *headers, "-x", "c++", "-E", "-"]
        subprocess.run(probe, input=b"#include <Python.h>\n", capture_output=True, check=True)
        return str(pytensor.config.cxx)
    return ""


def installed_backends() -> list[str]:
    """The backends that can run here, the fastest on a CPU first."""
    usable = {"c": bool(_compiler()), "jax": bool(find_spec("jax")), "numba": True}
    return [name for name, found in usable.items() if found]


def cpu_backend() -> str:
    """The fastest installed backend that never takes a GPU."""
    return next(name for name in installed_backends() if name != "jax")


def resolve_backend(name: str) -> str:
    """Turn ``auto`` into the fastest installed backend, and refuse one that cannot run."""
    installed, gpu = installed_backends(), name in ("auto", "jax") and has_gpu()
    if name == "auto":
        return "jax" if gpu else installed[0]
    if name not in BACKENDS:
        raise UserError(f"backend must be auto, c, numba or jax, not {name!r}.")
    if name not in installed:
        remedy = (
            "a C++ compiler and Python.h: install g++ and python3-dev"
            if name == "c"
            else 'JAX: pip install ".[jax]"'
        )
        raise UserError(f"The {name} backend needs {remedy}, or choose the backend auto.")
    return name


def backend_and_device(name: str) -> tuple[str, str]:
    """What ``name`` means in this process. The device's text holds all else that decides the rounding."""
    if (backend := resolve_backend(name)) == "jax":
        jax = import_module("jax")
        device = f"{jax.devices()[0].device_kind}, JAX {jax.__version__}"
    else:
        device = "cpu"
    return backend, device if _fast_paths(backend) else f"{device}, plain steps"


def _turn_off(error: Exception) -> None:
    """Workers that start later inherit the setting, and so need not say it again."""
    os.environ[PLAIN] = "1"
    cause = f"{type(error).__name__}: {str(error).strip()[:200]}"
    warnings.warn(f"Training goes on without its fast paths, which failed to load ({cause}).", stacklevel=2)


def _fast_paths(backend: str) -> ModuleType | None:
    """They lean on PyTensor's private names, which any release may move."""
    if os.environ.get(PLAIN):
        return None
    try:
        (module := import_module("reproduction.models.accelerate")).prepare(backend)
    except Exception as error:
        _turn_off(error)
        return None
    return module


def compile_step(backend: str, rule: Rule, build: Callable[..., Loss], *arguments: Hashable) -> Program:
    """Compile ``rule(build(*arguments))`` in float32. PyTensor's settings are as before when this returns."""
    with one_thread_at_a_time, writing(Path(pytensor.config.compiledir)):
        try:
            return _compile(backend, _fast_paths(backend), rule, build, *arguments)
        except CompileError as error:
            cause = next((line for line in str(error).splitlines() if "error" in line), "no cause is given")
            where = f"The C backend cannot compile in {pytensor.config.compiledir} ({cause.strip()[-200:]})"
            raise UserError(f"{where}. Is that disk full? Or choose the backend jax or numba.") from None


@cache
def _compile(
    backend: str, fast: ModuleType | None, rule: Rule, build: Callable[..., Loss], *arguments: Hashable
) -> Program:
    with pytensor.config.change_flags(floatX="float32", cxx=_compiler()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")  # NumPy's is used
        step = rule(build(*arguments))
        if fast is None:
            return plain_program(backend, step)
        try:
            return fast.fast_program(backend, step)
        except Exception as error:
            plain = plain_program(backend, rule(build(*arguments)))  # raises if the graph itself is at fault
            _turn_off(error)
            return plain
