"""LogReplay-v0."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bandit_envs.data.options import LOG_OPTIONS, ReadOptions
from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State, without
from bandit_envs.problems.resampling import draw_prize, grouped_by_arm, lottery, mean_prizes
from bandit_envs.problems.shuffling import draw_order, half_bits, row_at
from bandit_envs.text import with_notes

if TYPE_CHECKING:
    from bandit_envs.data import Log, Source

_DEFAULT_ROWS, _DEFAULT_CLICKS = 2_000, (80, 50, 120, 60)  # of each arm
#: An arm with less than this fraction of an even share of the rows would cut a replay short.
_RARE = 0.2


@dataclass(frozen=True, kw_only=True, eq=False)
class LogReplay(Problem):
    """Replay a log of impressions: each arm pays one of its own logged rewards.

    If all arms were shown to the same kinds of visitor, an arm pays its next unused reward, in an
    order that is shuffled each episode. A log made by a bandit is *resampled* instead: an arm pays
    a reward drawn with replacement, with a probability proportional to 1 / propensity. A visitor
    who was unlikely to get that arm then stands for all the similar visitors who got another. The
    id is ``LogReplay-v0``.

    Args:
        data: a path, a DataFrame or a 2-D array, with a row for each impression. The default is a
            generated log of four arms.
        resample: whether to draw rewards with replacement. By default they are resampled if the
            rows need weights, or if some arm has far fewer rows than the others.
        horizon: the number of steps in an episode. Without resampling, the default and the most is
            the number of rows of the rarest arm. With it, the default is the number of all rows.
        **reading: the `ReadOptions` for a log.
    """

    rewards: np.ndarray  # grouped by arm
    arm_means: np.ndarray
    # These are set if each reward is used once:
    starts: np.ndarray | None = None
    counts: np.ndarray | None = None
    count_bits: np.ndarray | None = None
    # This is set if the rewards are resampled:
    ticket_limits: np.ndarray | None = None

    #: The names that ``create`` takes in ``**reading``.
    reading_options = LOG_OPTIONS

    @classmethod
    def create(
        cls,
        *,
        data: "Source | None" = None,
        resample: bool | None = None,
        horizon: int | None = None,
        **reading: Any,
    ) -> Self:
        reading = ReadOptions.passed_to(LogReplay.create, reading, LOG_OPTIONS).given()
        resample = None if resample is None else options.flag("resample", resample)
        if data is None:
            options.only_with_data(**reading)
            rewards = np.concatenate([np.arange(_DEFAULT_ROWS) < n for n in _DEFAULT_CLICKS]) * 1.0
            counts = np.full(len(_DEFAULT_CLICKS), _DEFAULT_ROWS)
            weights, names, origin, report = None, None, "a generated log", ""
        else:
            from bandit_envs.data import read_log

            if resample is False:
                if reading.get("propensity") or reading.get("within"):
                    raise ValueError("resample=False uses each row once, so it cannot weigh them.")
                reading = {"visitor": False} | reading | {"propensity": False, "within": []}
            log = read_log(data, **reading)
            rewards = grouped_by_arm(log.rows.arms, log.rows.rewards)
            counts = np.bincount(log.rows.arms)
            (weights, report), names, origin = _weights(log, counts), log.labels, log.name
            if log.context_columns:
                ignored = log.table.headings(log.context_columns)
                hint = "to replay an agent with them, use evaluate(log, agents, context=[...])"
                report = with_notes(report, [f"agents do not see the columns {ignored}: {hint}"])

        labels, starts = options.arm_labels(names, len(counts)), np.cumsum(counts) - counts
        rarest = int(counts.min())
        reason = f"the rarest arm, {labels[counts.argmin()]!r}, has {rarest:,} rows"
        common: dict[str, Any] = {
            "reward_range": stated_range(rewards),
            "labels": labels,
            "origin": origin,
        }
        if resample is None:
            resample = weights is not None or rarest < _RARE * counts.mean()
        if not resample:
            reason = f"without resample=True each row is used once, and {reason}"
            return cls(
                rewards=rewards,
                arm_means=np.add.reduceat(rewards, starts) / counts,
                starts=starts,
                counts=counts,
                count_bits=np.array([half_bits(count) for count in counts]),
                horizon=options.horizon_within(horizon, rarest, reason),
                longest_horizon=rarest,
                report=report,
                **common,
            )
        is_weighted = weights is not None
        weights = np.ones(len(rewards)) if weights is None else weights
        prizes, limits = lottery(rewards, weights, counts)
        how = "with replacement, by their weights" if is_weighted else "with replacement"
        note = f"rewards are resampled {how}, and so repeat: {reason}"
        return cls(
            rewards=prizes,
            arm_means=np.add.reduceat(weights * rewards, starts) / np.add.reduceat(weights, starts),
            ticket_limits=limits,
            horizon=options.whole_number("horizon", len(rewards) if horizon is None else horizon),
            report=report and with_notes(report, [note]),
            **common,
        )

    def start(self, backend: Backend) -> State:
        """Return a random order of the rows, and how many rewards each arm has used so far."""
        if self.counts is None:
            return None
        return draw_order(backend, self.longest_horizon or 1), 0 * self.counts

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return self.arm_means

    def reward(self, backend: Backend, state: State, time: Array, arm: Array) -> Array:
        if self.counts is None:
            prize = draw_prize(backend, self.ticket_limits, arm, self.num_arms)
            return backend.pick(self.rewards, prize)
        order, used = state
        count, bits = backend.pick(self.counts, arm), backend.pick(self.count_bits, arm)
        row = row_at(order, backend.pick(used, arm), count, bits, variant=arm)
        return backend.pick(self.rewards, backend.pick(self.starts, arm) + row)

    def advance(self, backend: Backend, state: State, time: Array, arm: Array) -> State:
        if self.counts is None:
            return None
        order, used = state
        return order, used + backend.one_hot(arm, self.num_arms)

    @property
    def fixed_means(self) -> np.ndarray:
        return self.arm_means

    def gymnax_params(self) -> dict[str, Any]:
        """The number of each arm's rows is a shape, and so stays as it is."""
        return without(super().gymnax_params(), "arm_means", "starts", "counts", "count_bits")

    def derived_fields(self, xp: Any, params: Any) -> dict[str, Array]:
        if self.counts is None:
            return {
                "arm_means": mean_prizes(xp, params.rewards, params.ticket_limits, self.num_arms)
            }
        arms = xp.repeat(xp.arange(self.num_arms), self.counts)
        return {"arm_means": xp.bincount(arms, params.rewards, length=self.num_arms) / self.counts}


def stated_range(rewards: np.ndarray) -> tuple[float, float]:
    """The range of rewards that an agent is told, when it replays these."""
    low, high = options.numbers("rewards", [rewards.min(), rewards.max()]).tolist()
    return min(low, 0.0), high if high > 0 else 1.0


def _weights(log: "Log", counts: np.ndarray) -> tuple[np.ndarray | None, str]:
    """Return the rows' weights, grouped by arm, and the log's report.

    The weights are None if within each arm they are all equal.
    """
    from bandit_envs.posterior.weights import replay_weights

    weights, notes = replay_weights(log)
    report = with_notes(log.report, notes)
    if weights is None:
        return None, report
    weights = grouped_by_arm(log.rows.arms, weights)
    are_alike = np.allclose(weights, weights[np.cumsum(counts) - counts].repeat(counts))
    return None if are_alike else weights, report
