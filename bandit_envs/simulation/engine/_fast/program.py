"""A simulation as two functions to compile: start a chunk of runs, and advance it."""

import functools
from collections.abc import Hashable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal, Var, jaxpr_as_fun, jaxprs_in_params

from bandit_agents._fast.batching import (
    Value,
    evaluate,
    varying,
    varying_in_loop,
)
from bandit_agents._fast.kernel import fits_one_kernel
from bandit_agents._fast.keys import THREEFRY, UnpackedKeys
from bandit_agents.running.reuse import digest_of, is_number
from bandit_agents.running.step import Keys, Run, keys_at, start, step
from bandit_envs.simulation.engine._fast.scoring import Scored
from bandit_envs.simulation.engine.simulation import Simulation
from bandit_envs.simulation.engine.tally import Blocks

_SMALL_SIDE = 8  # of a matrix
_LINEAR_ALGEBRA = {"dot_general", "cholesky", "lu", "triangular_solve", "eigh", "svd", "qr"}


class Layout(NamedTuple):
    """The positions of the pull counts and of the agent's own state among a state's leaves."""

    pulls: int
    agent: tuple[tuple[str, int], ...]  # each leaf of the agent's own state, with its path
    runs_axis: int  # of the arrays that vary between runs


class Program:
    """The traced simulation, with the functions `start` and `advance`.

    A state is the list of a `Run`'s leaves. Its arrays have the runs as their last axis. They
    have them first if the runs are played one by one, or if the program has matrices, which
    ``jax.vmap`` keeps in one piece.

    Both functions first take the inputs: ``constants``, and then the simulation's leaves.
    """

    def __init__(self, simulation: Simulation, has_fixed_means: bool) -> None:
        self._has_fixed_means = has_fixed_means
        self.one_by_one = False  # whether a run takes all steps of a call before the next begins

        keys, time = Keys(THREEFRY, THREEFRY), jax.ShapeDtypeStruct((), jnp.int32)

        def trial(simulation: Simulation, key: Array, time: Array) -> tuple[Any, Array]:
            _, env = simulation.build()
            return env.step(key, env.start(key), time, time)[:2]

        env_state, reward = jax.eval_shape(trial, simulation, THREEFRY, time)
        hints = has_fixed_means and env_state is None, reward.dtype == bool

        def start_run(simulation: Simulation, keys: Keys) -> Run:
            agent, env = simulation.build()
            return start(Scored(agent, *hints), env, keys)

        def step_run(simulation: Simulation, keys: Keys, time: Array, run: Run) -> Any:
            agent, env = simulation.build()
            (scores, env_state), outcome = step(Scored(agent, *hints), env, keys, time, run)
            regret = jnp.nan if outcome.regret is None else outcome.regret
            return Run(scores._replace(reward=None), env_state), scores.reward, regret

        self._start, self.one_run = jax.make_jaxpr(start_run, return_shape=True)(simulation, keys)
        self._step = jax.make_jaxpr(step_run)(simulation, keys, time, self.one_run)
        self.constants: list[Any] = []
        agent = simulation.build()[0].agent
        if not simulation.settings and any(map(is_number, jax.tree.leaves(agent))):
            self._start, self._step, self.constants = _numbers_as_inputs(self._start, self._step)

        given = [False] * (len(self._start.in_avals) - len(keys)) + [True] * len(keys)
        self._varies = varying(self._start, given)
        leaves, tree = jax.tree.flatten(self.one_run)
        places = jax.tree.unflatten(tree, range(len(leaves))).agent
        paths = jax.tree.leaves_with_path(places.agent)
        names = tuple((jax.tree_util.keystr(path), place) for path, place in paths)
        self.has_matrices = _multiplies_matrices(self._step.jaxpr) or any(
            leaves[place].ndim > 1 and min(leaves[place].shape[-2:]) > _SMALL_SIDE
            for _, place in names
        )
        self._pulls, self._names = places.pulls, names
        self._varies[self._pulls] = True
        self._varies = varying_in_loop(self._step, [*given, False], self._varies)[: len(leaves)]

    @property
    def layout(self) -> Layout:
        return Layout(self._pulls, self._names, 0 if self._has_runs_first else -1)

    @property
    def _has_runs_first(self) -> bool:
        return self.has_matrices or self.one_by_one

    @property
    def fits_one_kernel(self) -> bool:
        return fits_one_kernel(self._step.jaxpr)

    def reads_every_arm(self, arms: int) -> bool:
        """Whether a step computes arrays of size ``arms``, and does not just look up entries."""
        return _makes_array_of(arms, self._step.jaxpr)

    @property
    def identity(self) -> Hashable | None:
        """A hash of what it computes, or None if that cannot be told.

        An object can change an attribute, or read a global that a notebook has changed since, so
        its class does not say whether an earlier compilation still holds.
        """
        digests = []
        for traced in (self._start, self._step):
            shapes = (jax.ShapeDtypeStruct(x.shape, x.dtype) for x in traced.in_avals)  # type: ignore[attr-defined]
            digests.append(digest_of(jaxpr_as_fun(traced), *shapes))
        return (*digests, self._pulls, self._names) if all(digests) else None

    def start(self, inputs: list[Any], key_data: list[Array]) -> list[Array]:
        runs = len(key_data[0])
        state = evaluate(self._start, _given(inputs, key_data, 0), runs)
        if self._has_runs_first:
            return [jnp.moveaxis(leaf.for_each(runs), -1, 0) for leaf in state]
        return self._stored(state, runs)

    def advance(
        self,
        inputs: list[Any],
        edges: Array,
        count: Array,
        key_data: list[Array],
        state: list[Array],
    ) -> tuple[list[Array], Blocks]:
        """Run ``count`` blocks, where block i is the steps from ``edges[i]`` to the next edge."""
        advance = functools.partial(self._advance_together, inputs, edges, count)
        if not self.one_by_one:
            return advance(key_data, state)
        state, blocks = lax.map(lambda run: advance(*run), (key_data, state))
        return state, jax.tree.map(lambda rows: jnp.moveaxis(rows, 0, -1), blocks)

    def _advance_together(
        self,
        inputs: list[Any],
        edges: Array,
        count: Array,
        key_data: list[Array],
        state: list[Array],
    ) -> tuple[list[Array], Blocks]:
        """If the runs are played one by one, it gets one run, whose arrays have no axis of runs."""
        fixed, zero = self._has_fixed_means, jnp.zeros_like(key_data[0], jnp.float32)
        empty = Blocks(zero) if fixed else Blocks(zero, zero, zero)

        is_first = self._has_runs_first
        take_step = self._step_with_runs_first if is_first else self._step_with_runs_last

        def one_step(time: Array, carry: tuple[list[Array], Blocks]) -> tuple[list[Array], Blocks]:
            *state, reward, regret = take_step(inputs, key_data, time, carry[0])
            regret = regret.astype(jnp.float32)
            score = Blocks(reward) if fixed else Blocks(reward, regret, regret <= 0)
            return state, jax.tree.map(jnp.add, carry[1], score)

        def with_pulls(score: Blocks, state: list[Array]) -> Blocks:
            pulls = jnp.moveaxis(state[self._pulls], self.layout.runs_axis, -1)
            return score._replace(pulls=pulls) if fixed else score

        def block(index: Array, carry: tuple[list[Array], Blocks]) -> tuple[list[Array], Blocks]:
            first, last = edges[index], edges[index + 1]
            state, score = lax.fori_loop(first, last, one_step, (carry[0], empty))
            return state, jax.tree.map(
                lambda rows, row: lax.dynamic_update_index_in_dim(rows, row, index, 0),
                carry[1],
                with_pulls(score, state),
            )

        rows = jax.tree.map(
            lambda row: jnp.zeros((len(edges) - 1, *row.shape), row.dtype), with_pulls(empty, state)
        )
        return lax.fori_loop(jnp.int32(0), count, block, (state, rows))

    def _step_with_runs_last(
        self, inputs: list[Any], key_data: list[Array], time: Array, state: list[Array]
    ) -> list[Array]:
        """Return the leaves of the next state, and then the reward and the regret."""
        known, runs = [*_given(inputs, key_data, time + 1), Value(time, False)], len(key_data[0])
        *after, reward, regret = evaluate(
            self._step, [*known, *map(Value, state, self._varies)], runs
        )
        return [*self._stored(after, runs), reward.for_each(runs), regret.for_each(runs)]

    def _step_with_runs_first(
        self, inputs: list[Any], key_data: list[Array], time: Array, state: list[Array]
    ) -> list[Array]:
        def one_run(key_data: list[Array], state: list[Array]) -> list[Array]:
            keys = keys_at(Keys(key_data[:2], key_data[2:]), time + 1)
            known = [Value(leaf, False) for leaf in (*inputs, *keys, time, *state)]
            return [jnp.asarray(value.array) for value in evaluate(self._step, known, 1)]

        return (one_run if self.one_by_one else jax.vmap(one_run))(key_data, state)

    def _stored(self, state: list[Value], runs: int) -> list[Array]:
        leaves = zip(state, self._varies, jax.tree.leaves(self.one_run), strict=True)
        return [
            leaf.for_each(runs) if varies else jnp.asarray(leaf.array, like.dtype)
            for leaf, varies, like in leaves
        ]


