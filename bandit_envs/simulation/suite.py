"""The conditions on which `score` tries an agent.

Scores can be compared only within one version of the suite. Any change here needs a new version.
"""

from typing import Any, NamedTuple

import bandit_agents as agents

VERSION = 2
HORIZON = 10_000


class Condition(NamedTuple):
    about: str
    env_id: str
    options: dict[str, Any]
    standard: Any  # the agent that a course or a paper would use
    ours: Any  # the agent that we recommend
    batch: int = 1
    delay: int | None = None


def _drawn_rates(about: str, arms: int, prior: tuple[float, float], batch: int = 1) -> Condition:
    options = {"num_arms": arms, "prior": prior}
    thompson, gittins = agents.ThompsonSampling(), agents.Gittins()
    return Condition(about, "BernoulliBandit-v0", options, thompson, gittins, batch)


_SWAPS = [
    [0.3, 0.2, 0.1, 0.15],
    [0.1, 0.2, 0.3, 0.15],
    [0.1, 0.2, 0.15, 0.3],
    [0.3, 0.2, 0.1, 0.15],
]
#: A row for each kind of visitor. Most like the second thumbnail, and two kinds like another.
_AUDIENCES = [
    [0.10, 0.16, 0.12, 0.08],
    [0.04, 0.07, 0.05, 0.03],
    [0.15, 0.22, 0.17, 0.12],
    [0.06, 0.10, 0.07, 0.05],
    [0.08, 0.09, 0.17, 0.07],
    [0.05, 0.06, 0.05, 0.12],
]

CONDITIONS = {
    "low rates": _drawn_rates("10 arms with rates near 4%", 10, (8, 192)),
    "middling rates": _drawn_rates("10 arms with rates near 50%", 10, (10, 10)),
    "high rates": _drawn_rates("10 arms with rates near 90%", 10, (8, 1)),
    "many arms": _drawn_rates("100 arms with rates near 10%", 100, (2, 18)),
    "batches": _drawn_rates("10 arms near 10%, with rewards every 250 steps", 10, (5, 45), 250),
    "late clicks": _drawn_rates(
        "10 arms near 10%, with clicks 500 steps late", 10, (5, 45)
    )._replace(delay=500),
    "changing rates": Condition(
        "4 arms, of which the best changes three times",
        "PiecewiseBandit-v0",
        {"rates": _SWAPS},
        agents.SlidingWindowUCB(),
        agents.AdaptiveGittins(),
    ),
    "daily cycle": Condition(
        "5 arms whose rates rise and fall together, for four days",
        "TrafficBandit-v0",
        {"click_rates": [0.1, 0.05, 0.14, 0.08, 0.11], "day": 2_500, "launch": 0, "fatigue": 0},
        agents.ThompsonSampling(),
        agents.Gittins(),
    ),
    "context": Condition(
        "4 arms and 6 kinds of visitor, of which two have their own favourite",
        "ContextualThumbnailBandit-v0",
        {"click_rates": _AUDIENCES},
        agents.LinUCB(),
        agents.ContextualGittins(),
    ),
    "dirty features": Condition(
        "4 arms, and visitors with codes for missing values, a long tail and an idle counter",
        "bandit_envs.simulation.dirty_features:DirtyFeatures",
        {},
        agents.LinUCB(),
        agents.ContextualGittins(),
    ),
    "described arms": Condition(
        "6 thumbnails × 5 titles, with rates near 8%",
        "ThumbnailTitleBandit-v0",
        {"usual_rate": 0.08},
        agents.LinearThompson(),
        agents.ContextualGittins(),
    ),
    "campaigns": Condition(
        "10 ads that start and end, and reach only some of the visitors",
        "CampaignBandit-v0",
        {},
        agents.ThompsonSampling(),
        agents.Gittins(),
    ),
    "unequal slots": Condition(
        "8 ads for 3 slots, of which the lower ones are seen less",
        "PageBandit-v0",
        {"click_rates": [0.15, 0.3, 0.05, 0.2, 0.4, 0.1, 0.25, 0.12], "slots": [1, 0.6, 0.3]},
        agents.ThompsonSampling(),
        agents.ContextualGittins(),
    ),
    "cascade": Condition(
        "8 ads for 3 slots, which are read until the first click",
        "PageBandit-v0",
        {"cascade": True},
        agents.ThompsonSampling(),
        agents.Gittins(),
    ),
    "revenue": Condition(
        "5 offers that pay a click times a skewed amount",
        "RevenueBandit-v0",
        {},
        agents.GaussianThompson(),
        agents.RevenueGittins(),
    ),
    "adversary": Condition(
        "3 arms, with rewards that are set against a predictable agent",
        "AdversarialBandit-v0",
        {},
        agents.Exp3(),
        agents.ThompsonSampling(),
    ),
}
