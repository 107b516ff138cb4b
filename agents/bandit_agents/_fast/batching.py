"""``vmap``, but with the runs as the last axis of every intermediate array.

``jax.vmap`` moves the batch to the front at each broadcast or reshape, where XLA would have to
vectorise over a handful of arms instead of hundreds of runs. So this walks the traced function
and batches the common operations itself. Every other operation goes to ``jax.vmap``.

What all runs share stays unbatched. A step counter thus makes ``ln t`` one logarithm a step,
and a ring buffer's write one row.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from bandit_agents._fast.entries import MANY_ARMS
from bandit_agents._fast.hints import stop_recomputation
from bandit_agents._fast.keys import HASHING, UnpackedKeys, indices, is_known_key, with_fast_hash

_ELEMENTWISE = frozenset(
    """abs add and clamp convert_element_type div eq erf_inv exp expm1 floor ge gt integer_pow
    is_finite le log log1p logistic lt max min mul ne neg not or pow rem round rsqrt select_n
    shift_left shift_right_arithmetic shift_right_logical sign
    sqrt square sub tanh xor""".split()  # noqa: SIM905
)
_CALLS = {"jit": "jaxpr", "custom_jvp_call": "call_jaxpr"}  # and where each keeps its body


class Value(NamedTuple):
    array: Any  # an array, or UnpackedKeys
    varies: bool  # whether it has the runs as an extra, last axis

    def for_each(self, runs: int) -> Array:
        if isinstance(self.array, UnpackedKeys):
            return self.array.packed()
        if self.varies:
            return self.array
        shape = jnp.shape(self.array)
        return lax.broadcast_in_dim(self.array, (*shape, runs), range(len(shape)))


def evaluate(
    traced: ClosedJaxpr,
    arguments: Sequence[Value],
    runs: int,
) -> list[Value]:
    """Apply a function traced for one run to many runs."""
    known = _known(traced, arguments)
    for equation in traced.jaxpr.eqns:
        results = _apply(equation, _read(known, equation.invars), runs)
        known.update(zip(equation.outvars, results, strict=True))
    return _read(known, traced.jaxpr.outvars)


def _known(traced: ClosedJaxpr, arguments: Sequence[Any]) -> dict[Any, Any]:
    constants = [Value(constant, False) for constant in traced.consts]
    variables = [*traced.jaxpr.constvars, *traced.jaxpr.invars]
    return dict(zip(variables, [*constants, *arguments], strict=True))


def _read(known: Mapping[Any, Value], atoms: Sequence[Any]) -> list[Value]:
    return [Value(atom.val, False) if isinstance(atom, Literal) else known[atom] for atom in atoms]


def varying(traced: ClosedJaxpr, arguments: Sequence[bool]) -> list[bool]:
    """Which results of `evaluate` vary between runs, given which arguments do."""
    jaxpr = traced.jaxpr
    varies = {var for var, flag in zip(jaxpr.invars, arguments, strict=True) if flag}

    def read(atoms: Sequence[Any]) -> list[bool]:
        return [not isinstance(atom, Literal) and atom in varies for atom in atoms]

    for equation in jaxpr.eqns:
        if any(inputs := read(equation.invars)) and not _pools(equation):
            body = _CALLS.get(equation.primitive.name)
            flags = varying(equation.params[body], inputs) if body else None
            varies.update(v for i, v in enumerate(equation.outvars) if not flags or flags[i])
    return read(jaxpr.outvars)


def varying_in_loop(step: ClosedJaxpr, given: list[bool], first: list[bool]) -> list[bool]:
    """Which results of a loop's step vary between runs, at the start or at any later step."""
    while True:
        results = varying(step, [*given, *first])
        state = [old or new for old, new in zip(first, results, strict=False)]
        if state == first:
            return state + results[len(state) :]
        first = state


