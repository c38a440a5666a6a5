"""A step, compiled by one of PyTensor's own backends."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytensor
from filelock import FileLock
from pytensor.compile.mode import Mode, get_mode
from pytensor.graph import Apply, FunctionGraph
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.link.basic import Linker
from pytensor.link.vm import VMLinker
from pytensor.tensor.math import Sum

from reproduction.models.graphs import Step
from reproduction.models.rows import KEPT_VALUES, Rows

#: A place in PyTensor's sequence of rewrites: after the algebra, before fusion and in-place updates.
LATE = 48.9
#: cuBLAS does the products. XLA would otherwise time rival kernels for each new shape, which is slow, and
#: the winner, and so the rounding, can differ from one process to the next.
GPU_OPTIONS = {"xla_gpu_autotune_level": 0, "xla_gpu_enable_triton_gemm": False}
#: PyTensor's settings are global, and a compiled function keeps buffers between calls.
one_thread_at_a_time = threading.RLock()


class Block(NamedTuple):
    """Some steps of an epoch, along the first axis: the rows of each minibatch, and the other ``feeds``."""

    rows: np.ndarray
    feeds: dict[str, np.ndarray]

    def batches(self, tables: Mapping[str, Rows]) -> dict[str, np.ndarray]:
        return {name: rows[self.rows.ravel()].reshape(*self.rows.shape, -1) for name, rows in tables.items()}


@node_rewriter([Sum])
def _sum_in_float32(graph: FunctionGraph, node: Apply) -> list[Any] | None:
    """PyTensor adds float32 in float64, which its JAX backend does not cast back."""
    if node.op.dtype != "float32" or node.op.acc_dtype == "float32":
        return None
    return [Sum(node.op.axis, dtype="float32", acc_dtype="float32")(*node.inputs)]


class Program:
    """A compiled step, called once a minibatch. It updates the state in place."""

    def __init__(self, step: Step, mode: Mode) -> None:
        self.feed_names = [feed.name for feed in step.feeds]
        inputs = [*(pytensor.In(part, mutable=True) for part in step.state), *step.feeds]
        self.function = pytensor.function(
            inputs, step.updates, mode, on_unused_input="ignore", trust_input=True
        )

    def place(self, rows: Rows) -> Any:
        """``rows`` where the backend reads them fastest."""
        return rows

    def start(self, state: Sequence[np.ndarray]) -> Sequence[Any]:
        """A private copy of ``state``, which :meth:`epoch` may overwrite."""
        return [np.array(part, dtype=np.float32, order="C") for part in state]

    def gather(self, tables: Mapping[str, Rows], block: Block) -> list[np.ndarray]:
        """A block's feeds, in the order of the step's."""
        feeds = block.feeds | block.batches(tables)
        return [feeds[name] for name in self.feed_names]

    def epoch(
        self, state: Sequence[Any], tables: Mapping[str, Any], blocks: Iterable[Block]
    ) -> Sequence[Any]:
        for block in blocks:
            feeds = self.gather(tables, block)
            # An overflow is reported once, by the training loop.
            with one_thread_at_a_time, np.errstate(all="ignore"):
                for index in range(len(block.rows)):
                    state = self.function(*state, *(feed[index, ...] for feed in feeds))
        return state


class JaxProgram(Program):
    """An epoch is one ``scan`` of static length, so the device never waits for the host within it.

    The rows and the state stay on the device. Only rows or noise beyond ``KEPT_VALUES`` take several scans.
    """

    def __init__(self, step: Step, mode: Mode) -> None:
        self.jax = jax = import_module("jax")
        # This import sets JAX's precision for the whole process, from PyTensor's floatX.
        users_choice = jax.config.jax_enable_x64
        import_module("pytensor.link.jax.dispatch")
        jax.config.update("jax_enable_x64", users_choice)
        super().__init__(step, mode)
        one_step = self.function.vm.jit_fn

        def scan(state: Sequence[Any], tables: Mapping[str, Any], steps: Block) -> Any:
            def body(state: Sequence[Any], step: Block) -> tuple[list[Any], None]:
                feeds = (tables[n][step.rows] if n in tables else step.feeds[n] for n in self.feed_names)
                return list(one_step(*state, *feeds)), None

            # PyTensor's shapes are int64. A GPU would round the operands of each product to 10 bits.
            with jax.enable_x64(True), jax.default_matmul_precision("float32"):
                return jax.lax.scan(body, state, steps)[0]

        options = GPU_OPTIONS if jax.default_backend() == "gpu" else None
        self.scan = jax.jit(scan, donate_argnums=0, compiler_options=options)

    def place(self, rows: Rows) -> Any:
        return self.jax.device_put(rows.dense()) if np.prod(rows.shape) <= KEPT_VALUES else rows

    def start(self, state: Sequence[np.ndarray]) -> Sequence[Any]:
        return [self.jax.device_put(part) for part in super().start(state)]

    def epoch(
        self, state: Sequence[Any], tables: Mapping[str, Any], blocks: Iterable[Block]
    ) -> Sequence[Any]:
        placed = {name: rows for name, rows in tables.items() if not isinstance(rows, Rows)}
        others = {name: rows for name, rows in tables.items() if name not in placed}
        fed = (Block(b.rows.astype(np.int32), b.feeds | b.batches(others)) for b in blocks)
        for first in fed:
            size = sum(part.size for part in self.jax.tree.leaves(first))
            some = [first, *islice(fed, KEPT_VALUES // size)]
            steps = self.jax.tree.map(lambda *parts: np.concatenate(parts), *some)
            # Without the wait, the feeds of several scans would queue up in memory.
            state = self.jax.block_until_ready(self.scan(state, placed, steps))
        return state


def plain_program(backend: str, step: Step, *rewrites: object, linker: Linker | None = None) -> Program:
    mode = Mode(VMLinker(allow_gc=False, use_cloop=True), "fast_run") if backend == "c" else backend.upper()
    late = ((rewrite, LATE) for rewrite in (*rewrites, in2out(_sum_in_float32)))
    mode = get_mode(mode).excluding("BlasOpt").register(*late)
    mode = Mode(linker, mode.provided_optimizer) if linker else mode
    if backend == "jax":
        return JaxProgram(step, mode)
    # Left alone, workers would race for PyTensor's lock at each module, and some would time out.
    with FileLock(Path(pytensor.config.compiledir) / "msda.lock"):
        return Program(step, mode)
