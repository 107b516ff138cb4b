"""What the reference agent would have chosen, at each step of a student's histories.

Correct agents differ in how they break ties and in how they round. So several copies of the
reference, the *shadows*, follow each history. One sees the history as it is. Then there is one for
each arm. It sees that arm as arm 0, and sees that arm's rewards as higher than the others' by the
task's slack. A choice is correct if any shadow would make it.
"""

import numpy as np

from bandit_agents.forms import is_jax_agent
from bandit_agents.running.on_logs import AgentOnLogs, Log
from bandit_envs.grading.assignment import Task
from bandit_envs.grading.playing import Histories, reference_of, replay, seeds_for
from bandit_envs.simulation.engine.jax_envs import spec_of

#: At each step of a history, each shadow chooses twice this many times.
_JAX_COPIES = {"choices": 16, "distribution": 24}
_PYTHON_COPIES = {"choices": 1, "distribution": 12}


class Shadows:
    def __init__(self, task: Task) -> None:
        self._task, self._jax_agent = task, None
        if is_jax_agent(task.reference):
            name = str(task.rules.reference)
            self._jax_agent = AgentOnLogs.of(task.reference, name, spec_of(task.problem))
        self._arms = task.problem.num_arms
        #: For each shadow, the arm that it sees as arm 0. The first one favours none.
        self._first = np.array([0, *range(self._arms)])

    def shares(self, histories: Histories, seed: int) -> np.ndarray:
        """How often each arm is chosen, twice over from separate draws.

        The axes are the two samples, the shadows, the steps, the runs and the arms.
        """
        seeds, each = seeds_for(self._task, seed, "shadows", len(self._first)), []
        for shadow, first in enumerate(self._first):
            arms = (histories.arms - first) % self._arms
            rewards = self._favouring(arms == 0, histories.rewards) if shadow else histories.rewards
            seen = Histories(self._seen_from(first, histories.observations), arms, rewards)
            each.append(np.roll(self._follow(seen, seeds[shadow]), first, axis=-1))
        return np.array(each, np.float32).transpose(3, 0, 1, 2, 4)

    def _seen_from(self, first: int, observations: np.ndarray) -> np.ndarray:
        """A mask, which is at the end of an observation, is renumbered with the arms."""
        if not self._task.problem.has_mask:
            return observations
        obs, masks = np.split(observations, [-self._arms], axis=-1)
        return np.concatenate([obs, np.roll(masks, -first, axis=-1)], axis=-1)

    def _favouring(self, is_favoured: np.ndarray, rewards: np.ndarray) -> np.ndarray:
        slack = self._task.rules.slack
        if self._task.rules.kind == "choices":
            return rewards + np.where(is_favoured, slack, -slack)  # a favoured arm may have paid 0
        # Arms that have paid nothing stay tied, so a reference's random ties are still required.
        return rewards - slack * abs(rewards) * ~is_favoured

    def _follow(self, seen: Histories, seed: int) -> np.ndarray:
        """Two samples of the arms' shares at each step, as [steps, runs, 2, arms]."""
        task, (steps, runs) = self._task, seen.arms.shape
        copies = (_JAX_COPIES if self._jax_agent else _PYTHON_COPIES)[task.rules.kind]
        seeds = seeds_for(task, seed, "copies", runs * 2 * copies)
        if self._jax_agent:
            by_run = np.array(seeds, np.uint64).reshape(runs, -1)
            columns = (each.swapaxes(0, 1) for each in (seen.observations, seen.arms, seen.rewards))
            of_runs = [
                self._jax_agent.choices(own, Log(*log), np.arange(steps), learns_every_row=True)
                for own, *log in zip(by_run, *columns, strict=True)
            ]
            choices = np.stack(of_runs, axis=1)
        else:
            player = next(reference_of(task).start(seeds, together=True))
            choices = replay(player, seen.of_runs(np.arange(runs).repeat(2 * copies)))
        samples = np.arange(steps * runs * 2).repeat(copies)
        cells = samples * self._arms + choices.ravel()
        counts = np.bincount(cells, minlength=steps * runs * 2 * self._arms)
        return counts.reshape(steps, runs, 2, self._arms).astype(np.float32) / copies
