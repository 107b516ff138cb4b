"""The plain engine: `step` under vmap and scan, on JAX's public API alone.

It is the reference for the tuned engine, and takes over wherever that one cannot be used.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from bandit_agents._fast.hints import same_rounding_options
from bandit_agents.checks.tracing import check_no_nan, leaves_with_nan
from bandit_agents.errors import checked_arm, require_unit_rewards
from bandit_agents.running.loop import Steps
from bandit_agents.running.reuse import reused
from bandit_agents.running.seeds import key_data_of, run_seeds
from bandit_agents.running.step import Keys, Run, keys_at, start, step
from bandit_envs.simulation.engine.jax_envs import ProblemEnv
from bandit_envs.simulation.engine.progress import Report
from bandit_envs.simulation.engine.simulation import Simulation
from bandit_envs.simulation.engine.tally import Tally

_MOST_RUNS, _MOST_BYTES = 1024, 2**28  # the most runs at once, and the most bytes of their states
_STEPS = 250  # in one call, after which Ctrl-C can stop the work


def key_data_of_runs(seed: int, runs: range) -> Keys:
    """The data of these runs' keys: a [2, runs] array each for the agent and the visitors."""
    return Keys(*(key_data_of(run_seeds(seed, purpose, runs)) for purpose in Keys._fields))


def play(simulation: Simulation, seed: int, tally: Tally, report: Report) -> None:
    simulation = jax.device_put(simulation)
    program = _program(simulation, tally.runs)
    one_run = jax.tree.leaves(shapes_of(simulation, 1))
    state_bytes = 1 + sum(leaf.size * leaf.dtype.itemsize for leaf in one_run)
    width = int(np.clip(_MOST_BYTES // state_bytes, 1, _MOST_RUNS))
    for first in range(0, tally.runs, width):
        runs = range(first, min(first + width, tally.runs))
        tally.add_runs(runs, _steps(program, simulation, seed, runs, tally), report)


def shapes_of(simulation: Simulation, runs: int) -> Run:
    """Stand-ins for the states of this many runs."""
    return jax.eval_shape(
        jax.vmap(_start, in_axes=(None, 1)), simulation, key_data_of_runs(0, range(runs))
    )


def add_answers(simulation: Simulation, seed: int, runs: range, ends: Run, tally: Tally) -> None:
    """Ask finished runs for the best arm. The arrays of ``ends`` have the runs as first axis."""
    answer = _program(simulation, tally.runs).answer
    arms, means = jax.device_get(answer(simulation, key_data_of_runs(seed, runs), ends))
    for extreme in () if arms is None else (arms.min(), arms.max()):
        checked_arm(tally.name, extreme, tally.arms, "recommend")
    tally.add_answers(runs, arms, means, run_seeds(seed, "ties", runs))


def raise_fault(simulation: Simulation, seed: int, run: int, report: Report) -> None:
    """Play one run, only to raise the `AgentError` of its first fault."""
    for _ in _steps(_program(simulation, 1), simulation, seed, range(run, run + 1)):
        report(0)


class _Program(NamedTuple):
    start: Any
    advance: Any
    answer: Any


def _program(simulation: Simulation, runs: int) -> _Program:
    def build() -> _Program:
        starts = jax.vmap(_start, in_axes=(None, 1))
        advances = jax.vmap(_advance, in_axes=(None, 1, None, 0), out_axes=(0, 1))
        answers = jax.vmap(_answer, in_axes=(None, 1, 0))
        return _Program(
            *(
                jax.jit(each, compiler_options=same_rounding_options())
                for each in (starts, advances, answers)
            )
        )

    code = simulation.code
    return reused(("plain", code, runs) if code.identity else None, build)


def _steps(
    program: _Program, simulation: Simulation, seed: int, runs: range, tally: Tally | None = None
) -> Iterator[Steps]:
    """Every step of these runs, in blocks. It raises `AgentError` at the agent's first fault."""
    (agent, env), key_data = simulation.build(), key_data_of_runs(seed, runs)
    states = program.start(simulation, key_data)
    nan_at_start = leaves_with_nan(states.agent)
    for time in range(0, env.spec.horizon, _STEPS):
        times = np.arange(time, min(time + _STEPS, env.spec.horizon), dtype=np.int32)
        states, outcomes = program.advance(simulation, key_data, times, states)
        arms, rewards, regret = jax.device_get(outcomes)
        for extreme in (arms.min(), arms.max()):
            checked_arm(agent.name, extreme, env.spec.num_arms)
        require_unit_rewards(agent.agent, (rewards.min(), rewards.max()))
        yield Steps(arms, rewards, np.full(arms.shape, np.nan) if regret is None else regret)
        check_no_nan(states.agent, agent.name, nan_at_start)
    if tally and tally.asks_for_arm:
        add_answers(simulation, seed, runs, states, tally)


def _start(simulation: Simulation, key_data: Keys) -> Run:
    return start(*simulation.build(), keys_at(key_data, 0))


def _answer(simulation: Simulation, key_data: Keys, run: Run) -> tuple[Array | None, Array]:
    """The arm that the agent recommends, if it has such a method, and the arms' true means."""
    agent, env = simulation.build()
    assert isinstance(env, ProblemEnv)
    arm = agent.recommend(run.agent) if hasattr(agent.agent, "recommend") else None
    return arm, env.last_means(keys_at(key_data, env.spec.horizon).visitors, run.env)


def _advance(simulation: Simulation, key_data: Keys, times: Array, run: Run) -> tuple[Run, Any]:
    def one_step(run: Run, time: Array) -> tuple[Run, Any]:
        run, outcome = step(*simulation.build(), keys_at(key_data, time + 1), time, run)
        return run, (outcome.arm, outcome.reward, outcome.regret)

    return jax.lax.scan(one_step, run, times)
