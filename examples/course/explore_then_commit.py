"""Explore-then-commit against UCB, as the gap between two arms grows.

No one length of the test suits every gap (after Lattimore & Szepesvári, chapters 6 and 7).
"""

import numpy as np
from matplotlib import pyplot

from bandit_agents import UCB1, ABTest
from bandit_envs.experiments import compare

HORIZON = 1_000
agents = {f"{m} pulls each, then commit": ABTest(2 * m / HORIZON) for m in (25, 50, 100)}
agents["UCB"] = UCB1(c=2)

gaps, regret = np.linspace(0, 1, 21), []
for gap in gaps:
    options = {"means": [0, -gap], "horizon": HORIZON}
    results = compare("GaussianBandit-v0", agents, env_kwargs=options, runs=4_000, checkpoints=1)
    regret.append(results.summary().regret)

pyplot.plot(gaps, regret, label=list(agents))
pyplot.xlabel("Gap between the two means")
pyplot.ylabel(f"Regret after {HORIZON:,} steps")
pyplot.legend()
pyplot.savefig("explore_then_commit.png")
