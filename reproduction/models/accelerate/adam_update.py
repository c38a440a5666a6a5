"""Adam's update of one parameter and its two moments, as a loop in C.

PyTensor's own C code for the formula runs one number at a time, since the rate is broadcast. It then takes
longer than all the matrix products of a step. The loop here is one that the compiler can vectorise.
"""

from collections.abc import Mapping, Sequence

from pytensor.graph import Apply, FunctionGraph
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.link.c.op import COp
from pytensor.tensor import TensorVariable as Tensor

from reproduction.models.adam import BETAS, EPSILON, TINY


class AdamUpdate(COp):
    """``adam.formula``. Before it can run, :data:`overwriting` must let it write over its inputs."""

    __props__ = ("in_place",)

    def __init__(self, in_place: bool = False) -> None:
        self.in_place = in_place
        self.destroy_map = {index: [index] for index in range(3)} if in_place else {}

    def make_node(self, *inputs: Tensor) -> Apply:
        return Apply(self, inputs, [part.type() for part in inputs[:3]])

    def perform(self, *arguments: object) -> None:
        raise NotImplementedError("This runs in C alone.")

    def c_support_code(self, **kwargs: object) -> str:
        # Inlined behind PyTensor's checks, the loop would be taken for rarely run, and not be vectorised.
        return f"""
        static __attribute__((noinline, hot))
        void adam(float* p, float* m, float* v, const float* g, const float* rates, npy_intp size) {{
            const float rate = *rates, beta1 = {BETAS[0]}f, beta2 = {BETAS[1]}f;
            for (npy_intp i = 0; i < size; i++) {{
                m[i] = beta1 * m[i] + (1 - beta1) * g[i] + {TINY}f;
                v[i] = beta2 * v[i] + (1 - beta2) * g[i] * g[i] + {TINY}f;
                p[i] -= rate * m[i] / (sqrtf(v[i]) + {EPSILON}f);
            }}
        }}
        """

    def c_code(
        self, node: Apply, name: str, inputs: Sequence[str], outputs: Sequence[str], sub: Mapping[str, str]
    ) -> str:
        p, m, v, g, rate = inputs
        fit = " && ".join(f"PyArray_ISCARRAY({one}) && PyArray_SAMESHAPE({one}, {g})" for one in (p, m, v))
        data = ", ".join(f"(float*) PyArray_DATA({one})" for one in (p, m, v, "gradient", rate))
        views = zip(inputs, outputs, strict=False)
        return f"""
        if (!({fit})) {{
            PyErr_SetString(PyExc_ValueError, "Adam's state must be in C order and fit the gradient.");
            {sub["fail"]}
        }}
        {{
            PyArrayObject* gradient = PyArray_GETCONTIGUOUS({g});
            if (!gradient) {sub["fail"]}
            adam({data}, PyArray_SIZE(gradient));
            Py_DECREF(gradient);
        }}
        {"".join(f"Py_INCREF({old}); Py_XDECREF({new}); {new} = {old};" for old, new in views)}
        """

    def c_code_cache_version(self) -> tuple[int, ...]:
        return (2, *map(hash, (*BETAS, EPSILON, TINY)))


@node_rewriter([AdamUpdate], inplace=True)
def _overwrite(graph: FunctionGraph, node: Apply) -> list[Tensor] | None:
    return None if node.op.in_place else AdamUpdate(in_place=True)(*node.inputs)


#: It comes after fusion in PyTensor's sequence of rewrites, and so leaves the rest of the graph as it is.
overwriting = (in2out(_overwrite), 49.6)
