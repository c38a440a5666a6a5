"""A step on the C backend, run by ``tiles.hpp`` on as many threads as NumPy's BLAS may use."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from pytensor.compile.mode import Mode
from pytensor.graph import FunctionGraph
from pytensor.graph.rewriting.basic import MergeOptimizer
from threadpoolctl import ThreadpoolController

from reproduction.models.accelerate.lowering import aligned, lower
from reproduction.models.accelerate.native import library
from reproduction.models.accelerate.schedule import Schedule
from reproduction.models.graphs import Step
from reproduction.models.programs import Block, Program

#: A further thread pays only if each has so many multiply-adds in a step.
THREAD_WORK = 3_000_000
#: These rewrites of PyTensor's make operations that the tiles lack.
UNWANTED = ("cxx_only", "BlasOpt", "fusion", "inplace", "local_join_to_repeat")
_pools = cache(ThreadpoolController)


class State(list[np.ndarray]):
    """It is updated in place. The first block of feeds gives the shapes for its ``schedule``."""

    schedule: Schedule | None = None


class TiledProgram(Program):
    """Making one raises ``NotImplementedError`` if the graph has an operation that the tiles lack."""

    def __init__(self, step: Step) -> None:
        self.feed_names = [feed.name for feed in step.feeds]
        self.graph = FunctionGraph(step.state + step.feeds, step.updates)
        rewriter = MergeOptimizer() if step.stable else Mode("py", "fast_run").excluding(*UNWANTED).optimizer
        rewriter.rewrite(self.graph)
        probes = [np.empty([size or 100 for size in one.type.shape], "f") for one in self.graph.inputs]
        lower(self.graph, probes)

    def start(self, state: Sequence[np.ndarray]) -> State:
        return State(np.positive(part, out=aligned(np.shape(part))) for part in state)

    def schedule(self, state: State, feeds: Sequence[np.ndarray]) -> Schedule:
        first = [np.empty(feed.shape[1:], "f") for feed in feeds]
        return Schedule(lower(self.graph, [*state, *first]), state, first)

    def epoch(self, state: Any, tables: Mapping[str, Any], blocks: Iterable[Block]) -> State:
        """The other threads start on a block while this one gathers the next, and then it joins them."""
        gathered = (
            [np.ascontiguousarray(feed, "f") for feed in self.gather(tables, block)] for block in blocks
        )
        feeds: list[np.ndarray] | None = next(gathered)
        schedule = state.schedule = state.schedule or self.schedule(state, feeds or [])
        allowed = min((pool.num_threads for pool in _pools().lib_controllers), default=1)
        memory = aligned((max(1, min(allowed, schedule.work // THREAD_WORK)), schedule.memory))
        memory.fill(0)
        own, *others = (part.ctypes.data for part in memory)
        code = schedule.code.ctypes.data, schedule.strips.ctypes.data, len(schedule.strips)
        with ThreadPoolExecutor(max(1, len(others))) as threads:
            while feeds:
                places = np.array([(0, 0), *((feed.ctypes.data, feed[0].nbytes) for feed in feeds)], np.int64)
                counts = np.zeros((2, 16), np.int64)
                job = *code, places.ctypes.data, len(feeds[0]), counts[0].ctypes.data, counts[1].ctypes.data
                helpers = [threads.submit(library().run, *job, part) for part in others]
                following = next(gathered, None)
                library().run(*job, own)
                for helper in helpers:
                    helper.result()
                feeds = following
        return state
