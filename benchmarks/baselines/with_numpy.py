"""NumPy, vectorised over the runs, with flat indices and no array made twice."""

import math
from collections import deque

import numpy as np

from baselines import EPSILON, TEMPERATURE, Work


class Agents:
    """A context-free agent for each run, with its textbook settings."""

    def __init__(self, name: str, arms: int, runs: int, steps: int) -> None:
        self.name, self.steps, self.t, self.rng = name, steps, 1, np.random.default_rng(0)
        self.pulls, self.clicks, self.weights = np.zeros((3, runs, arms))
        self.mean, self.first = np.ones((runs, arms)), np.arange(runs) * arms
        self.history: deque[tuple[np.ndarray, np.ndarray]] = deque()
        self.baseline = np.zeros(runs)

    def act(self) -> np.ndarray:
        rng, t, pulls, clicks, mean = self.rng, self.t, self.pulls, self.clicks, self.mean
        runs, arms = mean.shape
        match self.name:
            case "random":
                return rng.integers(arms, size=runs)
            case "greedy":
                return mean.argmax(axis=1)
            case "ab-test":
                is_testing = t <= max(self.steps // 4, arms)
                return np.full(runs, (t - 1) % arms) if is_testing else mean.argmax(axis=1)
            case "epsilon-greedy" | "decayed-epsilon-greedy":
                decayed = min(1, 1 / math.log(t + 1e-5))
                epsilon = EPSILON if self.name == "epsilon-greedy" else decayed
                scaled = rng.random(runs) * (arms / epsilon)  # below `arms` with chance epsilon
                return np.where(scaled < arms, scaled.astype(np.intp), mean.argmax(axis=1))
            case "softmax":
                return self._draw(np.exp(mean / TEMPERATURE))
            case "gradient" | "exp3":
                self.policy = np.exp(self.weights)
                self.policy /= self.policy.sum(axis=1, keepdims=True)
                if self.name == "exp3":
                    self.policy = (1 - EPSILON) * self.policy + EPSILON / arms
                return self._draw(self.policy)
            case "thompson":
                return rng.beta(1 + clicks, 1 + pulls - clicks).argmax(axis=1)
            case "gaussian-thompson":
                noise = rng.standard_normal(mean.shape) * np.sqrt(pulls + 1)
                return ((clicks + noise) / (pulls + 1)).argmax(axis=1)
            case "gittins":
                n = pulls + 2
                p, z2 = (clicks + 1) / n, 2 * np.log1p((self.steps - t) / (4 * arms) / n)
                rise = np.sqrt(z2 * (p * (1 - p) * n + 0.05 * z2)) + z2 * (1 - 2 * p) / 3
                return (p + rise / (n + 1 + 0.31 * z2)).argmax(axis=1)
        return np.full(runs, t - 1) if t <= arms else self._upper_bounds().argmax(axis=1)

    def update(self, arms: np.ndarray, rewards: np.ndarray) -> None:
        cells, pulls, clicks = self.first + arms, self.pulls.ravel(), self.clicks.ravel()
        if self.name == "discounted-ucb":
            pulls *= 0.998
            clicks *= 0.998
        elif self.name == "sliding-window-ucb":
            self.history.append((cells, rewards))
            if len(self.history) > 1_000:
                old_cells, old_rewards = self.history.popleft()
                pulls[old_cells] -= 1
                clicks[old_cells] -= old_rewards
        elif self.name == "exp3":
            share = EPSILON / self.mean.shape[1]
            self.weights.ravel()[cells] += share * rewards / self.policy.ravel()[cells]
        elif self.name == "gradient":
            self.baseline += (rewards - self.baseline) / self.t
            self.weights -= 0.1 * (rewards - self.baseline)[:, None] * self.policy
            self.weights.ravel()[cells] += 0.1 * (rewards - self.baseline)
        pulls[cells] = count = pulls[cells] + 1
        clicks[cells] = total = clicks[cells] + rewards
        self.mean.ravel()[cells] = total / count
        self.t += 1

    def _draw(self, weights: np.ndarray) -> np.ndarray:
        ends = weights.cumsum(axis=1)
        return (ends > self.rng.random((len(ends), 1)) * ends[:, -1:]).argmax(axis=1)

    def _upper_bounds(self) -> np.ndarray:
        log_t, pulls, mean = math.log(self.t), self.pulls, self.mean
        if self.name == "ucb1":
            return mean + np.sqrt(2 * log_t / pulls)
        if self.name == "ucb1-tuned":
            level = log_t / pulls
            return mean + np.sqrt(level * np.minimum(0.25, mean - mean**2 + np.sqrt(2 * level)))
        if self.name != "kl-ucb":  # those that forget
            pulls = pulls + 1e-30
            return self.clicks / pulls + np.sqrt(0.5 * math.log(min(self.t, 1_000)) / pulls)
        p, level = mean.clip(1e-9, 1 - 1e-9), log_t / pulls  # by Newton's method
        q = np.minimum(p + level + np.sqrt(level * (level + 2 * p)), 1 - 1e-10)
        for _ in range(4):
            excess = p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q)) - level
            q -= excess.clip(0) * q * (1 - q) / (q - p)
        return q


def run(work: Work) -> np.ndarray:
    agents = Agents(work.agent, len(work.rates), work.runs, work.steps)
    orders = work.orders(agents.rng)
    true_arm, rates = orders.ravel(), work.rates[orders].ravel()
    for step in range(work.steps):
        arms = agents.act()
        if work.table is None:
            agents.update(arms, agents.rng.random(work.runs) < rates[agents.first + arms])
        else:
            agents.update(arms, work.table[step][true_arm[agents.first + arms]])
    return work.regret(agents.pulls, orders)
