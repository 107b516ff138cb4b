"""Regret when the rewards come in batches (after Chapelle & Li, 2011)."""

from matplotlib import pyplot

from bandit_agents import UCB1, Gittins, ThompsonSampling
from bandit_envs.experiments import compare

agents, batches = [UCB1(), ThompsonSampling(), Gittins()], [1, 10, 100, 300, 1_000, 3_000]
races = [compare("BernoulliBandit-v0", agents, horizon=10_000, batch=n, runs=200) for n in batches]

pyplot.loglog(batches, [each.summary().regret for each in races], marker="o", label=list(races[0]))
pyplot.xlabel("Steps in a batch")
pyplot.ylabel("Regret after 10,000 steps")
pyplot.legend()
pyplot.savefig("late_rewards.png")
