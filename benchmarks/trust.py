"""Whether advice can be trusted: calibration, peeking, the time to a verdict, and intervals.

    python benchmarks/trust.py [--tests 1000] [--upworthy FILE] [PART ...]

Every figure comes from `advise` or `evaluate` on simulated data, whose truth is known. FILE is a
table of the Upworthy Research Archive, with the columns clickability_test_id, impressions, clicks.
"""

import argparse
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandit_agents import ABTest, ThompsonSampling
from bandit_envs.experiments import advise, compare, evaluate

Generator = np.random.Generator
VISITORS_A_DAY, DAYS = 1_000, 100
BINS = [0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1]


def totals(shown: Any, clicks: Any, **columns: Any) -> pd.DataFrame:
    variants = [f"V{n % np.shape(shown)[-1]}" for n in range(np.size(shown))]
    counts = {"impressions": np.ravel(shown), "clicks": np.ravel(clicks)}
    return pd.DataFrame({"variant": variants} | counts | columns)


def repeat(trial: Callable[..., Any], tests: int, *arguments: Any) -> list[Any]:
    """Run a trial with the seeds 0, 1, 2 and so on."""
    generators = map(np.random.default_rng, range(tests))
    with ProcessPoolExecutor() as pool:
        return list(pool.map(trial, generators, *([x] * tests for x in arguments), chunksize=10))


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def thin_test(rng: Generator) -> tuple[np.ndarray, ...]:
    """Two to six variants, of which about a third have under 100 impressions.

    The spread of their rates is not drawn from the prior that `advise` assumes.
    """
    variants = rng.integers(2, 7)
    rates = rng.uniform(0.005, 0.1) * rng.lognormal(0, rng.uniform(0.05, 0.45), variants)
    shown = np.where(rng.random(variants) < 1 / 3, rng.integers(0, 100, variants), 0)
    shown = np.where(shown, shown, rng.integers(1_000, 20_000, variants))
    return shown, rng.binomial(shown, rates), rates


def thinned(test: pd.DataFrame, rng: Generator) -> tuple[np.ndarray, ...]:
    """A random 0.5% to 20% of each variant's impressions. The whole test is the truth."""
    shown, clicks = test.impressions.to_numpy(), test.clicks.to_numpy()
    kept = (shown * np.exp(rng.uniform(np.log(0.005), np.log(0.2), len(shown)))).astype(int)
    return kept, rng.hypergeometric(clicks, shown - clicks, kept), clicks / shown


def calibration_table(tests: list[tuple[np.ndarray, ...]]) -> pd.DataFrame:
    frame = pd.concat(totals(*test[:2], test=n) for n, test in enumerate(tests))
    tops = [rates == rates.max() for _, _, rates in tests]
    is_best = pd.Series(np.concatenate([top / top.sum() for top in tops]))
    tables = {}
    for prior, options in {"pooled": {}, "uniform": {"alpha": 1}}.items():
        given = advise(frame, by="test", **options).summary().probability_best.to_numpy()
        bins = pd.cut(given, BINS, include_lowest=True)
        tables[prior] = pd.DataFrame(
            {
                "variants": is_best.groupby(bins, observed=False).size(),
                "given": pd.Series(given).groupby(bins, observed=False).mean(),
                "were best": is_best.groupby(bins, observed=False).mean(),
            }
        )
    return pd.concat(tables, axis="columns")


