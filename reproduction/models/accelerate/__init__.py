"""All that only makes a step faster. Without this folder every result is the same, to rounding."""

from functools import partial
from importlib import import_module

from pytensor.compile.mode import Mode

from reproduction.models.accelerate import adam_update, rewrites, small_batch
from reproduction.models.adam import adam
from reproduction.models.graphs import Loss, Rule, Step


def is_small(backend: str, rule: Rule, batch_size: int) -> bool:
    """Whether such a batch is better served by loops of its own than by a BLAS."""
    return backend == "c" and batch_size <= small_batch.LARGEST.get(rule, 0)


def faster(backend: str, rule: Rule, loss: Loss, small: bool, mode: Mode) -> tuple[Step, Mode]:
    """A step with the values of ``rule(loss)``, and the mode to compile it in."""
    if backend == "numba":
        import_module(f"{__name__}.numba_products").keep_freed_memory()
    if backend != "jax":
        mode = mode.register((rewrites.use_products, rewrites.LATE))
    if backend == "c":
        mode = mode.register((rewrites.use_numpy_sigmoid, rewrites.LATE), adam_update.overwriting)
        rule = partial(adam, update=adam_update.AdamUpdate()) if rule is adam else rule
    step = (small and small_batch.step(rule, loss)) or rule(loss)
    return step._replace(updates=rewrites.merge_products(step.state + step.feeds, step.updates)), mode
