"""What the reference agent would have chosen, at each step of a student's histories.

Correct agents differ in how they break ties and in how they round. So several copies of the
reference, the *shadows*, follow each history. One sees the history as it is. Then there is one for
each arm. It sees that arm as arm 0, and sees that arm's rewards as higher than the others' by the
task's slack. A choice is correct if any shadow would make it.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bandit_agents.running.forms import is_jax_agent
from bandit_agents.running.groups import players
from bandit_envs.grading.assignment import Task
from bandit_envs.grading.playing import Histories, replay, seeds_for, setting_for
from bandit_envs.simulation.engine.jax_envs import spec_of

#: Each shadow's choice is drawn twice this many times at each step.
_DRAWS = {"choices": 16, "distribution": 24}
_PYTHON_DRAWS = {"choices": 1, "distribution": 12}  # each is a whole copy of the agent


class Shadows:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._arms = task.problem.num_arms
        #: For each shadow, the arm that it sees as arm 0. The first one favours none.
        self._first = np.array([0, *range(self._arms)])
        self._follow_in_jax = jax.jit(jax.vmap(self._follow, in_axes=(0, 1, 1, 1), out_axes=1))

    def shares(self, histories: Histories, seed: int) -> np.ndarray:
        """How often each arm is chosen, twice over from separate draws.

        The axes are the two samples, the shadows, the steps, the runs and the arms.
        """
        follow = self._in_jax if is_jax_agent(self._task.reference) else self._in_python
        seeds, each = seeds_for(self._task, seed, "shadows", len(self._first)), []
        for shadow, first in enumerate(self._first):
            arms = (histories.arms - first) % self._arms
            rewards = self._favouring(arms == 0, histories.rewards) if shadow else histories.rewards
            seen = Histories(histories.observations, arms, rewards)
            each.append(np.roll(follow(seen, seeds[shadow]), first, axis=-1))
        return np.array(each, np.float32).transpose(3, 0, 1, 2, 4)

    def _favouring(self, is_favoured: np.ndarray, rewards: np.ndarray) -> np.ndarray:
        slack = self._task.rules.slack
        if self._task.rules.kind == "choices":
            return rewards + np.where(is_favoured, slack, -slack)  # a favoured arm may have paid 0
        # Arms that have paid nothing stay tied, so a reference's random ties are still required.
        return rewards - slack * abs(rewards) * ~is_favoured

    def _in_jax(self, seen: Histories, seed: int) -> np.ndarray:
        key = jax.random.key(seed % 2**31)
        keys = jax.random.split(key, seen.arms.shape[1])
        steps = seen.observations, seen.arms.astype(np.int32), seen.rewards.astype(np.float32)
        return np.asarray(self._follow_in_jax(keys, *steps))

    def _follow(self, key: jax.Array, *steps: jax.Array) -> jax.Array:
        """Follow one run, and return two samples of the arms' shares at each step."""
        agent, draws = self._task.reference, _DRAWS[self._task.rules.kind]

        def step(state: Any, seen: Any) -> tuple[Any, jax.Array]:
            key, obs, arm, reward = seen
            choices = jax.vmap(lambda each: agent.act(each, state, obs))(
                jax.random.split(key, 2 * draws)
            )
            shares = jax.nn.one_hot(choices.reshape(2, draws), self._arms, dtype=jnp.float32)
            return agent.update(state, obs, arm, reward), shares.mean(axis=1)

        keys = jax.random.split(key, len(steps[0]) + 1)
        return jax.lax.scan(
            step, agent.init(keys[0], spec_of(self._task.problem)), (keys[1:], *steps)
        )[1]

    def _in_python(self, seen: Histories, seed: int) -> np.ndarray:
        task, (steps, runs) = self._task, seen.arms.shape
        copies = 2 * _PYTHON_DRAWS[task.rules.kind]
        seeds = seeds_for(task, seed, "copies", runs * copies)
        setting = setting_for(task, seed)._replace(seeds=seeds)
        player = next(players(task.reference, str(task.rules.reference), setting))
        choices = replay(player, seen.of_runs(np.arange(runs).repeat(copies)))
        return np.eye(self._arms, dtype=np.float32)[choices.reshape(steps, runs, 2, -1)].mean(
            axis=3
        )
