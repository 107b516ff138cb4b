"""Compiling a `Program` for this machine, once."""

import functools
import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from bandit_agents._fast.hints import on_cpu, one_thread_options
from bandit_agents._fast.kernel import as_one_kernel, kernel_options
from bandit_agents.running.reuse import reused
from bandit_envs.simulation.engine._fast import disk
from bandit_envs.simulation.engine._fast.program import Program
from bandit_envs.simulation.engine.progress import core_count
from bandit_envs.simulation.engine.simulation import Simulation
from bandit_envs.simulation.engine.tally import Tally

_VECTOR = 16  # float32 lanes in the widest registers; a ragged tail would run one at a time
#: With so few runs, so many arms or so large a state, the runs are faster one by one, in a kernel.
_FEW_RUNS, _FEW_RUNS_WITH_MATRICES, _MANY_ARMS, _LARGE_STATE_BYTES = 4, 8, 512, 2**17
_WIDEST = {"cpu": 1024, "accelerator": 65_536}  # runs in a chunk
_CHUNK_BYTES = {"cpu": 2**26, "accelerator": 2**30}
_CACHE_BYTES = 2**19
_MOST_BLOCKS, _MOST_SCORES = 128, 2**19  # the most that one call returns


def worker_count() -> int:
    """Threads to run chunks on. One call of a program uses only one core of a CPU well."""
    return core_count() if on_cpu() else 1


def compiled(simulation: Simulation, tally: Tally) -> tuple["Compiled", list[Any]]:
    """The program for a simulation, and the inputs to call it with."""
    has_fixed_means, inputs = tally.gaps is not None, jax.tree.leaves(simulation)
    program = None if simulation.code.identity else Program(simulation, has_fixed_means)
    inputs = [*program.constants, *inputs] if program else inputs
    details = (
        has_fixed_means,
        tuple((array.shape, array.dtype) for array in inputs),
        _rounded_up(tally.runs),
        jax.enable_x64.value,
        jax.threefry_partitionable.value,
        worker_count(),
    )
    identity = program.identity if program else simulation.code.identity
    key = None if identity is None else (identity, details)

    def build() -> Compiled:
        path = disk.path_for(key)  # for our own agents and problems, that needs no tracing
        return disk.load(path) or Compiled(
            program or Program(simulation, has_fixed_means), inputs, tally, path
        )

    return reused(key, build), inputs


class Compiled:
    """A program for chunks of ``width`` runs.

    It is traced here, in the caller's thread and so under the caller's JAX settings. XLA compiles
    it in whichever worker needs it first, so that several agents compile at once.
    """

    def __init__(
        self, program: Program, inputs: list[Any], tally: Tally, path: Path | None
    ) -> None:
        leaves = jax.tree.leaves(program.one_run)
        self.state_bytes = sum(math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in leaves)
        program.one_by_one = _is_faster_one_by_one(program, tally, self.state_bytes)
        self.width = _width(tally.runs, self.state_bytes)
        if program.one_by_one or (program.has_matrices and on_cpu()):
            self.width = _width_with_runs_first(tally.runs, self.state_bytes)
        self.layout, self._path = program.layout, path
        scores = self.width * (3 if tally.gaps is None else tally.arms)  # in one block
        self.blocks = int(np.clip(_MOST_SCORES // scores, 1, _MOST_BLOCKS))

        step, options = program.advance, one_thread_options()
        start = jax.jit(program.start, compiler_options=options)
        if program.one_by_one:
            step, options = as_one_kernel(step), kernel_options()
        advance = jax.jit(step, donate_argnums=4, compiler_options=options)
        jax_type = functools.partial(jax.dtypes.canonicalize_dtype, allow_extended_dtype=True)
        inputs = [jax.ShapeDtypeStruct(array.shape, jax_type(array.dtype)) for array in inputs]
        key_data = [np.zeros(self.width, np.uint32)] * 4
        traced, edges = start.trace(inputs, key_data), np.zeros(self.blocks + 1, np.int32)
        self._stages: dict[str, Any] = {
            "start": traced.lower(),
            "advance": advance.lower(inputs, edges, np.int32(0), key_data, traced.out_info),
        }
        self._locks = {name: threading.Lock() for name in self._stages}

    def pending(self) -> list[Callable[[], Any]]:
        """A task for each stage that XLA has yet to compile."""
        lowered = (n for n, stage in self._stages.items() if isinstance(stage, jax.stages.Lowered))
        return [functools.partial(self.stage, name) for name in lowered]

    def stage(self, name: str) -> Callable[..., Any]:
        with self._locks[name]:
            if isinstance(self._stages[name], jax.stages.Lowered):
                self._stages[name] = self._stages[name].compile()
                if self._path and not self.pending():
                    disk.save(self._path, self)
        return self._stages[name]

    def __getstate__(self) -> dict[str, Any]:
        stages = {name: serialize(stage) for name, stage in self._stages.items()}
        return vars(self) | {"_stages": stages, "_locks": None, "_path": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        stages = {name: deserialize_and_load(*parts) for name, parts in saved["_stages"].items()}
        vars(self).update(saved, _stages=stages, _locks={name: threading.Lock() for name in stages})


def _is_faster_one_by_one(program: Program, tally: Tally, state_bytes: int) -> bool:
    if not on_cpu():
        return False
    if program.has_matrices:
        return tally.runs <= _FEW_RUNS_WITH_MATRICES or state_bytes > _LARGE_STATE_BYTES
    has_many_arms = tally.arms >= _MANY_ARMS and program.reads_every_arm(tally.arms)
    return tally.runs <= _FEW_RUNS or (has_many_arms and program.fits_one_kernel)


def _rounded_up(runs: int) -> int:
    """Numbers of runs that are equal when so rounded share a compiled program."""
    return 2 ** (runs - 1).bit_length() if runs < _VECTOR else _VECTOR * math.ceil(runs / _VECTOR)


def _width_with_runs_first(runs: int, state_bytes: int) -> int:
    """Equal chunks that fit a core's cache."""
    runs, at_once = _rounded_up(runs), worker_count()
    rounds = math.ceil(runs / (max(_CACHE_BYTES // state_bytes, 1) * at_once))
    return math.ceil(runs / (rounds * at_once))


def _width(runs: int, state_bytes: int) -> int:
    """Return the runs in a chunk, so that equal chunks keep every worker busy."""
    if runs == 1:
        return 1
    kind = "cpu" if on_cpu() else "accelerator"
    widest = int(np.clip(_CHUNK_BYTES[kind] // state_bytes, 1, _WIDEST[kind]))
    if widest < _VECTOR:
        return 1
    vectors, at_once = math.ceil(runs / _VECTOR), worker_count()
    rounds = math.ceil(vectors / (widest // _VECTOR * at_once))
    return _VECTOR * math.ceil(vectors / (rounds * at_once))
