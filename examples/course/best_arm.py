"""The chance of naming a wrong arm, against the budget of pulls.

After Karnin et al. (2013), and Lattimore & Szepesvári, chapter 33.
"""

import numpy as np
from matplotlib import pyplot

from bandit_agents import ABTest, SequentialHalving, TopTwoThompson
from bandit_envs.experiments import compare

agents = {
    "an even split": ABTest(explore_fraction=1),
    "sequential halving": SequentialHalving(),
    "top-two Thompson": TopTwoThompson(),
}
budgets, mistakes = [500, 1_000, 2_000, 3_000, 4_000], []
for budget in budgets:
    options = {"rates": np.linspace(0.1, 0.5, 10), "horizon": budget}
    results = compare("BernoulliBandit-v0", agents, env_kwargs=options, goal="best_arm", runs=4_000)
    mistakes.append(1 - results.summary().found_best)

pyplot.semilogy(budgets, mistakes, marker="o", label=list(agents))
pyplot.xlabel("Pulls")
pyplot.ylabel("Chance of naming a wrong arm")
pyplot.legend()
pyplot.savefig("best_arm.png")
