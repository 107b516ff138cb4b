"""Regret that grows with the logarithm of time, beside the Lai-Robbins lower bound.

On a logarithmic axis it is a straight line (after Auer et al., 2002, and Garivier & Cappé, 2011).
"""

import numpy as np

from bandit_agents import KLUCB, UCB1, ThompsonSampling, UCB1Tuned
from bandit_envs.experiments import compare

results = compare(
    "BernoulliBandit-v0",
    [UCB1(), UCB1Tuned(), KLUCB(), ThompsonSampling()],
    env_kwargs={"rates": [0.6, 0.4], "horizon": 100_000},
    checkpoints=np.geomspace(1, 100_000, 60),
    runs=200,
)
figure = results.plot(bound=True)
figure.axes[0].set(xscale="log", xlim=(10, 100_000))
figure.savefig("logarithmic_regret.png")
