"""A list that is read from the top until the first click (after Kveton et al., 2015).

With the ads that are on the page masked, UCB1 and KL-UCB are the paper's CascadeUCB1 and
CascadeKL-UCB.
"""

from bandit_agents import KLUCB, UCB1, Gittins, ThompsonSampling
from bandit_envs.experiments import compare

page = {"click_rates": [0.2] * 2 + [0.05] * 14, "slots": 2, "cascade": True}
agents = {
    "CascadeUCB1": UCB1(c=1.5**0.5),
    "CascadeKL-UCB": KLUCB(),
    "ThompsonSampling": ThompsonSampling(),
    "Gittins": Gittins(),
}
results = compare("PageBandit-v0", agents, env_kwargs=page, horizon=18_000, runs=100)
results.plot().savefig("cascades.png")
