"""With features, regret grows with their number, and hardly with the number of arms.

After Lattimore & Szepesvári, chapter 19.
"""

from bandit_agents import UCB1, LinearThompson, LinUCB
from bandit_envs.experiments import sweep

grid, ax = {"num_arms": [4, 8, 16, 32, 64, 128]}, None
for agent in (UCB1(), LinUCB(), LinearThompson()):
    study = sweep("LinearBandit-v0", agent, grid, env_kwargs={"redraw": False}, runs=64)
    figure = study.plot("regret", ax=ax)
    ax = figure.axes[0]
figure.savefig("linear.png")
