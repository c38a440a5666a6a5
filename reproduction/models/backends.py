"""Choosing a backend, and compiling a step for it once in each process."""

import threading
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pytensor
from filelock import FileLock
from pytensor.compile.mode import Mode, get_mode
from pytensor.graph import Apply, FunctionGraph
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.link.vm import VMLinker
from pytensor.tensor.math import Sum

from reproduction.errors import UserError
from reproduction.models.graphs import Loss, Rule, Step
from reproduction.models.rows import Rows

BACKENDS = ("c", "numba", "jax")

# PyTensor's settings are global, and a compiled function keeps buffers between calls.
_one_thread_at_a_time = threading.RLock()
_failures: list[Exception] = []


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
        self.function = pytensor.function(
            [*(pytensor.In(part, mutable=True) for part in step.state), *step.feeds],
            step.updates,
            mode=mode.register((in2out(_sum_in_float32), 48.9)),
            on_unused_input="ignore",
            trust_input=True,
            accept_inplace=True,
        )

    def place(self, rows: Rows) -> Any:
        """``rows`` where the backend reads them fastest."""
        return rows

    def start(self, state: Sequence[np.ndarray]) -> Sequence[Any]:
        """A private copy of ``state``, which :meth:`run` may overwrite."""
        return [np.array(part, dtype=np.float32, order="C") for part in state]

    def run(self, state: Sequence[Any], feeds: Mapping[str, Any], count: int) -> Sequence[Any]:
        """Take ``count`` steps. The first axis of each feed is the step."""
        ordered = [feeds[name] for name in self.feed_names]
        # An overflow is reported once, by the training loop.
        with _one_thread_at_a_time, np.errstate(all="ignore"):
            for index in range(count):
                state = self.function(*state, *(feed[index, ...] for feed in ordered))
        return state


class JaxProgram(Program):
    """The same step inside one compiled loop, whose state stays on the device."""

    def __init__(self, step: Step, mode: Mode) -> None:
        super().__init__(step, mode)
        self.jax = import_module("jax")
        one_step = self.function.vm.jit_fn

        def loop(state: Sequence[Any], feeds: Sequence[Any], count: int) -> Any:
            def body(index: int, state: Sequence[Any]) -> list[Any]:
                return list(one_step(*state, *(feed[index] for feed in feeds)))

            return self.jax.lax.fori_loop(0, count, body, state)

        self.loop = self.jax.jit(loop, donate_argnums=0)

    def place(self, rows: Rows) -> Any:
        return self.jax.numpy.asarray(rows.dense()) if has_gpu() else rows

    def start(self, state: Sequence[np.ndarray]) -> Sequence[Any]:
        return [self.jax.numpy.array(part, dtype=np.float32) for part in state]

    def run(self, state: Sequence[Any], feeds: Mapping[str, Any], count: int) -> Sequence[Any]:
        # A GPU would otherwise round the operands of each product to 10 bits.
        with self.jax.default_matmul_precision("float32"):
            state = self.loop(state, [feeds[name] for name in self.feed_names], count)
        # Without the wait, a whole epoch's feeds would queue up in memory.
        return self.jax.block_until_ready(state)


@contextmanager
def _first_compiler(graph: str) -> Iterator[None]:
    """Let one process fill PyTensor's cache of C modules for a graph, while the others sleep.

    Left alone, they would all race for PyTensor's lock at each module, and some would time out.
    """
    done = Path(pytensor.config.compiledir) / f"msda-{sha256(graph.encode()).hexdigest()[:16]}.done"
    if not done.exists():
        with FileLock(done.with_name("msda.lock")):
            if not done.exists():
                yield
                done.touch()
                return
    yield


def _do_without_speed(error: Exception) -> None:
    _failures.append(error)
    cause = f"{type(error).__name__}: {str(error).strip()[:200]}"
    warnings.warn(f"Training goes on without its fast paths, which failed to load ({cause}).", stacklevel=2)


def _accelerator() -> ModuleType | None:
    """The fast paths, until they fail. They lean on PyTensor's private names, which any release may move."""
    try:
        return None if _failures else import_module("reproduction.models.accelerate")
    except Exception as error:
        _do_without_speed(error)
        return None


def compile_step(
    backend: str, rule: Rule, batch_size: int, build: Callable[..., Loss], *arguments: Hashable
) -> Program:
    """Compile ``rule(build(*arguments))`` in float32. PyTensor's settings are as before when this returns."""
    if backend == "jax":
        # This import fixes JAX's precision from floatX, so it must see the user's value and not ours.
        import_module("pytensor.link.jax.dispatch")
    with _one_thread_at_a_time:
        accelerator = _accelerator()
        small = accelerator is not None and accelerator.is_small(backend, rule, batch_size)
        return _compile(backend, accelerator, small, rule, build, *arguments)


@cache
def _compile(
    backend: str, accelerator: Any, small: bool, rule: Rule, build: Callable[..., Loss], *arguments: Hashable
) -> Program:
    program = JaxProgram if backend == "jax" else Program
    mode = Mode(VMLinker(allow_gc=False, use_cloop=True), "fast_run") if backend == "c" else backend.upper()
    mode = get_mode(mode).excluding("BlasOpt")
    name = f"{backend}{small}{rule.__name__}{build.__name__}{arguments}"
    with pytensor.config.change_flags(floatX="float32"), warnings.catch_warnings(), _first_compiler(name):
        warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")  # NumPy's is used
        if accelerator is None:
            return program(rule(build(*arguments)), mode)
        try:
            return program(*accelerator.faster(backend, rule, build(*arguments), small, mode))
        except Exception as error:
            plain = program(rule(build(*arguments)), mode)  # raises if the fault lies in the graph itself
            _do_without_speed(error)
            return plain
