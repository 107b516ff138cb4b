"""AdsCTR-v0."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bandit_envs.data.options import CLICK_TABLE_OPTIONS, ReadOptions
from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State, without
from bandit_envs.problems.shuffling import draw_order, half_bits, row_at

if TYPE_CHECKING:
    from bandit_envs.data import Source

STAND_IN_ROWS = 10_000
STAND_IN_CLICKS = (1703, 1295, 728, 1196, 2695, 126, 1112, 2091, 952, 489)


def stand_in_table() -> np.ndarray:
    """Generate a table with the size and column sums of the well-known Ads file.

    The file itself has no licence, so it cannot be included.
    """
    generator = np.random.RandomState(0)  # NumPy has frozen this stream, unlike Generator's
    columns = [generator.permutation(STAND_IN_ROWS) < clicks for clicks in STAND_IN_CLICKS]
    return np.stack(columns, axis=1).astype(np.uint8)


@dataclass(frozen=True, kw_only=True, eq=False)
class Ads(Problem):
    """Replay a table of clicks, with a row for each visitor and a column for each ad.

    Showing ad a at step t pays the cell [t, a]. An arm's mean is the mean of its column, so regret
    is measured against the best fixed ad. The id is ``AdsCTR-v0``.

    Args:
        data: a path, a DataFrame or a 2-D array of 0 and 1. The default is a generated table of
            10,000 visitors and 10 ads.
        horizon: the number of steps in an episode. The default, and the most, is the number of
            visitors.
        shuffle: whether each episode meets the visitors in a new random order.
        **reading: the `ReadOptions` for a click table.
    """

    clicks: np.ndarray
    column_means: np.ndarray
    shuffle: bool

    #: The names that ``create`` takes in ``**reading``.
    reading_options = CLICK_TABLE_OPTIONS

    @classmethod
    def create(
        cls,
        *,
        data: "Source | None" = None,
        horizon: int | None = None,
        shuffle: bool = False,
        **reading: Any,
    ) -> Self:
        reading = ReadOptions.passed_to(Ads.create, reading, CLICK_TABLE_OPTIONS).given()
        shuffle = options.flag("shuffle", shuffle)
        if "transpose" in reading:
            options.flag("transpose", reading["transpose"])
        if data is None:
            options.only_with_data(**reading)
            clicks, labels, origin, report = stand_in_table(), None, "a generated stand-in", ""
        else:
            from bandit_envs.data import read_click_table

            table = read_click_table(data, **reading)
            clicks, labels, origin, report = table.clicks, table.labels, table.name, table.report
        rows, ads = clicks.shape
        return cls(
            clicks=np.ascontiguousarray(clicks),
            column_means=clicks.mean(axis=0),
            shuffle=shuffle,
            labels=options.arm_labels(labels, ads, "Ad"),
            horizon=options.horizon_within(horizon, rows, f"the table has {rows:,} rows"),
            longest_horizon=rows,
            origin=origin,
            report=report,
        )

    def start(self, backend: Backend) -> State:
        return draw_order(backend, len(self.clicks)) if self.shuffle else None

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return self.column_means

    def reward(self, backend: Backend, state: State, time: Array, arm: Array) -> Array:
        if not self.shuffle:
            return backend.pick(self.clicks[time], arm) == 1
        rows = len(self.clicks)
        return self.clicks[row_at(state, time, rows, half_bits(rows)), arm]

    @property
    def fixed_means(self) -> np.ndarray:
        return self.column_means

    def gymnax_params(self) -> dict[str, Any]:
        return without(super().gymnax_params(), "column_means")

    def derived_fields(self, xp: Any, params: Any) -> dict[str, Array]:
        return {"column_means": params.clicks.mean(axis=0, dtype=xp.float32)}
