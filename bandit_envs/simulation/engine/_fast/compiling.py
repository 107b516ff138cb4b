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
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from bandit_agents._fast.hints import on_cpu, one_thread_options
from bandit_agents.running.reuse import reused
from bandit_envs.simulation.engine._fast import disk
from bandit_envs.simulation.engine._fast.program import Program
from bandit_envs.simulation.engine.progress import core_count
from bandit_envs.simulation.engine.simulation import Simulation
from bandit_envs.simulation.engine.tally import Tally

_VECTOR = 16  # float32 lanes in the widest registers; a ragged tail would run one at a time
_ARMS_FOR_EACH_RUN = 200  # with this many arms for each run, a few runs are faster one by one
_WIDEST = {"cpu": 1024, "accelerator": 65_536}  # runs in a chunk, on one device
_CHUNK_BYTES = {"cpu": 2**26, "accelerator": 2**30}
_MOST_BLOCKS, _MOST_SCORES = 128, 2**19  # the most that one call returns


def worker_count() -> int:
    """Threads to run chunks on. One call of a program uses only one core of a CPU well."""
    return core_count() if on_cpu() and jax.local_device_count() == 1 else 1


def compiled(simulation: Simulation, tally: Tally) -> tuple["Compiled", list[Any]]:
    """The program for a simulation, and the inputs to call it with."""
    has_fixed_means, inputs = tally.gaps is not None, jax.tree.leaves(simulation)
    program = None if simulation.code.is_reusable else Program(simulation, has_fixed_means)
    inputs = [*program.constants, *inputs] if program else inputs
    details = (
        has_fixed_means,
        tuple((array.shape, array.dtype) for array in inputs),
        (tally.runs == 1, math.ceil(tally.runs / _VECTOR), _are_few_and_long(tally)),
        jax.enable_x64.value,
        jax.threefry_partitionable.value,
        worker_count(),
    )
    key = ((program.digest, program.layout) if program else simulation.code.identity), details

    def build() -> Compiled:
        path = None if program else disk.path_for(key)  # which needs no tracing
        return disk.load(path) or _new(
            program or Program(simulation, has_fixed_means), inputs, tally, path, details
        )

    return reused(key, build), inputs


def _new(
    program: Program, inputs: list[Any], tally: Tally, path: Path | None, details: Any
) -> "Compiled":
    """Compile the program. With no ``path``, first look on disk for one with the same digest."""
    if path is None and disk.is_on():
        path = disk.path_for((program.digest, program.layout, details))
        if found := disk.load(path):
            return found
    return Compiled(program, inputs, tally, path)


def shared(tree: Any) -> Any:
    """Arrays copied to the devices once, for every chunk to read."""
    if mesh := _mesh():
        return jax.device_put(tree, NamedSharding(mesh, PartitionSpec()))
    # Passing a small float32 array with each call is faster than copying it to the device first.
    return jax.tree.map(
        lambda x: x if x.dtype == np.float32 and x.size <= 1024 else jax.device_put(x), tree
    )


class Compiled:
    """A program for chunks of ``width`` runs. Per-run arrays gain a first axis, the devices.

    It is traced here, in the caller's thread and so under the caller's JAX settings. XLA compiles
    it in whichever worker needs it first, so that several agents compile at once.
    """

    def __init__(
        self, program: Program, inputs: list[Any], tally: Tally, path: Path | None
    ) -> None:
        leaves = jax.tree.leaves(program.one_run)
        self.layout, self._path = program.layout, path
        self.devices = jax.local_device_count()
        self.state_bytes = sum(math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in leaves)
        one_by_one = _are_few_and_long(tally) and program.reads_every_arm(tally.arms)
        self.width = self.devices * _width(
            1 if one_by_one else tally.runs, self.devices, self.state_bytes
        )
        scores = self.width * (3 if tally.gaps is None else tally.arms)  # in one block
        self.blocks = int(np.clip(_MOST_SCORES // scores, 1, _MOST_BLOCKS))

        start = jax.jit(_on_each_device(program.start, shared=1, own=1))
        advance = jax.jit(_on_each_device(program.advance, shared=3, own=2), donate_argnums=4)
        inputs = [jax.ShapeDtypeStruct(array.shape, array.dtype) for array in inputs]
        words = [np.zeros((self.devices, self.width // self.devices), np.uint32)] * 4
        traced, edges = start.trace(inputs, words), np.zeros(self.blocks + 1, np.int32)
        self._stages: dict[str, Any] = {
            "start": traced.lower(),
            "advance": advance.lower(inputs, edges, np.int32(0), words, traced.out_info),
        }
        self._locks = {name: threading.Lock() for name in self._stages}

    def pending(self) -> list[Callable[[], Any]]:
        """A task for each stage that XLA has yet to compile."""
        lowered = (n for n, stage in self._stages.items() if isinstance(stage, jax.stages.Lowered))
        return [functools.partial(self.stage, name) for name in lowered]

    def stage(self, name: str) -> Callable[..., Any]:
        with self._locks[name]:
            if isinstance(self._stages[name], jax.stages.Lowered):
                self._stages[name] = self._stages[name].compile(one_thread_options())
                if self._path and not self.pending():
                    disk.save(self._path, self)
        return self._stages[name]

    def __getstate__(self) -> dict[str, Any]:
        stages = {name: serialize(stage) for name, stage in self._stages.items()}
        return vars(self) | {"_stages": stages, "_locks": None, "_path": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        stages = {name: deserialize_and_load(*parts) for name, parts in saved["_stages"].items()}
        vars(self).update(saved, _stages=stages, _locks={name: threading.Lock() for name in stages})


def _are_few_and_long(tally: Tally) -> bool:
    """Whether there are so few runs, and so many arms, that vectorising over arms is faster."""
    return tally.arms >= _ARMS_FOR_EACH_RUN * tally.runs


def _width(runs: int, devices: int, state_bytes: int) -> int:
    """Return the runs in one device's chunk, so that equal chunks keep every worker busy."""
    if runs == 1:
        return 1
    kind = "cpu" if on_cpu() else "accelerator"
    widest = int(np.clip(_CHUNK_BYTES[kind] // state_bytes, 1, _WIDEST[kind]))
    if widest < _VECTOR:
        return 1
    vectors, at_once = math.ceil(runs / _VECTOR), devices * worker_count()
    rounds = math.ceil(vectors / (widest // _VECTOR * at_once))
    return _VECTOR * math.ceil(vectors / (rounds * at_once))


def _mesh() -> Mesh | None:
    devices = jax.local_devices()
    return Mesh(np.array(devices), ("devices",)) if len(devices) > 1 else None


def _on_each_device(function: Callable[..., Any], shared: int, own: int) -> Callable[..., Any]:
    """Each device gets the first ``shared`` arguments whole, and its own row of the others."""

    @functools.wraps(function)
    def on_one(*arguments: Any) -> Any:
        mine = jax.tree.map(lambda array: array[0], arguments[shared:])
        return jax.tree.map(lambda array: array[None], function(*arguments[:shared], *mine))

    if (mesh := _mesh()) is None:
        return on_one
    whole, by_device = PartitionSpec(), PartitionSpec("devices")
    specs = (whole,) * shared + (by_device,) * own
    return jax.shard_map(on_one, mesh=mesh, in_specs=specs, out_specs=by_device, check_vma=False)
