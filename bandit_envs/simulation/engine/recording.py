"""One run of an agent, with what it believed at some of the steps. `watch` draws these."""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from bandit_agents.checks.assumptions import needs_unit_rewards, require_unit_rewards
from bandit_agents.errors import AgentError, explained
from bandit_agents.protocol import Spec
from bandit_agents.running import spaces
from bandit_agents.running.batched import Batched
from bandit_agents.running.forms import is_jax_agent
from bandit_agents.running.python_runs import run_for
from bandit_agents.running.reuse import reused
from bandit_agents.running.seeds import run_seeds
from bandit_agents.running.single_run import SingleRun
from bandit_envs.simulation.engine.host_envs import FreshEnv
from bandit_envs.simulation.engine.progress import Report
from bandit_envs.text import unknown

#: The keys of a belief, and whether each holds a pair of arrays.
_BELIEFS = dict.fromkeys(("estimate", "bound", "index", "probability"), False)
_BELIEFS |= {"beta": True, "normal": True}


class Frame(NamedTuple):
    """One step. The arm was chosen on this belief, and the sums include the step."""

    step: int
    obs: Any
    true_means: np.ndarray | None  # None where the environment does not tell them
    belief: dict[str, np.ndarray]
    arm: int
    reward: float
    pulls: np.ndarray
    totals: np.ndarray  # the sum of each arm's rewards
    regret: float  # NaN where the environment reports none


class Recorder(NamedTuple):
    """Every agent that it records meets the same visitors."""

    new_env: Callable[[], Any]
    spec: Spec
    seed: int
    batch: int

    def record(self, agent: Any, name: str, steps: Sequence[int], report: Report) -> list[Frame]:
        """Play until the last of these increasing steps, and keep a frame of each."""
        agent_seed, visitors = (
            run_seeds(self.seed, use, range(1))[0] for use in ("agent", "visitors")
        )
        pulls, totals, regret = [0] * self.spec.num_arms, [0.0] * self.spec.num_arms, 0.0
        frames, step = [], 0
        with contextlib.closing(self.new_env()) as env:
            obs, _ = env.reset(seed=int(visitors))
            player = self._player(agent, name, agent_seed, env)
            for wanted in steps:
                before = step
                while step < wanted:
                    step += 1
                    if step == wanted:
                        true_means = env.true_means() if hasattr(env, "true_means") else None
                        seen = obs, true_means, _checked(player.belief(obs), name, self.spec)
                    arm = player.act(obs)
                    next_obs, reward, _, _, info = env.step(arm)
                    player.update(obs, arm, reward)
                    obs = next_obs
                    pulls[arm] += 1
                    totals[arm] += reward
                    regret += info.get("regret", math.nan)
                if not math.isfinite(sum(totals)):
                    raise ValueError(
                        f"The environment paid {name} a reward that is NaN or infinite."
                    )
                sums = np.array(pulls), np.array(totals), float(regret)
                frames.append(Frame(step, *seen, arm, reward, *sums))
                report(step - before)
        return frames

    def _player(self, agent: Any, name: str, seed: np.ndarray, env: Any) -> Any:
        if not is_jax_agent(agent):
            spec = self.spec
            return _PythonPlayer(
                run_for(self.batch)(agent, name, spec.num_arms, spec.horizon, int(seed))
            )
        space = env.env.observation_space if isinstance(env, FreshEnv) else None
        agent = agent if self.batch == 1 else Batched(agent, self.batch)
        return _JaxPlayer(agent, name, self.spec, seed, space)


class _PythonPlayer:
    def __init__(self, run: Any) -> None:
        self.act, self.update, self._run = run.act, run.update, run

    def belief(self, obs: Any) -> Any:
        if not callable(method := getattr(self._run.inner, "belief", None)):
            return {}
        before = self._run.rng.bit_generator.state
        with explained(self._run.name, "belief"):
            belief = method(obs)
        self._run.rng.bit_generator.state = before  # its draws must not change the run
        return belief


class _JaxPlayer:
    def __init__(self, agent: Any, name: str, spec: Spec, seed: np.ndarray, space: Any) -> None:
        self._run, self._believe = SingleRun(agent, name, spec), reused(_believer, agent, name)
        self._agent, self._obs_shape, self._space = agent, spec.obs_shape, space
        self._checks_rewards = needs_unit_rewards(agent)
        self._run.start(seed)

    def belief(self, obs: Any) -> Any:
        return self._believe(self._run.state, self._as_array(obs).reshape(self._obs_shape))

    def act(self, obs: Any) -> int:
        self._seen = self._as_array(obs).tobytes()
        return self._run.act(self._seen)

    def update(self, obs: Any, arm: int, reward: float) -> None:
        if self._checks_rewards and not 0 <= reward <= 1:
            require_unit_rewards(self._agent, (reward, reward))
        self._run.update(self._seen, arm, reward)

    def _as_array(self, obs: Any) -> np.ndarray:
        return obs if self._space is None else spaces.as_array(self._space, obs)


def _believer(agent: Any, name: str) -> Callable[[Any, Any], Any]:
    """A JAX agent's belief, with its probabilities if it states them."""

    def believe(state: Any, obs: Any) -> Any:
        with explained(name, "belief"):
            belief = agent.belief(state, obs) if callable(getattr(agent, "belief", None)) else {}
        if hasattr(agent, "probabilities"):
            return {"probability": agent.probabilities(state, obs)} | _as_dict(belief)
        return belief

    return jax.jit(believe)


def _as_dict(belief: Any) -> dict[str, Any]:
    """A bare array is taken for the estimates."""
    return belief if isinstance(belief, dict) else {} if belief is None else {"estimate": belief}


def _checked(belief: Any, name: str, spec: Spec) -> dict[str, np.ndarray]:
    arrays = {}
    for key, value in _as_dict(belief).items():
        if key not in _BELIEFS:
            raise AgentError(f"{name}: {unknown('key of a belief', key, _BELIEFS)}")
        shape = (2, spec.num_arms) if _BELIEFS[key] else (spec.num_arms,)
        with contextlib.suppress(TypeError, ValueError):
            arrays[key] = np.array(value, np.float64)  # a copy, since the agent will change its own
        if key not in arrays or arrays[key].shape != shape:
            what = "two arrays, each" if _BELIEFS[key] else "an array"
            raise AgentError(
                f"{name}: the belief's {key!r} must be {what} with a number for each of the "
                f"{spec.num_arms} arms."
            )
    return arrays
