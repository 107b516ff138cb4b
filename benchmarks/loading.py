"""Loading time and memory against a bare ``pandas.read_csv``, and how they grow with the size.

    python benchmarks/loading.py [--repeats 3] [--scale 1] [CASE ...]

Each reader and file gets a fresh process. Memory is the rise of its resident size during the first
load, sampled every millisecond, and time is the least of the later loads. The data is made up.
"""

import argparse
import tempfile
import threading
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from bandit_envs.data import read_click_table, read_labelled, read_totals
from bandit_envs.problems import make_problem


def click_table(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    clicks = (rng.random((rows, 10)) < 0.1).astype(np.uint8)
    return pd.DataFrame(clicks, columns=[f"Ad {ad}" for ad in range(1, 11)])


def click_log(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    clicks = (rng.random(rows) < 0.04).astype(np.uint8)
    return pd.DataFrame({"arm": rng.integers(20, size=rows), "click": clicks})


def revenue_log(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Names for arms, and two columns in which nearly every cell is different."""
    return pd.DataFrame(
        {
            "timestamp": (np.datetime64("2026-03-01") + np.arange(rows).astype("m8[s]")).astype(
                str
            ),
            "variant": pd.Categorical.from_codes(rng.integers(5, size=rows), list("ABCDE")),
            "reward": rng.exponential(10, rows).round(6),
        }
    )


def event_log(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """One view in five is followed by a click of the same visitor."""
    views = revenue_log(rows * 5 // 6, rng).drop(columns="reward").assign(event="view")
    views["user_id"] = rng.permutation(len(views))
    clicks = views.sample(rows - len(views), random_state=rng).assign(event="click")
    return pd.concat([views, clicks]).sort_index(kind="stable")


def ratings(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """1,000 films over three years."""
    return pd.DataFrame(
        {
            "userId": np.sort(rng.integers(rows // 20, size=rows)),
            "movieId": rng.integers(1000, size=rows),
            "rating": rng.integers(1, 11, rows) / 2,
            "timestamp": rng.integers(1_700_000_000, 1_800_000_000, rows),
        }
    )


def daily_report(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """100 ads a day."""
    impressions = rng.integers(500, 90_000, rows)
    return pd.DataFrame(
        {
            "Day": np.datetime64("2000-01-01") + (np.arange(rows) // 100).astype("m8[D]"),
            "Ad": [f"Ad {row % 100}" for row in range(rows)],
            "Impressions": impressions,
            "Clicks": rng.binomial(impressions, 0.03),
            "Cost": rng.exponential(50, rows).round(2),
        }
    )


def labelled(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    features = pd.DataFrame(rng.normal(size=(rows, 20)).round(4)).add_prefix("x")
    return features.assign(label=rng.choice(["low", "middle", "high"], rows))


def ads_as_rows(visitors: int, rng: np.random.Generator) -> pd.DataFrame:
    """It grows by its columns."""
    clicks = pd.DataFrame((rng.random((50, visitors)) < 0.1).astype(np.uint8)).add_prefix("user ")
    return clicks.rename(index="Ad {}".format).reset_index(names="ad")


def read_log(path: Path) -> Any:
    return make_problem("LogReplay-v0", data=path)


CASES = {
    "click-table": (click_table, read_click_table, 1_000_000),
    "click-log": (click_log, read_log, 10_000_000),
    "revenue-log": (revenue_log, read_log, 10_000_000),
    "event-log": (event_log, read_log, 3_000_000),
    "ratings": (ratings, read_log, 3_000_000),
    "daily-report": (daily_report, read_totals, 1_000_000),
    "labelled": (labelled, read_labelled, 1_000_000),
    "ads-as-rows": (ads_as_rows, read_click_table, 40_000),
}


def peak_megabytes(work: Callable[[], Any]) -> float:
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.001):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    work()
    done.set()
    return (max(sizes) - sizes[0]) / 1e6


def measure(read: Callable[[Path], Any], path: Path, repeats: int) -> tuple[float, float]:
    """Seconds and megabytes of a load, after a small one that loads the libraries' tables."""
    read(path.with_name("tiny.csv"))
    megabytes = peak_megabytes(lambda: read(path))
    return min(timeit.repeat(lambda: read(path), number=1, repeat=repeats)), megabytes


def megabytes_of_runs(rows: int, runs: int) -> float:
    """Compilation included. Each run has its own order of the rows."""
    from bandit_agents import UCB1
    from bandit_envs.experiments import compare

    table = click_table(rows, np.random.default_rng(0)).to_numpy()
    options = {"data": table, "shuffle": True, "horizon": 1000}
    return peak_megabytes(lambda: compare("AdsCTR-v0", [UCB1()], runs=runs, env_kwargs=options))


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run(case: str, scale: float, repeats: int, folder: Path) -> dict[str, Any]:
    make, read, rows = CASES[case]
    rows = int(rows * scale)
    tiny, tenth, full = (folder / name for name in ("tiny.csv", "tenth.csv", "full.csv"))
    for path, size in [(tiny, 1000), (tenth, rows // 10), (full, rows)]:
        make(size, np.random.default_rng(0)).to_csv(path, index=False)
    bare = in_fresh_process(measure, pd.read_csv, full, repeats)
    ours = in_fresh_process(measure, read, full, repeats)
    small = in_fresh_process(measure, read, tenth, repeats)
    return {
        "case": case,
        "size": f"{rows:,}",
        "seconds": ours[0],
        "MB": ours[1],
        "time / pandas": ours[0] / bare[0],
        "memory / pandas": ours[1] / bare[1],
        "time / a tenth": ours[0] / small[0],
        "memory / a tenth": ours[1] / small[1],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sizes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table = [run(case, options.scale, options.repeats, Path(folder)) for case in options.cases]
    print(pd.DataFrame(table).round(2).to_string(index=False))
    if "click-table" in options.cases:
        rows = int(1_000_000 * options.scale)
        few, many = (in_fresh_process(megabytes_of_runs, rows, runs) for runs in (10, 1000))
        print(
            f"compare on a table of {rows / 1e5:g} MB: {few:.0f} MB for 10 runs, and {many:.0f} MB "
            f"for 1,000 ({many / few:.2f} times)"
        )