def _multiplies_matrices(jaxpr: Jaxpr) -> bool:
    for equation in jaxpr.eqns:
        has_matrix = any(getattr(atom.aval, "ndim", 0) > 1 for atom in equation.invars)
        if has_matrix and equation.primitive.name in _LINEAR_ALGEBRA:
            return True
        if any(map(_multiplies_matrices, jaxprs_in_params(equation.params))):
            return True
    return False


def _makes_array_of(size: int, jaxpr: Jaxpr) -> bool:
    for equation in jaxpr.eqns:
        if equation.primitive.name.startswith(("scatter", "cond")):  # a branch is seldom taken
            continue
        is_large = any(getattr(var.aval, "size", 0) >= size for var in equation.outvars)
        inner = jaxprs_in_params(equation.params)
        if is_large or any(_makes_array_of(size, each) for each in inner):
            return True
    return False


def _given(inputs: list[Any], key_data: list[Array], step: Any) -> list[Value]:
    """The inputs, and the two keys of `keys_at` unpacked."""
    keys = [UnpackedKeys((key_data[i], key_data[i + 1] + jnp.uint32(step))) for i in (0, 2)]
    return [Value(leaf, False) for leaf in inputs] + [Value(key, True) for key in keys]


def _numbers_as_inputs(*programs: ClosedJaxpr) -> tuple[Any, ...]:
    """Turn the programs' constant floats and arrays into their first inputs.

    It returns the new programs, followed by the list of those constants. The agent was traced with
    its real fields, so it behaved as it does anywhere else. Yet another value of a field now gives
    the same program, which needs no new compilation.
    """
    variables: list[Var] = []
    values: list[Any] = []

    def lifted(atom: Any) -> Any:
        if not (isinstance(atom, Literal) and jnp.issubdtype(atom.aval.dtype, jnp.floating)):  # type: ignore[attr-defined]
            return atom
        variables.append(Var(atom.aval))
        values.append(np.asarray(atom.val, atom.aval.dtype))  # type: ignore[attr-defined]
        return variables[-1]

    bodies = []
    for program in programs:
        variables += program.jaxpr.constvars
        values += [c if isinstance(c, Array) else np.asarray(c) for c in program.consts]
        eqns = [eqn.replace(invars=list(map(lifted, eqn.invars))) for eqn in program.jaxpr.eqns]
        bodies.append((program.jaxpr, eqns, list(map(lifted, program.jaxpr.outvars))))
    jaxprs = (
        old.replace(constvars=[], invars=[*variables, *old.invars], eqns=eqns, outvars=outvars)
        for old, eqns, outvars in bodies
    )
    return *(ClosedJaxpr(jaxpr, []) for jaxpr in jaxprs), values