def _apply(equation: JaxprEqn, inputs: list[Value], runs: int) -> list[Value]:
    primitive, arrays = equation.primitive, [value.array for value in inputs]

    def bind(*arrays: Any) -> list[Any]:
        results = primitive.bind(*arrays, **primitive.get_bind_params(equation.params))
        return results if primitive.multiple_results else [results]

    varies, has_key = any(value.varies for value in inputs), any(map(is_known_key, arrays))
    # Opening a custom_jvp_call loses its gradient. Only one run is ever differentiated.
    may_open = varies or (has_key and primitive.name == "jit")
    if primitive.name in _CALLS and may_open and not _pools(equation):
        return evaluate(equation.params[_CALLS[primitive.name]], inputs, runs)
    if primitive.name == "cond" and (varies or has_key) and _is_plain_cond(equation, inputs):
        return _cond(equation.params["branches"], inputs, runs)
    if has_key and (results := _on_key(equation, inputs, bind)):
        return [Value(result, True) for result in results]
    if primitive.name == "random_wrap" and varies and _makes_one_known_key(equation):
        first, second = map(stop_recomputation, arrays[0])
        return [Value(UnpackedKeys((first, second)), True)]
    operation = partial(with_fast_hash, bind) if has_key and primitive.name in HASHING else bind
    if not varies:
        return [Value(result, False) for result in operation(*arrays)]
    inputs = [Value(value.for_each(runs), True) if value.varies else value for value in inputs]
    arrays = [value.array for value in inputs]
    if primitive.name in _ELEMENTWISE:
        shape = (*equation.outvars[0].aval.shape, runs)  # type: ignore[attr-defined]
        results = bind(*(_broadcast(value, shape, primitive.name) for value in inputs))
    elif not (results := equation.outvars and _by_rule(equation, inputs, runs)):
        in_axes = tuple(-1 if value.varies else None for value in inputs)
        results = jax.vmap(operation, in_axes, out_axes=None if _pools(equation) else -1)(*arrays)
    return [Value(result, not _pools(equation)) for result in results]


def _makes_one_known_key(equation: JaxprEqn) -> bool:
    key: Any = equation.outvars[0].aval
    return not key.shape and is_known_key(key)


def _pools(equation: JaxprEqn) -> bool:
    """Whether it gives one result for all runs, as `in_any_run` and Equinox's ``error_if`` do."""
    is_ours = equation.primitive.name == "jit" and equation.params["name"] == "in_any_run"
    return is_ours or equation.primitive.name.startswith("unvmap_")


def _by_rule(equation: JaxprEqn, inputs: list[Value], runs: int) -> list[Array]:
    """Apply an operation by its own batching rule. Return an empty list if it has none."""
    params, (array, *others) = equation.params, (value.array for value in inputs)
    shape = (*getattr(equation.outvars[0].aval, "shape", ()), runs)
    varies = [value.varies for value in inputs]
    match equation.primitive.name:
        case "concatenate":
            return [lax.concatenate([x.for_each(runs) for x in inputs], params["dimension"])]
        # The indices are final already: lax would take a negative one for a count from the end.
        case "dynamic_slice" if others and not any(varies[1:]):
            start = [*others, jnp.zeros_like(others[0])]
            return [lax.dynamic_slice(array, start, shape, allow_negative_indices=False)]
        case "dynamic_update_slice" if others[1:] and not any(varies[2:]):
            whole, part = (value.for_each(runs) for value in inputs[:2])
            start = [*others[1:], jnp.zeros_like(others[1])]
            return [lax.dynamic_update_slice(whole, part, start, allow_negative_indices=False)]
        case "dynamic_slice" if array.ndim == 2 and varies == [True, True] and shape[0] == 1:
            return [_entries(array, others[0][None])]  # values[arm]
        case "gather" if varies[0] and array.ndim == 2 and _takes_entries(equation):
            return [_entries(array, inputs[1].for_each(runs).reshape(shape))]  # values[arms]
        case "scatter" | "scatter-add" if _changes_one_entry(equation):  # values.at[arm].add(1)
            whole, index, new = (value.for_each(runs) for value in inputs)
            return [_with_entry(whole, index, new, adds=equation.primitive.name != "scatter")]
    return []


def _takes_entries(equation: JaxprEqn) -> bool:
    """Whether a gather from a vector takes single entries, and fills in none."""
    params = equation.params
    is_simple = params["dimension_numbers"] == lax.GatherDimensionNumbers((), (0,), (0,))
    return is_simple and params["mode"] != lax.GatherScatterMode.FILL_OR_DROP


