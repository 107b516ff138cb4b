"""Whether an agent makes some kind of choice more or less often than the reference does.

A *habit* is a kind of choice at a kind of step, such as "the lowest-numbered arm, at the first
step". For each, the grader bets that the agent has the habit more than the reference, and that it
has it less, at the reference's own odds. Against a right agent every bet is fair at best, whatever
it does with its random numbers. So by Markov's inequality, a stake grows n-fold with a chance of at
most 1 / n, and nothing here is fitted to any solution.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bandit_envs.grading.playing import Histories

#: The chance that a right agent fails one of the two parts of a task.
RISK = 5e-5

_PARTS_STAKED = np.array([0.02, 0.05, 0.1, 0.2, 0.5, 0.9])  # on each choice


@dataclass(frozen=True)
class Difference:
    choice: str
    when: str
    count: int
    own_share: float
    reference_share: float
    log_stake: float


def differences(histories: Histories, shares: np.ndarray) -> list[Difference]:
    """Return the habits that differ beyond chance, with the strongest evidence first.

    ``shares`` comes from `Shadows.shares`.
    """
    found, bets = [], 0
    moments = dict(_moments(histories, shares[0, 0]))
    in_moment = np.array([steps.ravel() for steps in moments.values()], float).T
    for choice, arms in _kinds_of_choice(histories, shares[0, 0]):
        chosen = np.take_along_axis(arms, histories.arms[..., None], axis=-1)[..., 0]
        chances = np.einsum("...tra,tra->...tr", shares, arms.astype(shares.dtype))
        for sign, odds in zip((1, -1), bounds(chances), strict=True):
            gains = np.log1p(np.outer(_PARTS_STAKED, sign * (chosen - odds))) @ in_moment
            log_stakes = np.logaddexp.reduce(gains) - np.log(len(_PARTS_STAKED))
            bets += len(moments)
            for (when, steps), log_stake in zip(moments.items(), log_stakes, strict=True):
                if log_stake > 0:
                    rates = float(chosen[steps].mean()), float(odds[steps].mean())
                    found.append(Difference(choice, when, steps.sum(), *rates, log_stake))
    found = [each for each in found if each.log_stake >= np.log(bets / RISK)]
    return sorted(found, key=lambda each: -each.log_stake)


def bounds(chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The highest and the lowest chance that any shadow gives.

    The first sample picks the shadow and the second measures it, so that luck inflates neither.
    """
    picks, measures = chances
    return (
        np.take_along_axis(measures, picks.argmax(axis=0)[None], axis=0)[0],
        np.take_along_axis(measures, picks.argmin(axis=0)[None], axis=0)[0],
    )


def _kinds_of_choice(histories: Histories, usual: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each kind of choice, with a mask of the arms that count as it: [steps, runs, arms].

    Each mask is known before the choice is made.
    """
    arms = np.arange(usual.shape[-1])
    played = histories.arms[..., None] == arms
    pulls = played.cumsum(axis=0) - played
    yield "the arm that the reference likes best", arms == usual.argmax(axis=-1)[..., None]
    yield "an arm that the reference seldom plays", usual < 0.25 / len(arms)
    yield "the same arm as at the step before", np.concatenate([0 * played[:1], played[:-1]]) > 0
    yield "one of the arms that it has played least", pulls == pulls.min(axis=-1, keepdims=True)
    yield "one of the arms that it has played most", pulls == pulls.max(axis=-1, keepdims=True)
    for arm in arms:
        yield f"arm {arm}", np.broadcast_to(arms == arm, usual.shape)


def _moments(histories: Histories, usual: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each kind of step, with a mask of the steps that count as it: [steps, runs]."""
    step = np.indices(histories.arms.shape)[0] + 1
    last_reward = np.concatenate(
        [np.full_like(histories.rewards[:1], np.nan), histories.rewards[:-1]]
    )
    yield "Over all steps", step > 0
    yield "At the first step", step == 1
    yield "In the first 5 steps", step <= 5
    yield "In the first 20 steps", step <= 20
    yield f"After step {len(step) // 2}", step > len(step) // 2
    yield "After a reward above 0", last_reward > 0
    yield "After a reward of 0 or less", last_reward <= 0
    yield "Where the reference has no clear favourite", usual.max(axis=-1) < 0.6
