"""Replaying a log gives what an agent would have earned online (after Li et al., 2011)."""

import gymnasium as gym
import numpy as np
import pandas as pd
from matplotlib import pyplot

from bandit_agents import EpsilonGreedy, LinearThompson, LinUCB, Random
from bandit_envs.experiments import compare, evaluate

ENV, ROWS, ARMS = "ContextualThumbnailBandit-v0", 80_000, 4

env, rows = gym.make(f"bandit_envs:{ENV}", horizon=ROWS), []
obs, _ = env.reset(seed=0)
for arm in np.random.default_rng(1).integers(ARMS, size=ROWS):  # a log of random choices
    visitor = f"kind {obs.argmax()}"
    obs, click, *_ = env.step(arm)
    rows.append((visitor, arm, click))
log = pd.DataFrame(rows, columns=["visitor", "arm", "click"])

agents = {
    type(each).__name__: each for each in (Random(), EpsilonGreedy(), LinearThompson(), LinUCB())
}
offline = evaluate(log, agents, context=["visitor"], runs=3).loc[list(agents)]
online = compare(ENV, agents, horizon=ROWS // ARMS, runs=100).summary().total_reward * ARMS / ROWS

for name, row in offline.iterrows():
    errors = [[row.snips - row.snips_low], [row.snips_high - row.snips]]
    pyplot.errorbar(online[name], row.snips, errors, fmt="o", label=name)
pyplot.axline((0.06, 0.06), slope=1, color="0.6")
pyplot.xlabel("Click rate online")
pyplot.ylabel("Click rate by replay, with its 95% interval")
pyplot.legend()
pyplot.savefig("offline_evaluation.png")
