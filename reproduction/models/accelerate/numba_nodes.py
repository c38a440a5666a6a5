"""Numba on a long graph, one operation at a time. As one function, LLVM takes many minutes over it."""

from collections.abc import Callable
from typing import Any

import pytensor
from pytensor.graph import Apply, FunctionGraph, Op
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch.basic import numba_funcify_and_cache_key, numba_njit, numba_typify
from pytensor.link.numba.linker import NumbaLinker
from pytensor.link.utils import fgraph_to_python

#: A shorter graph stays one function, which saves a call from Python at each node.
MANY_NODES = 200


def _alone(inner: Callable[..., Any], key: str | None) -> Callable[..., Any]:
    """PyTensor's own copy of ``inner`` cannot be called from Python, so this one is cached apart."""
    key = key and f"{key}_msda_fastmath{pytensor.config.numba__fastmath:d}"
    names = {"inner": inner, "__name__": __name__}
    outer = compile_numba_function_src("def node(*args): return inner(*args)", "node", names, cache_key=key)
    return numba_njit(outer, final_function=True, cache=bool(key))


class NodeLinker(NumbaLinker):
    def fgraph_convert(self, fgraph: FunctionGraph, **context: Any) -> Callable[..., Any]:
        if len(fgraph.apply_nodes) < MANY_NODES:
            return super().jit_compile(super().fgraph_convert(fgraph, **context))
        compiled: dict[object, Callable[..., Any]] = {}

        def convert(op: Op, node: Apply, **context: Any) -> Callable[..., Any]:
            inner, key = numba_funcify_and_cache_key(op, node=node, **context)
            # The key leaves out the inputs' ranks and types, though ``inner`` may depend on them.
            kinds = [(getattr(v.type, "ndim", None), getattr(v.type, "dtype", None)) for v in node.inputs]
            return compiled.setdefault((key or node, *kinds), _alone(inner, key))

        return fgraph_to_python(fgraph, convert, type_conversion_fn=numba_typify, **context)

    def jit_compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function