def _entries(values: Array, indices: Array) -> Array:
    """Each run's entries of a vector. Under vmap, XLA would first transpose all of it."""
    size, runs = values.shape
    indices = jnp.clip(indices.astype(jnp.int32), 0, size - 1)
    places = indices * runs + jnp.arange(runs, dtype=jnp.int32)
    return values.ravel().at[places].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _changes_one_entry(equation: JaxprEqn) -> bool:
    """Whether a scatter changes one entry of a vector, or none if the index is out of range."""
    whole, index, term = (cast(Any, atom.aval) for atom in equation.invars)
    is_one_entry = (whole.ndim, index.shape, term.shape) == (1, (1,), ())
    drops = equation.params["mode"] == lax.GatherScatterMode.FILL_OR_DROP
    is_number = jnp.issubdtype(whole.dtype, jnp.number)
    return is_one_entry and drops and is_number and index.dtype == jnp.int32


def _with_entry(values: Array, index: Array, new: Array, adds: bool) -> Array:
    size, runs = values.shape
    if size < MANY_ARMS:
        chosen = lax.broadcasted_iota(index.dtype, values.shape, 0) == index
        return jnp.where(chosen, values + new[None] if adds else new[None], values)
    places = jnp.clip(index[0], -1, size) * runs + jnp.arange(runs, dtype=jnp.int32)
    entries = values.ravel().at[places]
    change = entries.add if adds else entries.set
    return change(new, mode="drop", wrap_negative_indices=False).reshape(size, runs)


def _is_plain_cond(equation: JaxprEqn, inputs: list[Value]) -> bool:
    """Whether `_cond` may take it. A branch with effects must not run unless it is chosen."""
    has_effects = inputs[0].varies and equation.effects
    return not has_effects and not equation.params.get("branches_platforms")


def _cond(branches: Sequence[ClosedJaxpr], inputs: list[Value], runs: int) -> list[Value]:
    """Batch a ``cond``.

    As under vmap, if the runs differ, every branch runs and one is selected.
    """
    (index, *operands), varies = inputs, any(value.varies for value in inputs)

    def take(branch: ClosedJaxpr) -> list[Array]:
        results = evaluate(branch, operands, runs)
        return [value.for_each(runs) if varies else value.array for value in results]

    if not index.varies:
        results = lax.switch(index.array, [partial(take, branch) for branch in branches])
    else:
        results = [
            lax.select_n(jnp.broadcast_to(index.array, choices[0].shape), *choices)
            for choices in zip(*map(take, branches), strict=True)
        ]
    return [Value(result, varies) for result in results]


def _on_key(equation: JaxprEqn, inputs: list[Value], bind: Callable[..., list[Any]]) -> list[Any]:
    """Apply an operation to unpacked keys. Return an empty list if it needs them packed."""
    name, params, key = equation.primitive.name, equation.params, inputs[0].array
    if not isinstance(key, UnpackedKeys):
        return []
    if key.children is not None and key.children.ndim:
        is_selection = name in ("slice", "squeeze", "unstack")
        return [key._replace(children=part) for part in bind(key.children)] if is_selection else []
    if name == "random_unwrap":
        return [jnp.stack(key.hashed())]
    if name == "random_split":
        return [key.split(indices(params["shape"]))]
    if name == "random_fold_in" and not inputs[1].varies:
        return [key.split(jnp.asarray(inputs[1].array, jnp.uint32))]
    if name == "random_bits":
        # A draw that is used twice would be hashed twice, and then not vectorised.
        return [stop_recomputation(key.bits(params["bit_width"], params["shape"]))]
    return []


def _broadcast(value: Value, shape: tuple[int, ...], operation: str) -> Any:
    own = jnp.shape(value.array)
    if own == shape or (not own and operation != "select_n"):  # the others take scalars as they are
        return value.array
    axes = [*range(len(own) - 1), len(shape) - 1] if value.varies else range(len(own))
    return lax.broadcast_in_dim(value.array, shape, axes)
