"""Choosing a backend, and compiling a step for it once in each process."""

import os
import warnings
from collections.abc import Callable, Hashable
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from types import ModuleType

import pytensor

from reproduction.errors import UserError
from reproduction.models.graphs import Loss, Rule
from reproduction.models.programs import Program, one_thread_at_a_time, plain_program

BACKENDS = ("c", "numba", "jax")
#: The environment variable that turns the fast paths off.
PLAIN = "REPRODUCTION_PLAIN_STEPS"


@cache
def has_gpu() -> bool:
    """Whether JAX would run on an accelerator. JAX is imported only if it has a plug-in for one."""
    return bool(entry_points(group="jax_plugins")) and import_module("jax").default_backend() != "cpu"


def installed_backends() -> list[str]:
    """The backends that can run here, the fastest on a CPU first."""
    usable = {"c": bool(pytensor.config.cxx), "jax": bool(find_spec("jax")), "numba": True}
    return [name for name, found in usable.items() if found]


def resolve_backend(name: str) -> str:
    """Turn ``auto`` into the fastest installed backend, and refuse one that cannot run."""
    installed = installed_backends()
    if name == "auto":
        return "jax" if has_gpu() else installed[0]
    if name not in BACKENDS:
        raise UserError(f"backend must be auto, c, numba or jax, not {name!r}.")
    if name not in installed:
        remedy = "a C++ compiler: install g++" if name == "c" else 'JAX: pip install ".[jax]"'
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
    with one_thread_at_a_time:
        return _compile(backend, _fast_paths(backend), rule, build, *arguments)


@cache
def _compile(
    backend: str, fast: ModuleType | None, rule: Rule, build: Callable[..., Loss], *arguments: Hashable
) -> Program:
    with pytensor.config.change_flags(floatX="float32"), warnings.catch_warnings():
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
