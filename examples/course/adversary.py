"""An adversary defeats any deterministic agent, while Exp3 stays under its bound.

After Auer et al. (2002b), and Lattimore & Szepesvári, chapter 11.
"""

import math

from bandit_agents import UCB1, Exp3, Random
from bandit_envs.experiments import compare

results = compare("AdversarialBandit-v0", [UCB1(), Random(), Exp3()], runs=200)
steps, arms = results.env.horizon, len(results.env.labels)
bound = 2 * math.sqrt((math.e - 1) * steps * arms * math.log(arms))

figure = results.plot()
figure.axes[0].axhline(bound, color="0.45", linewidth=1.2)
figure.axes[0].annotate("Exp3's bound", (0.98 * steps, 1.08 * bound), ha="right", fontsize=13)
figure.savefig("adversary.png")