def calibration(options: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    tests = [thin_test(rng) for _ in range(4 * options.tests)]
    show("Simulated tests with thin variants", calibration_table(tests))
    if options.upworthy:
        real = pd.read_csv(options.upworthy).groupby("clickability_test_id")
        tests = [thinned(test, rng) for _, test in real for _ in range(4)]
        show("Upworthy tests, each thinned four times", calibration_table(tests))


def daily_test(rng: Generator, rates: list[float], drifts: bool, follows: bool) -> dict[str, Any]:
    """A look every day, until a winner is named."""
    shares, shown, clicks = np.full(len(rates), 1 / len(rates)), [], []
    found: dict[str, Any] = {"visitors": np.inf, "winner": None, "passed 95%": False}
    for day in range(1, DAYS + 1):
        level = 1 + drifts * 0.5 * np.sin(day / 2)
        shown.append(rng.multinomial(VISITORS_A_DAY, shares))
        clicks.append(rng.binomial(shown[-1], level * np.array(rates)))
        advice = advise(totals(shown, clicks, day=np.arange(day).repeat(len(rates))))
        found["passed 95%"] |= advice.probability_best.max() > 0.95
        if advice.winner:
            return found | {"visitors": day * VISITORS_A_DAY, "winner": advice.winner}
        if day == 5 and advice.leader == "V0":
            found["forecast"] = day * VISITORS_A_DAY + (advice.impressions_needed or np.inf)
        shares = advice.next_share if follows else shares
    return found


def peeking(options: argparse.Namespace) -> None:
    cases = {
        "2 variants, even split": ([0.04] * 2, False, False),
        "2 variants, drifting, next_share": ([0.04] * 2, True, True),
        "2 variants at 40%, drifting, next_share": ([0.4] * 2, True, True),
    }
    rows = {}
    for name, case in cases.items():
        runs = pd.DataFrame(repeat(daily_test, options.tests, *case))
        rows[name] = {"a winner": runs.winner.notna().mean(), "95%": runs["passed 95%"].mean()}
    show(f"Equal rates, a look on each of {DAYS} days", pd.DataFrame(rows).T)


def unknown_test(rng: Generator) -> dict[str, Any]:
    """Three variants whose rates are as far apart as those of an Upworthy test, the best first."""
    rates = sorted(0.04 * rng.lognormal(0, 0.24, 3), reverse=True)
    return daily_test(rng, rates, drifts=False, follows=True)


def verdicts(options: argparse.Namespace) -> None:
    rows = {}
    for name, follows in {"even split": False, "next_share": True}.items():
        runs = pd.DataFrame(repeat(daily_test, 2 * options.tests, [0.05, 0.04], False, follows))
        rows[name] = {
            "median visitors": runs.visitors.median(),
            "wrong winner": (runs.winner == "V1").mean(),
        }
    show("5% against 4%", pd.DataFrame(rows).T)


def forecasts(options: argparse.Namespace) -> None:
    runs = pd.DataFrame(repeat(unknown_test, options.tests))
    runs = runs[runs.forecast <= DAYS * VISITORS_A_DAY]
    done = (runs.visitors <= runs.forecast).mean()
    print(f"\nOf {len(runs)} tests led by the best on day 5, {done:.0%} ended within the forecast")


def visits(rng: Generator, stay: float, visitors: int = 2_000) -> pd.DataFrame:
    """Equal variants. Each visitor has a rate of their own, and comes about 8 times in 20 days.

    ``stay`` is the chance that a visit shows the visitor's own variant, and not a fresh draw.
    """
    user = np.repeat(np.arange(visitors), np.ceil(rng.lognormal(1.2, 1.3, visitors)).astype(int))
    own, fresh = rng.integers(2, size=visitors)[user], rng.integers(2, size=len(user))
    day = rng.integers(rng.integers(20, size=visitors)[user], 20)
    return pd.DataFrame(
        {
            "user_id": user,
            "date": pd.Timestamp("2026-03-01") + pd.to_timedelta(day, "D"),
            "variant": np.where(rng.random(len(user)) < stay, own, fresh),
            "click": rng.random(len(user)) < rng.beta(0.3, 4, visitors)[user],
        }
    )


def repeat_visitors_test(rng: Generator, stay: float) -> dict[str, bool]:
    log = visits(rng, stay)
    days = [log[log.date <= today] for today in log.date.drop_duplicates()]
    return {
        "a look every day": any(advise(so_far).winner for so_far in days),
        "finished=True": advise(log, finished=True).winner is not None,
        "rows as independent, one look": advise(log, visitor=False).winner is not None,
    }


def repeat_visitors(options: argparse.Namespace) -> None:
    rows = {
        f"a visit keeps its variant in {stay:.1%}": pd.DataFrame(
            repeat(repeat_visitors_test, options.tests, stay)
        ).mean()
        for stay in (1, 0.995, 0.8, 0)
    }
    show("Equal variants and repeat visitors: a winner is named", pd.DataFrame(rows).T)


def finished_test(rng: Generator, rates: list[float]) -> str | None:
    shown = np.full(len(rates), 10_000)
    return advise(totals(shown, rng.binomial(shown, rates)), finished=True).winner


def finished_revenue(rng: Generator, share: float) -> bool:
    log = pd.DataFrame(
        {"variant": 1 * (rng.random(20_000) < share), "revenue": orders(rng, 20_000, 1)}
    )
    return advise(log, finished=True).winner is not None


def finished(options: argparse.Namespace) -> None:
    for share in (0.5, 0.1):
        named = np.mean(repeat(finished_revenue, 4 * options.tests, share))
        print(
            f"One look at equal revenue, {share:.0%} of it on A: a winner is named in {named:.1%}"
        )
    cases = [0.04] * 2, [0.04] * 5, [0.048, 0.04]
    for rates in cases:
        named = np.mean([w is not None for w in repeat(finished_test, 8 * options.tests, rates)])
        print(f"One look at 10,000 visitors each, rates {rates}: a winner is named in {named:.1%}")


def orders(rng: Generator, visitors: int, sigma: float, lift: float = 0) -> np.ndarray:
    """3% of visitors buy, and an order is log-normal with a mean of 50."""
    buys = rng.random(visitors) < 0.03 * (1 + lift)
    return buys * rng.lognormal(np.log(50) - sigma**2 / 2, sigma, visitors)


def revenue_test(rng: Generator, visitors: int, sigma: float) -> dict[str, bool]:
    a, b = orders(rng, visitors, sigma), orders(rng, visitors, sigma, lift=0.2)
    log = pd.DataFrame({"variant": np.repeat(["A", "B"], visitors), "revenue": np.append(a, b)})
    row = advise(log, reward="revenue").summary().loc["B"]
    return {
        "mean": row.rate_low <= 1.8 <= row.rate_high,
        "lift": row.lift_low <= 0.2 <= row.lift_high,
        "t-interval of the mean": abs(b.mean() - 1.8) <= 1.96 * b.std() / np.sqrt(visitors),
    }


def equal_revenue(rng: Generator) -> bool:
    """A is shown to a tenth, and sells rarer and larger orders with the same mean. 20 looks."""
    is_a = rng.random(40_000) < 0.1
    revenue = np.where(is_a, 4 * orders(rng, len(is_a), 1.5, -0.75), orders(rng, len(is_a), 1))
    log = pd.DataFrame(
        {"variant": pd.Categorical.from_codes(1 - is_a, ["A", "B"]), "revenue": revenue}
    )
    return any(advise(log[:rows], reward="revenue").winner for rows in range(2_000, 40_001, 2_000))


def amounts(options: argparse.Namespace) -> None:
    rows = {
        f"{visitors:,} visitors a variant, sigma {sigma}": pd.DataFrame(
            repeat(revenue_test, options.tests, visitors, sigma)
        ).mean()
        for visitors in (500, 5_000, 50_000)
        for sigma in (1, 1.5, 2)
    }
    show("Revenue: how often a 95% interval holds the truth", pd.DataFrame(rows).T)
    named = np.mean(repeat(equal_revenue, options.tests))
    print(f"Equal revenue of unequal skew: a winner is named in {named:.1%}")


def bandit_log(rng: Generator, rates: np.ndarray, rows: int, rarest: float) -> pd.DataFrame:
    """``rates`` has a row for each of two kinds of visitor, who mostly get different arms."""
    shares = np.array([[0.8 - rarest, rarest, 0.2], [0.2, 0.8 - rarest, rarest]])
    kind = rng.integers(2, size=rows)
    arm = (rng.random(rows)[:, None] > shares.cumsum(axis=1)[kind]).sum(axis=1)
    click = rng.random(rows) < rates[kind, arm]
    return pd.DataFrame({"arm": arm, "click": click, "propensity": shares[kind, arm]})


def equal_bandit(rng: Generator) -> bool:
    """Two of the arms are best for the visitors who seldom get them. 20 looks."""
    log = bandit_log(rng, np.array([[0.05, 0.09, 0.01], [0.05, 0.01, 0.09]]), 40_000, 0.02)
    return any(advise(log[:rows]).winner for rows in range(2_000, 40_001, 2_000))


def is_refused(log: pd.DataFrame) -> bool:
    try:
        advise(log)
    except ValueError:
        return True
    return False


def weighted_test(rng: Generator, rows: int, rarest: float) -> dict[str, bool]:
    rates = np.array([[0.03], [0.07]]) * rng.lognormal(0, 0.3, (2, 3))
    log = bandit_log(rng, rates, rows, rarest)
    with warnings.catch_warnings(action="ignore"):
        row = evaluate(log).loc["uniform"]
    terms, truth = log.click / 3 / log.propensity, rates.mean()
    return {k: row[f"{k}_low"] <= truth <= row[f"{k}_high"] for k in ("ips", "snips", "dr")} | {
        "normal interval of IPS": abs(terms.mean() - truth) <= 1.96 * terms.std() / np.sqrt(rows),
        "too few": row.too_few,
        "advise refuses it": is_refused(log),
    }


def off_policy(options: argparse.Namespace) -> None:
    rows = {
        f"{size:,} rows, propensities from {rarest}": pd.DataFrame(
            repeat(weighted_test, options.tests, size, rarest)
        ).mean()
        for size in (2_000, 20_000)
        for rarest in (0.1, 0.01, 0.002)
    }
    show("A bandit's log: how often a 95% interval holds the truth", pd.DataFrame(rows).T)
    named = np.mean(repeat(equal_bandit, options.tests))
    print(f"Equal rates in a bandit's log: a winner is named in {named:.1%}")


def simulated_gain(options: argparse.Namespace) -> None:
    """The gain of a bandit over an A/B test, from a file whose true rates are known."""
    rng, gains = np.random.default_rng(0), []
    agents = {"A/B": ABTest(), "bandit": ThompsonSampling()}
    for seed in range(options.tests // 5):
        rates = 0.015 * rng.lognormal(0, 0.24, 5)  # as in an Upworthy test
        data = totals(np.full(5, 3_000), rng.binomial(3_000, rates))
        sources = {
            "true rates": {"click_rates": rates},
            "drawn rates": {"data": data},
            "exact_rates=True": {"data": data, "exact_rates": True},
        }
        regret = {
            name: compare(
                "ThumbnailBandit-v0",
                agents,
                runs=64,
                seed=seed,
                env_kwargs=kwargs,
                horizon=50_000,
                progress=False,
            )
            .summary()
            .regret
            for name, kwargs in sources.items()
        }
        gains.append({name: each["A/B"] - each["bandit"] for name, each in regret.items()})
    show("Clicks that a bandit gains over an A/B test", pd.DataFrame(gains).agg(["mean", "sem"]))


PARTS = {
    part.__name__: part
    for part in (
        calibration,
        peeking,
        verdicts,
        forecasts,
        repeat_visitors,
        finished,
        amounts,
        off_policy,
        simulated_gain,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--tests", type=int, default=1000)
    parser.add_argument("--upworthy", type=Path)
    arguments = parser.parse_args()
    for name in arguments.parts:
        PARTS[name](arguments)
