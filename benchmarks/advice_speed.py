"""The time of `advise` and `evaluate`, against the few lines that an analyst would write.

    python benchmarks/advice_speed.py [--repeats 3]

Those lines do less: they sum over days, use a uniform prior with 10,000 draws, and give neither a
verdict nor a forecast. Both sides start from a CSV file. The data is made up.
"""

import argparse
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bandit_envs.experiments import advise, evaluate

RNG = np.random.default_rng(0)


def report(tests: int, days: int) -> pd.DataFrame:
    dates = pd.date_range("2026-03-01", periods=days)
    index = pd.MultiIndex.from_product([range(tests), dates, list("ABCDE")])
    shown = RNG.integers(2_000, 4_000, len(index))
    frame = pd.DataFrame({"impressions": shown, "clicks": RNG.binomial(shown, 0.02)}, index)
    return frame.reset_index(names=["test", "date", "variant"])


def log(rows: int, **columns: object) -> pd.DataFrame:
    arms, clicks = RNG.integers(5, size=rows), (RNG.random(rows) < 0.04).astype(int)
    return pd.DataFrame({"variant": arms, "click": clicks} | columns)


def calculator(shown: pd.Series, clicks: pd.Series) -> tuple[np.ndarray, ...]:
    draws = RNG.beta(1 + clicks, 1 + shown - clicks, (10_000, len(shown)))
    ends = [np.quantile(each, [0.025, 0.975], axis=0) for each in (draws, draws / draws[:, :1])]
    return np.bincount(draws.argmax(axis=1)) / len(draws), *ends


def by_hand_on_totals(path: Path) -> list[object]:
    sums = pd.read_csv(path).groupby(["test", "variant"])[["impressions", "clicks"]].sum()
    return [calculator(test.impressions, test.clicks) for _, test in sums.groupby("test")]


def by_hand_on_a_log(path: Path) -> object:
    clicks = pd.read_csv(path).groupby("variant").click
    return calculator(clicks.size(), clicks.sum())


def by_hand_on_visitors(path: Path) -> object:
    """It only counts the visitors of each variant, and those who clicked."""
    visitors = pd.read_csv(path).groupby("user_id").agg({"variant": "first", "click": "max"})
    return visitors.groupby("variant").click.agg(["size", "sum"])


def by_hand_off_policy(path: Path, of_the_row: bool) -> list[float]:
    rows = pd.read_csv(path)
    chosen = rows.apply(by_device, axis="columns") if of_the_row else pd.Series(0, rows.index)
    weights = (chosen == rows.variant) / rows.propensity
    model = rows.groupby("variant").click.mean()
    ips = weights * rows.click
    dr = chosen.map(model) + weights * (rows.click - rows.variant.map(model))
    return [ips.mean(), ips.sem(), ips.sum() / weights.sum(), dr.mean(), dr.sem()]


def by_device(row: pd.Series) -> int:
    return 1 if row["device"] == "phone" else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats, size = parser.parse_args().repeats, 1_000_000
    times = (np.datetime64("2026-03-01T00:00:00") + np.arange(size)).astype(str)
    visitors = RNG.integers(size, size=2 * size)
    weighted = log(size, propensity=0.2, device=RNG.choice(["phone", "laptop"], size))
    cases = {
        "advise: 5 variants": (report(1, 1), advise, by_hand_on_totals),
        "advise: 5 variants, 100 days": (report(1, 100), advise, by_hand_on_totals),
        "advise: 1,000 tests": (
            report(1000, 1).drop(columns="date"),
            partial(advise, by="test"),
            by_hand_on_totals,
        ),
        "advise: a log of a million rows": (log(size), advise, by_hand_on_a_log),
        "advise: the same, with timestamps": (log(size, timestamp=times), advise, by_hand_on_a_log),
        "advise: two million, with visitors too": (
            log(2 * size, timestamp=times.repeat(2), variant=visitors % 5, user_id=visitors),
            advise,
            by_hand_on_visitors,
        ),
        "evaluate: a million rows, one arm": (
            weighted,
            partial(evaluate, policies={"0": 0}),
            partial(by_hand_off_policy, of_the_row=False),
        ),
        "evaluate: the same, a function": (
            weighted,
            partial(evaluate, policies={"mine": by_device}),
            partial(by_hand_off_policy, of_the_row=True),
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (frame, *ways) in cases.items():
            frame.to_csv(path := Path(folder) / "data.csv", index=False)
            ours, theirs = (
                min(timeit.repeat(partial(way, path), number=1, repeat=repeats)) for way in ways
            )
            print(f"{name:40} {ours:8.3f} s {theirs / ours:6.2f} times as fast as by hand")
