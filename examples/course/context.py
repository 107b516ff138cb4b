"""When the best arm depends on the visitor, an agent that ignores the visitor has linear regret.

After Li et al. (2010).
"""

from bandit_agents import LinearThompson, LinUCB, ThompsonSampling
from bandit_envs.experiments import compare

agents = [LinUCB(), LinearThompson(), ThompsonSampling()]
compare("ContextualThumbnailBandit-v0", agents, runs=200).plot().savefig("context.png")
