"""Campaigns, pages and late clicks: the regret on random problems, and the speed against NumPy.

python benchmarks/ad_serving.py [--only regret|speed] [--seed 0]
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from baselines import ads_by_hand
from scipy.stats import gmean
from timing import speed_ratio

from bandit_agents import ContextualGittins, Gittins, ThompsonSampling, ops
from bandit_envs.experiments import compare
from bandit_envs.problems import make_problem

PROBLEMS, RUNS = 8, 128
Rng = np.random.Generator


def random_rates(rng: Rng, ads: int) -> np.ndarray:
    usual, likeness = rng.choice([0.02, 0.04, 0.1, 0.25]), rng.choice([2, 4, 8])
    return rng.beta(likeness, likeness * (1 - usual) / usual, ads)


def random_campaign(rng: Rng, ads: int = 0, horizon: int = 20_000) -> dict[str, Any]:
    """The first ad is always available. The others turn over, have audiences, or both."""
    ads, kind = ads or rng.integers(6, 30), rng.integers(3)
    starts = rng.integers(-horizon // 4, horizon * 0.9, ads).clip(0)
    ends = starts + rng.integers(horizon // 5, horizon // 2, ads)
    audiences = rng.uniform(0.3, 0.8, ads)
    starts[0], ends[0], audiences[0] = 0, horizon, 1
    options = {"click_rates": random_rates(rng, ads), "horizon": horizon}
    if kind != 0:
        options |= {"starts": starts, "ends": ends}
    return options if kind == 1 else options | {"audiences": audiences}


def random_page(rng: Rng) -> dict[str, Any]:
    seen = rng.uniform(0.4, 0.8) ** np.arange(rng.integers(2, 6))
    return {"click_rates": random_rates(rng, rng.integers(6, 31)), "slots": seen, "horizon": 20_000}


def random_cascade(rng: Rng) -> dict[str, Any]:
    return random_page(rng) | {"slots": rng.integers(2, 5), "cascade": True}


class Held:
    """An agent that learns each reward ``hold`` steps late, and knows of its pending pulls."""

    def __init__(self, agent: Any, hold: int) -> None:
        self.agent, self.hold = agent, hold

    def init(self, key: Any, spec: Any) -> Any:
        held = jnp.full(self.hold, -1), jnp.zeros(self.hold)
        return self.agent.init(key, spec), jnp.zeros(spec.num_arms, int), held, 0

    def act(self, key: Any, state: Any, obs: Any) -> Any:
        learned, pending, *_ = state
        if hasattr(self.agent, "note_pulls"):
            learned = self.agent.note_pulls(learned, obs, pending)
        return self.agent.act(key, learned, obs)

    def update(self, state: Any, obs: Any, arm: Any, reward: Any) -> Any:
        learned, pending, (arms, rewards), place = state
        due = partial(self.agent.update, learned, obs, arms[place], rewards[place])
        learned = ops.replaced_if(arms[place] >= 0, learned, due)
        pending = ops.add_at(ops.add_at(pending, arm, 1), arms[place], -1)
        held = arms.at[place].set(arm), rewards.at[place].set(reward)
        return learned, pending, held, (place + 1) % self.hold


def regret(env_id: str, options: dict[str, Any], agent: Any, **late: int) -> float:
    results = compare(env_id, {"": agent}, env_kwargs=options, runs=RUNS, progress=False, **late)
    return results[""].regret[:, -1].mean()


def against_thompson(env_id: str, draw: Callable[[Rng], Any], agent: Any, rng: Rng) -> float:
    options = draw(rng)
    return regret(env_id, options, agent) / regret(env_id, options, ThompsonSampling())


def against_holding(agent: Any, rng: Rng) -> float:
    """The best arm's rate is 1.5 to 4 times each other's."""
    others = rng.uniform(1 / 4, 1 / 1.5, rng.integers(2, 6))
    rates = rng.choice([0.1, 0.2, 0.5]) * np.append(others, 1)
    options, delay = {"click_rates": rates}, int(rng.choice([200, 500, 1_000]))
    held = regret("ThumbnailBandit-v0", options, Held(agent, 4 * delay))
    return regret("ThumbnailBandit-v0", options, agent, delay=delay) / held


def print_regrets(seed: int) -> None:
    print(f"Ratios of regret on {PROBLEMS} problems: their geometric mean, least and greatest")
    campaign, page = (partial(against_thompson, x) for x in ("CampaignBandit-v0", "PageBandit-v0"))
    for title, ratio in {
        "campaigns, Gittins": partial(campaign, random_campaign, Gittins()),
        "unequal slots, ContextualGittins": partial(page, random_page, ContextualGittins()),
        "cascades, Gittins": partial(page, random_cascade, Gittins()),
        "late clicks, Thompson": partial(against_holding, ThompsonSampling()),
        "late clicks, Gittins": partial(against_holding, Gittins()),
    }.items():
        ratios = [ratio(np.random.default_rng([seed, each])) for each in range(PROBLEMS)]
        print(f"| {title} | {gmean(ratios):.2f} | {min(ratios):.2f} | {max(ratios):.2f} |")


def print_speeds(seed: int) -> None:
    print("Times as fast as NumPy, for Thompson sampling and Gittins")
    rng, steps = np.random.default_rng(seed), 4_000
    for ads, slots, delay, runs in [(8, 3, 50, 100), (10, 3, 500, 1_000), (100, 10, 500, 500)]:
        fixed = {"click_rates": random_rates(rng, ads), "horizon": steps}
        campaign = random_campaign(rng, ads, steps) | {"budgets": [None] + [steps // 4] * (ads - 1)}
        for title, env_id, options, late in [
            ("campaign", "CampaignBandit-v0", campaign, {}),
            ("page", "PageBandit-v0", fixed | {"slots": 0.7 ** np.arange(slots)}, {}),
            ("cascade", "PageBandit-v0", fixed | {"slots": slots, "cascade": True}, {}),
            ("late clicks", "ThumbnailBandit-v0", fixed, {"delay": delay}),
        ]:
            problem, by_hand = make_problem(env_id, **options), ads_by_hand.PLAY[env_id]
            ratios = [
                speed_ratio(
                    partial(compare, problem, [agent], runs=runs, progress=False, **late),
                    partial(by_hand, problem, scores, runs, **late),
                )
                for agent, scores in [
                    (ThompsonSampling(), ads_by_hand.thompson),
                    (Gittins(), ads_by_hand.gittins),
                ]
            ]
            print(f"| {title} | {ads} ads, {runs:,} runs | {ratios[0]:.1f} | {ratios[1]:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["regret", "speed"])
    parser.add_argument("--seed", type=int, default=0, help="chooses the problems")
    arguments = parser.parse_args()
    if arguments.only != "speed":
        print_regrets(arguments.seed)
    if arguments.only != "regret":
        print_speeds(arguments.seed)
