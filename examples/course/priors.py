"""Thompson sampling with the right prior for each arm, and with a uniform one.

What you know beforehand saves early mistakes (after Russo et al., 2018, section 6.1).
"""

from bandit_agents import ThompsonSampling
from bandit_envs.experiments import compare

alphas, betas = [1, 1, 1], [50, 100, 200]
results = compare(
    "BernoulliBandit-v0",
    {"the right prior": ThompsonSampling(alphas, betas), "a uniform prior": ThompsonSampling()},
    env_kwargs={"prior": list(zip(alphas, betas, strict=True))},
    runs=10_000,
)
results.plot("regret_per_step").savefig("priors.png")
