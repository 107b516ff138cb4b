"""The Python loop, behind Python agents, Gymnasium envs, `watch`, `check_agent` and grading."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

_LONGEST_BLOCK = 5_000  # steps


class Player(Protocol):
    """An agent with its state inside. It plays one run, or many if it is given arrays."""

    def act(self, obs: Any) -> Any: ...
    def update(self, obs: Any, arm: Any, reward: Any) -> None: ...


class HostEnv(Protocol):
    """An environment with its state inside, of one run or of many. Its episode never ends."""

    def reset(self, seed: Any) -> Any:
        """The first observation."""

    def step(self, arm: Any) -> tuple[Any, Any, Any]:
        """The next observation, the reward, and the regret or NaN."""


class Steps(NamedTuple):
    """Consecutive steps. Each array is [steps, runs]."""

    arms: np.ndarray
    rewards: np.ndarray
    regret: np.ndarray  # NaN where the env reports none


class Game:
    """A player on an environment, for one run or for ``runs`` of them side by side."""

    def __init__(self, player: Player, env: HostEnv, seed: Any, runs: int = 1) -> None:
        self._player, self._env, self._runs = player, env, runs
        self.obs = env.reset(seed)

    def play(self, steps: int) -> Iterator[Steps]:
        """Play on. The steps are handed over in blocks, so that a long run takes little memory."""
        block = max(1, min(_LONGEST_BLOCK, 2**18 // self._runs))
        for first in range(0, steps, block):
            yield self._play_block(min(block, steps - first))

    def _play_block(self, steps: int) -> Steps:
        act, update, step, obs = self._player.act, self._player.update, self._env.step, self.obs
        arms, rewards, regrets = [], [], []
        for _ in range(steps):
            arm = act(obs)
            next_obs, reward, regret = step(arm)
            update(obs, arm, reward)
            obs = next_obs
            arms.append(arm)
            rewards.append(reward)
            regrets.append(regret)
        self.obs = obs
        columns = np.array(arms, np.intp), np.array(rewards, float), np.array(regrets, float)
        return Steps(*(column.reshape(steps, self._runs) for column in columns))
