"""Driving a compiled program through the horizon."""

import functools
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bandit_agents.checks.tracing import has_nan
from bandit_agents.errors import AgentError, nan_in_state
from bandit_envs.simulation.engine import plain
from bandit_envs.simulation.engine._fast.compiling import compiled
from bandit_envs.simulation.engine.progress import Report
from bandit_envs.simulation.engine.simulation import Simulation
from bandit_envs.simulation.engine.tally import Tally

_BLOCK_STEPS = 256  # the most steps over which a score is summed in float32
_CALL_SECONDS = 0.1  # calls grow to about this, so that Ctrl-C and progress stay prompt
_FIRST_CALL_BYTES = 2**28  # the bytes of state that the first call may touch


class Runner:
    def __init__(self, simulation: Simulation, seed: int, tally: Tally, report: Report) -> None:
        self._simulation = simulation
        self._seed, self._tally, self._report = seed, tally, report
        self.program, inputs = compiled(simulation, tally)
        self._inputs = jax.device_put(inputs)
        self._stride = _FIRST_CALL_BYTES // (self.program.state_bytes * self.program.width) + 1

    def chunks(self) -> list[Callable[[], None]]:
        """A task for each chunk of runs. Threads may run them in any order."""
        runs, width = range(self._tally.runs), self.program.width
        return [functools.partial(self._play, runs[i : i + width]) for i in runs[::width]]

    def _play(self, chunk: range) -> None:
        program, tally = self.program, self._tally
        advance = program.stage("advance")
        # A short chunk is filled up with copies of its last run, which can add no new fault.
        lanes = np.minimum(np.arange(program.width), len(chunk) - 1)
        key_data = list(np.concatenate(plain.key_data_of_runs(self._seed, chunk))[:, lanes])
        start = functools.partial(program.stage("start"), self._inputs, key_data)
        state = start()

        def on_host(array: Any) -> np.ndarray:
            """Leave out the runs that only fill the chunk."""
            return np.asarray(array)[..., : len(chunk)]

        def with_nan(state: list[Any]) -> set[str]:
            return {path for path, place in program.layout.agent if has_nan(state[place])}

        now, stride = 0, self._stride
        while now < tally.checkpoints[-1]:
            began, ends = time.perf_counter(), _block_ends(now, tally.checkpoints, program.blocks)
            count = max(1, int(np.searchsorted(ends, now + stride, side="right")))
            edges = np.zeros(program.blocks + 1, np.int32)
            edges[0], edges[1 : count + 1] = now, ends[:count]
            state, blocks = advance(self._inputs, edges, np.int32(count), key_data, state)

            pulls = np.moveaxis(
                np.asarray(state[program.layout.pulls]), program.layout.runs_axis, -1
            )
            pulls, done = on_host(pulls), int(ends[count - 1]) - now
            if (at_fault := np.flatnonzero(pulls.sum(axis=0, dtype=np.int32) != now + done)).size:
                self._explain(chunk[at_fault[0]])
            blocks = jax.tree.map(lambda rows, count=count: on_host(rows)[:count], blocks)
            tally.add_blocks(chunk, ends[:count], blocks)
            # Searching a large state for NaN takes long, so it is done at the start and the end.
            is_due = now == 0 or now + done == tally.checkpoints[-1]
            if is_due and (paths := with_nan(state)) and (paths := paths - with_nan(start())):
                raise nan_in_state(tally.name, f"state{min(paths)}")
            self._report(done * len(chunk))
            now, stride = now + done, int(done * _CALL_SECONDS / (time.perf_counter() - began))
        tally.pulls[chunk.start : chunk.stop] = pulls.T
        if tally.asks_for_arm:
            ends = self._runs_first(state, chunk)
            plain.add_answers(self._simulation, self._seed, chunk, ends, tally)

    def _runs_first(self, state: list[Any], chunk: range) -> Any:
        """The program's state, laid out as the plain engine has it."""

        def converted(array: Any, like: Any) -> Any:
            if array.ndim < like.ndim:  # all runs share it
                return jnp.broadcast_to(array, like.shape)
            return jnp.moveaxis(array, self.program.layout.runs_axis, 0)[: len(chunk)]

        likes, tree = jax.tree.flatten(plain.shapes_of(self._simulation, len(chunk)))
        leaves = (leaf for place, leaf in enumerate(state) if place != self.program.layout.pulls)
        return jax.tree.unflatten(tree, map(converted, leaves, likes))

    def _explain(self, run: int) -> None:
        """Replay a faulty run on the plain engine, which sees each step and can name the fault."""
        plain.raise_fault(self._simulation, self._seed, run, self._report)
        raise AgentError(
            f"{self._tally.name} chose an arm that is out of range or not available, or was paid "
            f"a reward that it cannot take, in run {run}."
        )


def _block_ends(now: int, checkpoints: np.ndarray, most: int) -> np.ndarray:
    """Where the next blocks end: at each checkpoint, and `_BLOCK_STEPS` after the last end."""
    coming = checkpoints[np.searchsorted(checkpoints, now, "right") :][:most]
    starts = np.append(now, coming[:-1])
    between = [
        np.arange(start + _BLOCK_STEPS, min(end, start + (most + 1) * _BLOCK_STEPS), _BLOCK_STEPS)
        for start, end in np.column_stack([starts, coming])[coming - starts > _BLOCK_STEPS]
    ]
    return np.sort(np.concatenate([coming, *between]))[:most]
