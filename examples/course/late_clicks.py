"""Clicks come 500 steps late on average, and misses are never reported. How long should you wait?

While an agent waits, it knows of some clicks but of no misses, so its estimates are too high.
"""

import numpy as np
from matplotlib import pyplot

from bandit_agents import Gittins, ThompsonSampling
from bandit_envs.experiments import compare

agents, waits = [ThompsonSampling(), Gittins()], [10, 100, 500, 1_000, 2_000, 4_000]
options = {"env_kwargs": {"click_rates": [0.1, 0.05, 0.03]}, "delay": 500, "runs": 1_000}
races = [compare("ThumbnailBandit-v0", agents, wait=wait, **options) for wait in waits]
regrets = np.array([each.summary().regret for each in races])

pyplot.semilogx(waits, regrets, marker="o", label=list(races[0]))
pyplot.axvline(500, color="0.45", linestyle=":", label="the mean delay")
pyplot.xlabel("Steps before a pull with no click counts as a miss")
pyplot.ylabel("Regret after 10,000 steps")
pyplot.ylim(bottom=0)
pyplot.legend()
pyplot.savefig("late_clicks.png")
