"""Compiling a whole function as one kernel.

XLA makes a small kernel of every few operations, and starting one takes longer than its work on
one run. For short loops of its own, XLA can put everything into a single kernel. This asks it to do
so for a whole function, through an attribute that is internal to XLA.

Such a kernel cannot sort, scatter, or call a library. XLA would log an error and refuse the
program, so a function is first checked against a list of the operations that are known to work.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, jaxpr_as_fun, jaxprs_in_params

from bandit_agents._fast.hints import accepted, on_cpu, one_thread_options
from bandit_agents._fast.transforms import is_tested
from bandit_agents.traces import Trace

_OPERATIONS = frozenset(
    """abs add and argmax argmin bitcast_convert_type broadcast_in_dim ceil clamp concatenate cond
    convert_element_type copy cos cumsum custom_jvp_call custom_vmap_call digamma div
    dynamic_slice dynamic_update_slice eq erf erf_inv erfc exp exp2 expm1 floor gather ge gt
    integer_pow iota is_finite jit le le_to lgamma log log1p logistic lt lt_to max min mul ne neg
    nextafter not or pad pow random_bits random_fold_in random_gamma random_seed random_split
    random_unwrap random_wrap reduce_and reduce_max reduce_min reduce_or reduce_prod reduce_sum rem
    reshape rev round rsqrt scan select_n shift_left shift_right_arithmetic shift_right_logical sign
    sin slice split sqrt square squeeze stack stop_gradient sub tanh tile transpose unstack while
    xor""".split()  # noqa: SIM905
)
_TYPES = ("bool", "int", "uint", "float32", "float64", "key<fry>", "key<straight>")
#: With these, XLA writes its own code for sums and for products of matrices, and calls no library.
_NO_LIBRARY = {
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_cpu_multi_thread_eigen": False,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,transpose-folding",
}


def jit_as_one_kernel(
    function: Callable[..., Any], before: Callable[..., Any] | None = None
) -> Callable[..., Any]:
    """``jax.jit(function)``, for one run. It cannot be called from within another ``jit``.

    If ``before`` is given, it runs outside the kernel, and makes the arguments of ``function``.
    """

    def jitted(inner: Callable[..., Any], options: dict[str, Any]) -> Any:
        def whole(*arguments: Any) -> Any:
            return inner(*(before(*arguments) if before else arguments))

        return jax.jit(whole, compiler_options=options)

    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = jitted(as_one_kernel(function), kernel_options())
            try:
                if is_available():
                    compiled.lower(*arguments).compile()  # the call below uses this program
            except jax.errors.JaxRuntimeError:  # XLA has a limit that the list does not know of
                compiled = jitted(function, one_thread_options())
        return compiled(*arguments)

    return call


def is_being_traced(*arguments: Any) -> bool:
    """Whether a call with these arguments would be inside a ``jit``, ``vmap`` or ``grad``."""
    leaves = jax.tree.leaves([jnp.zeros(1), arguments])  # under jit, a new array is a tracer too
    return any(isinstance(leaf, jax.core.Tracer) for leaf in leaves)


def as_one_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same function, to be jitted with `kernel_options`. If it does not fit, it is as usual."""

    def in_one_kernel(*arguments: Any) -> Any:
        trace = Trace(function, *arguments)
        run = _marked_call if fits_one_kernel(trace.program.jaxpr) else _plain_call
        return trace.like_result(run(trace.program, jax.tree.leaves(arguments)))

    return in_one_kernel if is_available() else function


def kernel_options() -> dict[str, Any]:
    return one_thread_options() | (_NO_LIBRARY if is_available() else {})


def fits_one_kernel(jaxpr: Jaxpr) -> bool:
    return is_available() and all(map(_fits, jaxpr.eqns))


def is_available() -> bool:
    is_compiled = not jax.config.values["jax_disable_jit"]
    return is_compiled and is_tested() and on_cpu() and bool(accepted(**_NO_LIBRARY))


def _plain_call(program: ClosedJaxpr, arguments: Sequence[Any]) -> list[Any]:
    return jaxpr_as_fun(program)(*arguments)


def _marked_call(program: ClosedJaxpr, arguments: Sequence[Any]) -> list[Any]:
    """XLA aborts the process if a kernel leaves an argument unread, so one result reads all."""
    avals: Any = program.out_avals
    integers = (place for place, aval in enumerate(avals) if aval.size and aval.dtype == "int32")
    if (chosen := next(integers, None)) is None or not all(x.size for x in arguments):
        return _plain_call(program, arguments)

    @jax.jit
    def kernel(*arguments: Any) -> list[Any]:
        results = _plain_call(program, arguments)
        bits = (jax.random.key_data(x) if _is_key(x) else x for x in arguments)
        any_bit = sum(jnp.int32(x.ravel()[0] != 0) for x in bits)
        results[chosen] *= (any_bit | 1) & 1  # it is 1, but XLA cannot tell
        return results

    results = kernel(*arguments)
    # The attribute goes to the operation that made this result, which is the call.
    results[chosen] = set_xla_metadata(results[chosen], xla_cpu_small_call=True, inlineable=False)
    return results


def _is_key(array: Any) -> bool:
    return jnp.issubdtype(array.dtype, jax.dtypes.prng_key)


def _fits(equation: JaxprEqn) -> bool:
    name, atoms = equation.primitive.name, (*equation.invars, *equation.outvars)
    avals: Any = [atom.aval for atom in atoms]
    if not all(str(getattr(aval, "dtype", "")).startswith(_TYPES) for aval in avals):
        return False
    if name.startswith("scatter"):  # XLA makes a plain write of a scatter to one place
        return avals[1].ndim == 1
    if name == "dot_general":
        return _is_fast_product(avals[0].shape, avals[1].shape, equation.params)
    inner = (each for jaxpr in jaxprs_in_params(equation.params) for each in jaxpr.eqns)
    return name in _OPERATIONS and all(map(_fits, inner))


def _is_fast_product(left: tuple[int, ...], right: tuple[int, ...], params: Any) -> bool:
    """XLA's own code is fast for a matrix times a vector, or for two small matrices."""
    (summed, _), (batch, _) = params["dimension_numbers"]
    terms, copies = (math.prod(left[axis] for axis in axes) for axes in (summed, batch))
    fewer, more = sorted(math.prod(shape) // max(terms * copies, 1) for shape in (left, right))
    return fewer <= 1 or (fewer <= 32 and max(more, terms) <= 128)
