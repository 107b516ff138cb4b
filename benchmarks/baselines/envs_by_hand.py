"""Five of the problems as a user would write them: for one run, and vectorised over many.

Each takes its numbers from one of our problems. ``pull`` returns the reward and the regret.
"""

import math
from typing import Any

import gymnasium as gym
import numpy as np


class One(gym.Env[np.ndarray, int]):
    def __init__(self, numbers: Any) -> None:
        self.p, self.obs = numbers, np.ones(numbers.obs_shape, np.float32)
        self.observation_space = gym.spaces.Box(*numbers.obs_range, numbers.obs_shape)
        self.action_space = gym.spaces.Discrete(numbers.num_arms)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.t, self.rng = 0, self.np_random
        self.start()
        return self.obs.copy(), {}

    def start(self) -> None:
        pass

    def step(self, action: int) -> Any:
        reward, regret = map(float, self.pull(action))
        self.t += 1
        info = {"regret": regret, "optimal": regret <= 0}
        return self.obs.copy(), reward, False, self.t == self.p.horizon, info


class Many:
    def __init__(self, numbers: Any, runs: int) -> None:
        self.p, self.n, self.runs = numbers, runs, np.arange(runs)
        self.obs = np.ones((runs, *numbers.obs_shape), np.float32)

    def reset(self, seed: int) -> Any:
        self.t, self.rng = 0, np.random.default_rng(seed)
        self.start()
        return self.obs.copy(), {}

    def start(self) -> None:
        pass

    def step(self, actions: np.ndarray) -> Any:
        rewards, regret = self.pull(actions)
        self.t += 1
        ended = np.full(self.n, self.t == self.p.horizon)
        info = {"regret": regret, "optimal": regret <= 0}
        return self.obs.copy(), rewards.astype(float), np.zeros(self.n, bool), ended, info


def grid_rates(p: Any, rng: np.random.Generator, *runs: int) -> np.ndarray:
    effects = p.effects * rng.standard_normal((*runs, len(p.effects)))
    own = p.interaction * rng.standard_normal((*runs, p.num_arms))
    return 1 / (1 + np.exp(-(p.usual_logit + effects @ p.features.T + own)))


class OneGrid(One):
    def start(self) -> None:
        self.obs, self.rates = self.p.features, grid_rates(self.p, self.rng).tolist()
        self.best = max(self.rates)

    def pull(self, arm: int) -> Any:
        return self.rng.random() < self.rates[arm], self.best - self.rates[arm]


class ManyGrids(Many):
    def start(self) -> None:
        self.obs[:], self.rates = self.p.features, grid_rates(self.p, self.rng, self.n)
        self.best = self.rates.max(axis=1)

    def pull(self, arms: np.ndarray) -> Any:
        rates = self.rates[self.runs, arms]
        return self.rng.random(self.n) < rates, self.best - rates


class OneLinear(One):
    def start(self) -> None:
        features = self.p.obs_shape[1]
        self.weights = self.rng.standard_normal(features) / features**0.5
        self.obs = self.rng.standard_normal(self.p.obs_shape).astype(np.float32)

    def pull(self, arm: int) -> Any:
        means = self.obs @ self.weights
        self.obs = self.rng.standard_normal(self.p.obs_shape).astype(np.float32)
        return means[arm] + self.rng.standard_normal(), means.max() - means[arm]


class ManyLinear(Many):
    def start(self) -> None:
        features = self.p.obs_shape[1]
        self.weights = self.rng.standard_normal((self.n, features, 1), np.float32) / features**0.5
        self.obs = self.rng.standard_normal(self.obs.shape, np.float32)

    def pull(self, arms: np.ndarray) -> Any:
        means = (self.obs @ self.weights)[..., 0]
        self.obs = self.rng.standard_normal(self.obs.shape, np.float32)
        own = means[self.runs, arms]
        return own + self.rng.standard_normal(self.n), means.max(axis=1) - own


def traffic_rates(p: Any, t: int, exposure: np.ndarray) -> np.ndarray:
    daily = 1 + p.daily_cycle * math.sin(2 * math.pi * t / p.day)
    launch = 1 + p.launch * 0.5 ** (t / p.launch_half_life)
    return p.click_rates * (daily * launch) * (1 - p.fatigue * exposure)


class OneTraffic(One):
    def start(self) -> None:
        self.exposure, self.kept = np.zeros(self.p.num_arms), 0.5 ** (1 / self.p.recovery_half_life)

    def pull(self, arm: int) -> Any:
        rates = traffic_rates(self.p, self.t, self.exposure)
        self.exposure *= self.kept
        self.exposure[arm] += 1 - self.kept
        return self.rng.random() < rates[arm], rates.max() - rates[arm]


class ManyTraffic(Many):
    def start(self) -> None:
        self.exposure = np.zeros((self.n, self.p.num_arms))
        self.kept = 0.5 ** (1 / self.p.recovery_half_life)

    def pull(self, arms: np.ndarray) -> Any:
        rates = traffic_rates(self.p, self.t, self.exposure)
        self.exposure *= self.kept
        self.exposure[self.runs, arms] += 1 - self.kept
        own = rates[self.runs, arms]
        return self.rng.random(self.n) < own, rates.max(axis=1) - own


class OneRevenue(One):
    def start(self) -> None:
        self.gaps = self.p.fixed_means.max() - self.p.fixed_means

    def pull(self, arm: int) -> Any:
        if self.rng.random() >= self.p.click_rates[arm]:
            return 0, self.gaps[arm]
        skew = self.p.skew[arm]
        return self.p.amounts[arm] * self.rng.lognormal(-(skew**2) / 2, skew), self.gaps[arm]


class ManyRevenue(Many):
    def start(self) -> None:
        self.gaps = self.p.fixed_means.max() - self.p.fixed_means

    def pull(self, arms: np.ndarray) -> Any:
        clicks, skew = self.rng.random(self.n) < self.p.click_rates[arms], self.p.skew[arms]
        luck = np.exp(skew * self.rng.standard_normal(self.n) - skew**2 / 2)
        return clicks * self.p.amounts[arms] * luck, self.gaps[arms]


class _Adversary:
    def start(self) -> None:
        self.best = int(self.p.best_arms[-1])

    def pull(self, arms: Any) -> Any:
        row = self.p.rewards[self.t]
        return row[arms], row[self.best] - row[arms]


class OneAdversary(_Adversary, One):
    pass


class ManyAdversaries(_Adversary, Many):
    pass


BY_HAND = {
    "ThumbnailTitleBandit-v0": (OneGrid, ManyGrids),
    "LinearBandit-v0": (OneLinear, ManyLinear),
    "TrafficBandit-v0": (OneTraffic, ManyTraffic),
    "RevenueBandit-v0": (OneRevenue, ManyRevenue),
    "AdversarialBandit-v0": (OneAdversary, ManyAdversaries),
}
