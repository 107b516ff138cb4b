"""Compiling a `Program` for this machine, once."""

import functools
import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from bandit_agents._fast.hints import on_cpu
from bandit_envs.engine._fast.program import Program
from bandit_envs.engine.progress import core_count
from bandit_envs.engine.simulation import Simulation
from bandit_envs.engine.tally import Tally

_VECTOR = 16  # float32 lanes in the widest registers; a ragged tail would run one at a time
_WIDEST = {"cpu": 1024, "accelerator": 65_536}  # runs in a chunk, on one device
_CHUNK_BYTES = {"cpu": 2**26, "accelerator": 2**30}
_MOST_BLOCKS, _MOST_SCORES = 128, 2**19  # that one call returns
_REMEMBERED = 256
_JAX_SETTINGS = ("jax_enable_x64", "jax_default_device", "jax_threefry_partitionable")
#: Use AVX-512 where there is any, and keep to one thread: a step is too short to share out.
_CPU_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
}

_cache: OrderedDict[Hashable, "Compiled"] = OrderedDict()


def worker_count() -> int:
    """Threads to run chunks on. One call of a program uses only one core of a CPU well."""
    return core_count() if on_cpu() and jax.local_device_count() == 1 else 1


def compiled(simulation: Simulation, tally: Tally) -> tuple["Compiled", list[Any]]:
    """The program for a simulation, and the inputs to call it with."""
    has_fixed_means, inputs = tally.gaps is not None, jax.tree.leaves(simulation)
    program = None if simulation.code.is_reusable else Program(simulation, has_fixed_means)
    inputs = [*program.constants, *inputs] if program else inputs
    key = (
        program.fingerprint() if program else simulation.code.identity,
        has_fixed_means,
        tuple((array.shape, array.dtype) for array in inputs),
        0 if tally.runs == 1 else math.ceil(tally.runs / _VECTOR),
        tuple(getattr(jax.config, name) for name in _JAX_SETTINGS),
        worker_count(),
    )
    if key not in _cache:
        _cache[key] = Compiled(program or Program(simulation, has_fixed_means), inputs, tally)
    _cache.move_to_end(key)
    if len(_cache) > _REMEMBERED:
        _cache.popitem(last=False)
    return _cache[key], inputs


def shared(tree: Any) -> Any:
    """Arrays copied to the devices once, for every chunk to read."""
    if mesh := _mesh():
        return jax.device_put(tree, NamedSharding(mesh, PartitionSpec()))
    # A few float32s ride along with each call faster than they are put there.
    return jax.tree.map(
        lambda x: x if x.dtype == np.float32 and x.size <= 1024 else jax.device_put(x), tree
    )


class Compiled:
    """A program for chunks of ``width`` runs. Per-run arrays gain a first axis, the devices.

    It is traced here, in the caller's thread and so under the caller's JAX settings. XLA compiles
    it in whichever worker needs it first, so that several agents compile at once.
    """

    def __init__(self, program: Program, inputs: list[Any], tally: Tally) -> None:
        leaves = jax.tree.leaves(program.one_run)
        self.tree, self.pulls_place = program.tree, program.pulls_place
        self.devices = jax.local_device_count()
        self.state_bytes = sum(math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in leaves)
        self.width = self.devices * _width(tally.runs, self.devices, self.state_bytes)
        self.blocks = int(np.clip(_MOST_SCORES // (tally.arms * self.width), 1, _MOST_BLOCKS))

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
                self._stages[name] = self._stages[name].compile(_CPU_OPTIONS if on_cpu() else {})
        return self._stages[name]


def _width(runs: int, devices: int, state_bytes: int) -> int:
    """The runs in a chunk on one device: equal chunks, as many as keeps every worker busy."""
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
