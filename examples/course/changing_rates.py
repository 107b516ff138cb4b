"""When the rates jump, agents that forget recover sooner (after Garivier & Moulines, 2011)."""

from bandit_agents import AdaptiveGittins, DiscountedUCB, SlidingWindowUCB, ThompsonSampling
from bandit_envs.experiments import compare

agents = [ThompsonSampling(), SlidingWindowUCB(), DiscountedUCB(), AdaptiveGittins()]
figure = compare("PiecewiseBandit-v0", agents).plot()
for change in (1_000, 2_000, 3_000, 4_000):
    figure.axes[0].axvline(change, color="0.6", linestyle=":")
figure.savefig("changing_rates.png")
