"""The score of an agent's runs, kept in float64. Every way of running an agent reports here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.running.loop import Steps


@dataclass(frozen=True, eq=False, repr=False)
class AgentResults:
    """One agent's runs. Where the env reports no regret, the fields that need it are None."""

    steps: np.ndarray  # [checkpoints]
    reward: np.ndarray  # [runs, checkpoints], the mean since the previous checkpoint
    total_reward: np.ndarray  # [runs]
    pulls: np.ndarray  # [runs, arms]
    visitors: str  # agents with the same value met the same visitors, run by run
    regret: Any = None  # [runs, checkpoints], cumulative
    optimal: Any = None  # [runs, checkpoints], the share of pulls since the previous checkpoint
    optimal_pulls: Any = None  # [runs]

    @property
    def optimal_share(self) -> float:
        """Of all pulls in all runs."""
        return self.optimal_pulls.mean() / self.steps[-1]

    def __repr__(self) -> str:
        runs = f"{len(self.pulls):,} runs"
        if self.regret is None:
            return f"<{runs}, mean total reward {self.total_reward.mean():.4g}>"
        return f"<{runs}, mean regret {self.regret[:, -1].mean():.4g}>"


class Blocks(NamedTuple):
    """Sums over blocks of steps, each [blocks, runs]. With fixed means, the pulls give the rest."""

    reward: Any
    regret: Any = None
    optimal: Any = None
    pulls: Any = None  # [blocks, arms, runs], since the start of the run


class Tally:
    """Each run is added in the order of its steps. Threads may add different runs at once."""

    def __init__(
        self, name: str, checkpoints: np.ndarray, runs: int, arms: int, means: Any = None
    ) -> None:
        """``means`` are the arms' means if they never change. Regret is then exact."""
        self.name, self.checkpoints, self.runs, self.arms = name, checkpoints, runs, arms
        self.gaps = None if means is None else means.max() - np.asarray(means, np.float64)
        self.pulls = np.zeros((runs, arms), np.int64)
        self._regret = np.zeros((runs, len(checkpoints)))
        self._reward, self._optimal = (np.zeros_like(self._regret, np.float32) for _ in range(2))
        # Regret, reward and optimal pulls: until now, and until the latest checkpoint.
        self._totals, self._at_checkpoint = np.zeros((2, 3, runs))

    @staticmethod
    def bytes_per_run(checkpoints: int, arms: int) -> int:
        return 16 * checkpoints + 8 * arms + 48

    def add_runs(
        self, runs: range, blocks: Iterable[Steps], report: Callable[[int], None] | None = None
    ) -> None:
        """Add whole runs, as the blocks of their steps arrive."""
        time = 0
        for steps in blocks:
            self._add_steps(runs, time, steps)
            time += len(steps.arms)
            if report:
                report(steps.arms.size)

    def _add_steps(self, runs: range, time: int, steps: Steps) -> None:
        """Add the steps that follow the first ``time``."""
        end, rows = time + len(steps.arms), slice(runs.start, runs.stop)
        first, last = np.searchsorted(self.checkpoints, [time + 1, end])
        ends = np.append(self.checkpoints[first:last], end)
        starts = np.append(0, ends[:-1] - time)

        def sums(values: np.ndarray) -> np.ndarray:
            return np.add.reduceat(values, starts, axis=0, dtype=np.float64)

        if self.gaps is None:
            blocks = Blocks(sums(steps.rewards), sums(steps.regret), sums(steps.regret == 0))
            self.pulls[rows] += self._count(steps.arms, np.array([len(steps.arms)]))[0].T
        else:
            pulls = self._count(steps.arms, np.diff(ends, prepend=time)).cumsum(axis=0)
            blocks = Blocks(sums(steps.rewards), pulls=pulls + self.pulls[rows].T)
            self.pulls[rows] = blocks.pulls[-1].T
        self.add_blocks(runs, ends, blocks)

    def add_blocks(self, runs: range, ends: np.ndarray, blocks: Blocks) -> None:
        """Add blocks that end at these steps. No block may reach across a checkpoint."""
        rows = slice(runs.start, runs.stop)
        totals = np.zeros((3, *blocks.reward.shape))
        for row, sums in enumerate((blocks.regret, blocks.reward, blocks.optimal)):
            if sums is not None:
                totals[row] = sums
                totals[row, 0] += self._totals[row, rows]
                np.cumsum(totals[row], axis=0, out=totals[row])
        if self.gaps is not None:
            # Arm by arm, since a matrix product's rounding would depend on the number of runs.
            for arm, gap in enumerate(self.gaps):
                totals[0 if gap else 2] += blocks.pulls[:, arm] * (gap or 1.0)
        self._totals[:, rows] = totals[:, -1]
        if not np.isfinite(totals[1, -1]).all():
            raise ValueError(f"The environment paid {self.name} a reward that is NaN or infinite.")

        first, last = np.searchsorted(self.checkpoints, [ends[0], ends[-1] + 1])
        if first == last:
            return
        reached = self.checkpoints[first:last]
        if len(reached) < len(ends):
            totals = totals[:, np.searchsorted(ends, reached)]
        lengths = np.diff(reached, prepend=self.checkpoints[first - 1] if first else 0)
        self._regret[rows, first:last] = totals[0].T
        for row, curve in ((1, self._reward), (2, self._optimal)):
            since = np.diff(totals[row], axis=0, prepend=self._at_checkpoint[None, row, rows])
            curve[rows, first:last] = since.T / lengths
        self._at_checkpoint[:, rows] = totals[:, -1]

    def results(self, visitors: str) -> AgentResults:
        regret, reward, optimal = self._totals
        known = self._regret, self._optimal, optimal.astype(np.int64)
        if np.isnan(regret).any():
            return AgentResults(self.checkpoints, self._reward, reward, self.pulls, visitors)
        return AgentResults(self.checkpoints, self._reward, reward, self.pulls, visitors, *known)

    def _count(self, arms: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The pulls in blocks of these lengths: [blocks, arms, runs]."""
        shape = len(lengths), self.arms, arms.shape[1]
        block = np.repeat(np.arange(len(lengths)), lengths)[:, None]
        cells = (block * self.arms + arms) * shape[2] + np.arange(shape[2])
        return np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
