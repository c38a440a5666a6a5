"""All that only makes a step faster. Without this folder every result is the same, to rounding."""

from contextlib import suppress
from importlib import import_module

from reproduction.models.accelerate import native, rewrites
from reproduction.models.accelerate.tiled import TiledProgram
from reproduction.models.graphs import Step
from reproduction.models.programs import Program, plain_program


def prepare(backend: str) -> None:
    """Compile what every step of this backend needs."""
    if backend == "c":
        native.library()
    if backend == "numba":
        import_module(f"{__name__}.numba_products").keep_freed_memory()


def fast_program(backend: str, step: Step) -> Program:
    step = rewrites.merge_products(step, sliced=backend != "jax")
    if backend == "c":
        with suppress(NotImplementedError):
            return TiledProgram(step)
    linker = import_module(f"{__name__}.numba_nodes").NodeLinker() if backend == "numba" else None
    return plain_program(backend, step, *[rewrites.use_products] * (backend != "jax"), linker=linker)
