"""Campaigns, pages and late clicks in NumPy, vectorised over the runs.

Each takes its numbers from one of our problems, and returns the regret of each run.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Scores = Callable[[np.random.Generator, np.ndarray, np.ndarray, int], np.ndarray]


def thompson(rng: Any, clicks: np.ndarray, pulls: np.ndarray, steps_left: int) -> np.ndarray:
    return rng.beta(1 + clicks, 1 + pulls - clicks)


def gittins(rng: Any, clicks: np.ndarray, pulls: np.ndarray, steps_left: int) -> np.ndarray:
    n = pulls + 2
    p, z2 = (clicks + 1) / n, 2 * np.log1p(steps_left / (4 * n.shape[1]) / n)
    rise = np.sqrt(z2 * (p * (1 - p) * n + 0.05 * z2)) + z2 * (1 - 2 * p) / 3
    return p + rise / (n + 1 + 0.31 * z2)


def _start(p: Any, runs: int) -> Any:
    """A generator, the clicks and pulls, and where each run's row starts in a flat array."""
    clicks, pulls = np.zeros((2, runs, p.num_arms), np.float32)
    return np.random.default_rng(0), clicks, pulls, np.arange(runs) * p.num_arms


def campaign(p: Any, scores: Scores, runs: int) -> np.ndarray:
    (rng, clicks, pulls, first), regret = _start(p, runs), np.zeros(runs)
    rates, audiences, budgets = map(np.float32, (p.click_rates, p.audiences, p.budgets))
    for t in range(p.horizon):
        shares = audiences * ((p.starts <= t) & (t < p.ends))
        available = (rng.random(pulls.shape, np.float32) < shares) & (pulls < budgets)
        arms = (scores(rng, clicks, pulls, p.horizon - t) * available).argmax(1)
        pulls.ravel()[first + arms] += 1
        clicks.ravel()[first + arms] += rng.random(runs) < rates[arms]
        regret += (rates * available).max(1) - rates[arms]
    return regret


def page(p: Any, scores: Scores, runs: int) -> np.ndarray:
    """Slot by slot, as our problem is. It counts the regret only when a page ends."""
    (rng, clicks, pulls, first), regret = _start(p, runs), np.zeros(runs)
    best = np.sort(p.click_rates)[::-1][: len(p.slots)]
    best = 1 - np.prod(1 - best) if p.cascade else best @ np.sort(p.slots)[::-1]
    slot, is_free = np.zeros(runs, int), np.ones(pulls.shape, bool)
    for t in range(p.horizon):
        arms = (scores(rng, clicks, pulls, p.horizon - t) * is_free).argmax(1)
        chance, cells = p.slots[slot] * p.click_rates[arms], first + arms
        click = rng.random(runs) < chance
        pulls.ravel()[cells] += 1
        clicks.ravel()[cells] += click
        is_free.ravel()[cells] = False
        ended = (slot + 1 == len(p.slots)) | (click & p.cascade)
        is_free[ended], slot = True, (slot + 1) * ~ended
        regret += best * ended - chance
    return regret


def late_clicks(p: Any, scores: Scores, runs: int, delay: int) -> np.ndarray:
    """A pull counts after the mean delay. It takes no notice of pending pulls."""
    (rng, clicks, views, first), regret = _start(p, runs), np.zeros(runs)
    rates, on_the_way = p.click_rates, np.zeros((8 * delay, clicks.size), np.int8)
    shown = np.zeros((delay, runs), int)
    for t in range(p.horizon):
        arms = scores(rng, clicks, np.maximum(views, clicks), p.horizon - t).argmax(1)
        if t >= delay:
            views.ravel()[shown[t % delay]] += 1
        shown[t % delay] = cells = first + arms
        clicked = cells[rng.random(runs) < rates[arms]]
        on_the_way[(t - 1 + rng.geometric(1 / delay, len(clicked))) % len(on_the_way), clicked] += 1
        clicks += on_the_way[t % len(on_the_way)].reshape(clicks.shape)
        on_the_way[t % len(on_the_way)] = 0
        regret += rates.max() - rates[arms]
    return regret


PLAY: dict[str, Callable[..., np.ndarray]] = {
    "CampaignBandit-v0": campaign,
    "PageBandit-v0": page,
    "ThumbnailBandit-v0": late_clicks,
}
