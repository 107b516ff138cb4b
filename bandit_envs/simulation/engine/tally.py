"""Adding up the rewards and regret of an agent's runs, in float64. Every engine reports here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.running.loop import Steps

_MOST_GAPS = 63  # with more arms, adding up each step's regret is faster than pulls times gaps


@dataclass(frozen=True, eq=False, repr=False)
class AgentResults:
    """The results of one agent's runs.

    Curves are recorded at some of the steps, the *checkpoints*. If the env reports no regret,
    ``regret``, ``optimal`` and ``optimal_pulls`` are None.

    Attributes:
        steps: the step of each checkpoint. Its shape is [checkpoints].
        reward: the mean reward of the steps since the previous checkpoint, as [runs, checkpoints].
        total_reward: the sum of each run's rewards, as [runs].
        pulls: how often each run pulled each arm, as [runs, arms].
        visitors: a tag for the env's randomness. Agents with the same tag met the same visitors,
            run by run.
        regret: the cumulative regret at each checkpoint, as [runs, checkpoints].
        optimal: the share of the pulls since the previous checkpoint that went to a best arm, as
            [runs, checkpoints].
        optimal_pulls: how many of each run's pulls went to a best arm, as [runs].
        recommended: with ``goal="best_arm"``, the arm that each run ended by naming, as [runs].
        simple_regret: the best arm's mean minus the mean of that arm, as [runs].
        in_file_order: where the command has shuffled a click table, each run's total reward on the
            rows in their own order, as [runs].
    """

    steps: np.ndarray
    reward: np.ndarray
    total_reward: np.ndarray
    pulls: np.ndarray
    visitors: str
    regret: Any = None
    optimal: Any = None
    optimal_pulls: Any = None
    recommended: Any = None
    simple_regret: Any = None
    in_file_order: Any = None

    @property
    def optimal_share(self) -> float:
        """The share of all pulls, over all runs, that went to a best arm."""
        return self.optimal_pulls.mean() / self.steps[-1]

    def __repr__(self) -> str:
        runs = f"{len(self.pulls):,} runs"
        if self.regret is None:
            return f"<{runs}, mean total reward {self.total_reward.mean():.4g}>"
        return f"<{runs}, mean regret {self.regret[:, -1].mean():.4g}>"


class Blocks(NamedTuple):
    """Sums over blocks of steps, each as [blocks, runs].

    If the means are fixed, ``regret`` and ``optimal`` are None, and are computed from ``pulls``.
    """

    reward: Any
    regret: Any = None
    optimal: Any = None
    pulls: Any = None  # [blocks, arms, runs], since the start of the run


class Tally:
    """Collects an agent's results at the checkpoints.

    Each run's steps must be added in order. Threads may add different runs at the same time.
    """

    def __init__(
        self,
        name: str,
        checkpoints: np.ndarray,
        runs: int,
        arms: int,
        means: Any = None,
        asks_for_arm: bool = False,
    ) -> None:
        """``means`` are the arms' means if they never change. Regret is then exact.

        If it ``asks_for_arm``, each run must end with `add_answers`.
        """
        self.asks_for_arm = asks_for_arm
        self._recommended, self._simple_regret = np.zeros(runs, np.int64), np.zeros(runs)
        self.name, self.checkpoints, self.runs, self.arms = name, checkpoints, runs, arms
        self.gaps = None
        if means is not None and arms <= _MOST_GAPS:
            self.gaps = means.max() - np.asarray(means, np.float64)
        self.pulls = np.zeros((runs, arms), np.int64)
        self._regret = np.zeros((len(checkpoints), runs))
        self._reward, self._optimal = np.zeros((2, len(checkpoints), runs), np.float32)
        # Regret, reward and optimal pulls: until now, and since the latest checkpoint.
        self._totals, self._since_checkpoint = np.zeros((2, 3, runs))

    @staticmethod
    def bytes_per_run(checkpoints: int, arms: int) -> int:
        return 16 * checkpoints + 8 * arms + 64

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
        """Add a block of steps, which starts after ``time`` pulls."""
        end, rows = time + len(steps.arms), slice(runs.start, runs.stop)
        first, last = np.searchsorted(self.checkpoints, [time + 1, end])
        ends = np.append(self.checkpoints[first:last], end)
        starts = np.append(0, ends[:-1] - time)

        def sums(values: np.ndarray) -> np.ndarray:
            return np.add.reduceat(values, starts, axis=0, dtype=np.float64)

        if self.gaps is None:
            blocks = Blocks(sums(steps.rewards), sums(steps.regret), sums(steps.regret <= 0))
            np.add.at(self.pulls[rows].ravel(), steps.arms + self.arms * np.arange(len(runs)), 1)
        else:
            pulls = self._count(steps.arms, np.diff(ends, prepend=time)).cumsum(axis=0)
            blocks = Blocks(sums(steps.rewards), pulls=pulls + self.pulls[rows].T)
            self.pulls[rows] = blocks.pulls[-1].T
        self.add_blocks(runs, ends, blocks)

    def add_blocks(self, runs: range, ends: np.ndarray, blocks: Blocks) -> None:
        """Add blocks that end at these steps. No block may reach across a checkpoint."""
        rows = slice(runs.start, runs.stop)
        first, last = np.searchsorted(self.checkpoints, [ends[0], ends[-1] + 1])
        reached = self.checkpoints[first:last]
        lengths = (reached - np.append(0, self.checkpoints)[first:last])[:, None]
        # The blocks that end at a checkpoint. All do, unless the checkpoints are far apart.
        at_checkpoints = np.searchsorted(ends, reached) if len(reached) < len(ends) else slice(None)
        if self.gaps is None:
            regret = np.vstack([self._totals[0, rows], blocks.regret]).cumsum(axis=0)[1:]
            optimal = blocks.optimal
        else:
            regret, optimal = self._from_pulls(blocks.pulls, self._totals[2, rows])
        self._regret[first:last, rows], self._totals[0, rows] = regret[at_checkpoints], regret[-1]

        for row, sums, curve in ((1, blocks.reward, self._reward), (2, optimal, self._optimal)):
            self._totals[row, rows] = _sum_in_order(np.vstack([self._totals[row, rows], sums]))
            left_over = self._since_checkpoint[row, rows]
            if len(reached) < len(ends) or left_over.any():
                running = left_over + np.cumsum(sums, axis=0, dtype=np.float64)
                sums = np.diff(running[at_checkpoints], axis=0, prepend=0)
                left_over[:] = running[-1] - (running[at_checkpoints][-1] if len(sums) else 0)
            np.divide(sums, lengths, out=curve[first:last, rows], dtype=np.float32)
        if not np.isfinite(self._totals[1, rows]).all():
            raise ValueError(f"The environment paid {self.name} a reward that is NaN or infinite.")

    def _from_pulls(self, pulls: np.ndarray, optimal_before: np.ndarray) -> tuple[Any, Any]:
        """The regret until the end of each block, and the optimal pulls within each."""
        regret = np.zeros((len(pulls), pulls.shape[2]))
        optimal = np.zeros((len(pulls) + 1, pulls.shape[2]), np.int32)
        optimal[0] = optimal_before
        # Arm by arm, since a matrix product's rounding would depend on the number of runs.
        for arm, gap in enumerate(() if self.gaps is None else self.gaps):
            if gap:
                regret += pulls[:, arm] * gap
            else:
                optimal[1:] += pulls[:, arm]
        return regret, optimal[1:] - optimal[:-1]

    def add_answers(self, runs: range, arms: Any, means: np.ndarray, seeds: np.ndarray) -> None:
        """Add the arms that finished runs recommend, and their true means as [runs, arms].

        With None for ``arms``, a run's answer is the arm that it pulled most. Its seed breaks ties.
        """
        rows = slice(runs.start, runs.stop)
        if arms is None:
            is_most = self.pulls[rows] == self.pulls[rows].max(axis=1, keepdims=True)
            place_among_ties = seeds % is_most.sum(axis=1).astype(np.uint64)
            arms = (is_most.cumsum(axis=1) > place_among_ties[:, None]).argmax(axis=1)
        self._recommended[rows] = arms
        self._simple_regret[rows] = means.max(axis=1) - means[np.arange(len(runs)), arms]

    def fill(self, runs: range, part: "Tally") -> None:
        """Copy in the finished results of ``runs`` from ``part``, a tally of only those runs."""
        rows = slice(runs.start, runs.stop)
        self.pulls[rows] = part.pulls
        for name in ("_regret", "_reward", "_optimal", "_totals", "_recommended", "_simple_regret"):
            getattr(self, name)[..., rows] = getattr(part, name)

    def results(self, visitors: str) -> AgentResults:
        regret, reward, optimal = self._totals
        always = self.checkpoints, self._reward.T, reward, self.pulls, visitors
        if np.isnan(regret).any():
            return AgentResults(*always)
        with_regret = self._regret.T, self._optimal.T, optimal.astype(np.int64)
        answers = (self._recommended, self._simple_regret) if self.asks_for_arm else ()
        return AgentResults(*always, *with_regret, *answers)

    def _count(self, arms: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The pulls in blocks of these lengths: [blocks, arms, runs]."""
        shape = len(lengths), self.arms, arms.shape[1]
        block = np.repeat(np.arange(len(lengths)), lengths)[:, None]
        cells = (block * self.arms + arms) * shape[2] + np.arange(shape[2])
        return np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)


def _sum_in_order(rows: np.ndarray) -> np.ndarray:
    """Sum the rows in order, so that a run rounds the same however many others are beside it.

    NumPy's ``sum`` would add up a single column pairwise.
    """
    return rows.sum(axis=0) if rows.shape[1] > 1 else rows.cumsum(axis=0)[-1]
