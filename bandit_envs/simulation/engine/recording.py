"""One run of an agent, with what it believed at some of the steps. `watch` draws these."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from bandit_agents.checks.tracing import Checked, states_probabilities
from bandit_agents.errors import explained, require_unit_rewards
from bandit_agents.forms import is_jax_agent
from bandit_agents.masks import Masked
from bandit_agents.protocol import Spec
from bandit_agents.running import spaces
from bandit_agents.running.batched import in_batches
from bandit_agents.running.gym_envs import FreshEnv
from bandit_agents.running.loop import Game, Steps
from bandit_agents.running.python_player import PythonPlayer
from bandit_agents.running.reuse import key_of, reused
from bandit_agents.running.seeds import key_data_of, run_seeds
from bandit_agents.running.stepper.planner import Planner
from bandit_agents.running.stepper.planning_agent import PlanningAgent
from bandit_envs.simulation.engine.beliefs import as_belief, checked_belief
from bandit_envs.simulation.engine.progress import Report


class Frame(NamedTuple):
    """One step. The arm was chosen on this belief, and the sums include the step."""

    step: int
    obs: Any
    available: np.ndarray | None  # None where all arms always are
    true_means: np.ndarray | None  # None where the environment does not tell them
    belief: dict[str, np.ndarray]
    observed: np.ndarray  # the mean of each arm's rewards that the agent had been told by then
    arm: int
    reward: float
    pulls: np.ndarray
    totals: np.ndarray  # the sum of each arm's rewards
    regret: float  # NaN where the environment reports none

    @property
    def best_arm(self) -> int | None:
        """The available arm with the highest true mean, if those are known."""
        if self.true_means is None:
            return None
        available = True if self.available is None else self.available
        return int(np.where(available, self.true_means, -np.inf).argmax())


class Recorder(NamedTuple):
    """Every agent that it records meets the same visitors."""

    new_env: Callable[[], Any]
    spec: Spec
    seed: int
    batch: int

    def record(self, agent: Any, name: str, steps: Sequence[int], report: Report) -> list[Frame]:
        """Play until the last of these increasing steps, and keep a frame of each."""
        visitors = run_seeds(self.seed, "visitors", range(1)).item()
        frames, sums = [], _Sums(agent, name, self.spec.num_arms)
        observed = sums.means()
        with contextlib.closing(self.new_env()) as env:
            player = self._player(agent, name, env)
            game = Game(player, env, visitors)
            for before, step in itertools.pairwise([0, *steps]):
                reported = (step - 1) // self.batch * self.batch  # later rewards await their batch
                if reported >= before:
                    sums.add(game.play(reported - before))
                    observed = sums.means()
                sums.add(game.play(step - 1 - max(reported, before)))
                true_means = env.true_means(step - 1) if hasattr(env, "true_means") else None
                obs, available = game.obs if self.spec.has_mask else (game.obs, None)
                belief = checked_belief(player.belief(obs, available), name, self.spec.num_arms)
                seen = obs, available, true_means, belief, observed
                sums.add([last := next(game.play(1))])
                pull = last.arms.item(), last.rewards.item()
                frames.append(Frame(step, *seen, *pull, sums.pulls, sums.totals, sums.regret))
                report(step - before)
        return frames

    def _player(self, agent: Any, name: str, env: Any) -> "_PythonPlayer | _JaxPlayer":
        spec = self.spec
        if not is_jax_agent(agent):
            seed = run_seeds(self.seed, "agent", range(1)).item()
            return _PythonPlayer(agent, name, spec.num_arms, spec.horizon, self.batch, seed)
        return _JaxPlayer(in_batches(agent, self.batch), name, spec, self.seed, env)


class _Sums:
    """The pulls and rewards of each arm so far, and the regret."""

    def __init__(self, agent: Any, name: str, num_arms: int) -> None:
        self.pulls, self.totals, self.regret = np.zeros(num_arms, int), np.zeros(num_arms), 0.0
        self._agent, self._name = agent, name

    def add(self, blocks: Iterable[Steps]) -> None:
        """Make new arrays, since earlier frames keep the old ones."""
        for steps in blocks:
            arms, rewards = steps.arms.ravel(), steps.rewards.ravel()
            if not np.isfinite(rewards).all():
                raise ValueError(
                    f"The environment paid {self._name} a reward that is NaN or infinite."
                )
            if is_jax_agent(self._agent):
                require_unit_rewards(self._agent, (rewards.min(), rewards.max()))
            self.pulls = self.pulls + np.bincount(arms, minlength=len(self.pulls))
            self.totals = self.totals + np.bincount(arms, rewards, len(self.pulls))
            self.regret += float(steps.regret.sum())

    def means(self) -> np.ndarray:
        return self.totals / np.where(self.pulls > 0, self.pulls, np.nan)


class _PythonPlayer(PythonPlayer):
    def belief(self, obs: Any, available: Any) -> Any:
        if not callable(method := getattr(self.inner, "belief", None)):
            return {}
        before = self.rng.bit_generator.state
        with explained(self.name, "belief"):
            belief = method(obs)
        self.rng.bit_generator.state = before  # its draws must not change the run
        return as_belief(belief, self.name)


class _JaxPlayer:
    def __init__(self, agent: Any, name: str, spec: Spec, seed: int, env: Any) -> None:
        frozen = PlanningAgent.of(agent, name, spec)
        self._planner = Planner(frozen, key_data_of(run_seeds(seed, "agent", range(1))[0]))
        self._believe = reused(
            key_of(_believer, agent, name, spec), lambda: _believer(agent, name, spec)
        )
        self._as_array = functools.partial(np.asarray, dtype=np.float32)
        if isinstance(env, FreshEnv):
            self._as_array = functools.partial(spaces.as_array, env.env.observation_space)
        self._no_obs = None if frozen.reads_obs else frozen.no_obs

    def act(self, obs: Any) -> int:
        return self._planner.act(self._as_bytes(obs))

    def update(self, obs: Any, arm: int, reward: float) -> None:
        self._planner.update(self._as_bytes(obs), arm, reward)

    def _as_bytes(self, obs: Any) -> bytes:
        if type(obs) is Masked:
            return self._as_bytes(obs.obs) + obs.available.astype(np.float32).tobytes()
        return self._no_obs or self._as_array(obs).tobytes()

    def belief(self, obs: Any, available: Any) -> Any:
        shape = self._planner.frozen.spec.obs_shape
        return self._believe(self._planner.state, self._as_array(obs).reshape(shape), available)


def _believer(agent: Any, name: str, spec: Spec) -> Callable[..., Any]:
    """A JAX agent's belief, with its probabilities if it states them."""

    def believe(state: Any, obs: Any, available: Any) -> dict[str, Any]:
        belief = {}
        if states_probabilities(agent, spec):
            checked = Checked(agent, name, spec.num_arms)
            belief["probability"] = checked.probabilities(state, obs, available)
        if callable(getattr(agent, "belief", None)):
            with explained(name, "belief"):
                stated = agent.belief(state, obs)
            belief |= as_belief(stated, name)
        return belief

    return jax.jit(believe)
