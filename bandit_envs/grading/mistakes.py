"""Telling a student where their choices left the reference's, and what the likely mistake is."""

from collections.abc import Iterable

import numpy as np

from bandit_envs.grading import bets
from bandit_envs.grading.playing import Histories
from bandit_envs.text import count

_MOST_STEPS = 12  # of a history, that get a line each
_MOST_ARMS = 20  # that get a line each


def impossible_choice(histories: Histories, shares: np.ndarray, window: int | None) -> str:
    """The feedback on the earliest choice that no shadow would make, if there is one.

    ``window`` is how many of the latest steps the reference counts, if it forgets the others.
    """
    possible = shares.any(axis=(0, 1))
    is_wrong = ~np.take_along_axis(possible, histories.arms[..., None], axis=-1)[..., 0]
    if not is_wrong.any():
        return ""
    step, run = np.argwhere(is_wrong)[0].tolist()
    own, right = histories.arms[step, run], np.flatnonzero(shares[:, 0, step, run].any(axis=0))
    pulls, sums = _counts(histories, step, run, shares.shape[-1], window)
    means, hint = sums / pulls.clip(1), ""
    if not _has_context(histories):
        if not pulls[right].any() and pulls[own]:
            hint = "The reference first plays each arm that has no pull."
        elif pulls[own] > pulls[right].max() and means[own] > means[right].max():
            hint = "Yours has more pulls and a higher mean, so your agent explores too little."
        elif pulls[own] < pulls[right].min() and means[own] <= means[right].min():
            hint = "Yours has fewer pulls and no higher mean, so your agent explores too much."
    history = history_in_words(histories, step, run, len(pulls), window)
    return (
        f"In {is_wrong.any(axis=0).sum()} of {is_wrong.shape[1]} runs it made a choice that the "
        f"reference agent would not.\n{history}\n"
        f"Next, your agent played arm {own}, and the reference agent plays arm {_listed(right)}.\n"
        f"{hint}"
    ).strip()


def habit(found: list[bets.Difference], histories: Histories, shares: np.ndarray) -> str:
    """The feedback on choices that differ beyond chance. ``found`` has the strongest first."""
    first = found[0]
    bound = "most" if first.own_share > first.reference_share else "least"
    return (
        f"{_likely_mistake(histories, shares)}"
        "Its choices differ from the reference agent's, far beyond chance. "
        f"{first.when}, it played {first.choice} in {first.own_share:.1%} of {first.count:,} "
        f"choices, where the reference does so in at {bound} {first.reference_share:.1%}."
    )


def _likely_mistake(histories: Histories, shares: np.ndarray) -> str:
    usual, first_choices = shares[:, 0].mean(axis=0), histories.arms[0]
    arm = int(np.bincount(first_choices).argmax())
    own, expected = np.mean(first_choices == arm), usual[0, :, arm].mean()
    if len(first_choices) >= 20 and own > 0.7 and expected < own - 0.3:
        which = {0: "the first arm, as argmax does", usual.shape[-1] - 1: "the last arm"}
        return (
            f"When arms tie, as they all do at the start, it picks {which.get(arm, f'arm {arm}')}. "
            "Break ties at random.\n"
        )
    # To explore is to pass over an arm that the reference clearly prefers.
    is_clear, explores = usual.max(axis=-1) > 0.6, histories.arms != usual.argmax(axis=-1)
    step = np.indices(explores.shape)[0]

    def exploring(steps: np.ndarray) -> float:
        """How often it explores, as a multiple of how often the reference would."""
        expected = (1 - usual.max(axis=-1))[steps & is_clear].sum()
        return explores[steps & is_clear].sum() / expected if expected > 30 else np.nan

    early, late = exploring(step < len(step) / 4), exploring(step >= len(step) / 2)
    if late < 0.75 * min(early, 1):
        return "It explores less as the run goes on. Should its exploring stay the same?\n"
    if abs(np.log(overall := exploring(step >= 0) + 1e-9)) > 0.2:
        how = "more" if overall > 1 else "less"
        return (
            f"It passes over the arm that looks best {how} often than it should. Check how much it "
            "explores, and how it works out the arms' values.\n"
        )
    return ""


def history_in_words(
    histories: Histories, step: int, run: int, num_arms: int, window: int | None = None
) -> str:
    """The history of one run before a step, counted from 0. A long one is summed for each arm."""
    if not step:
        return "They differ at the very first step."
    arms, rewards = histories.arms[:step, run], histories.rewards[:step, run]
    observations = histories.observations[: step + 1, run].reshape(step + 1, -1)
    has_context = _has_context(histories)
    opening = f"The shortest history found on which they differ has {count(step, 'step')}"
    if step > _MOST_STEPS and not has_context and num_arms <= _MOST_ARMS:
        pulls, sums = _counts(histories, step, run, num_arms, window)
        lines = [f"{opening}. In {f'its last {window:,}' if window and window < step else 'all'}:"]
        for arm, (n, total) in enumerate(zip(pulls, sums, strict=True)):
            lines.append(f"  arm {arm}: {count(n, 'pull')}, which paid {total:.6g}")
    else:
        lines = [f"{opening}, which end with:" if step > _MOST_STEPS else f"{opening}:"]
        for time in range(step)[-_MOST_STEPS:]:
            seen = f"on {_numbers(observations[time])}, " if has_context else ""
            lines.append(f"  step {time + 1}: {seen}arm {arms[time]} paid {rewards[time]:.4g}")
    if has_context:
        lines.append(f"Now the observation is {_numbers(observations[step])}.")
    return "\n".join(lines)


def _counts(
    histories: Histories, step: int, run: int, num_arms: int, window: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each arm's pulls and the sum of its rewards, before a step."""
    steps = slice(max(step - window, 0) if window else 0, step)
    arms, rewards = histories.arms[steps, run], histories.rewards[steps, run]
    return np.bincount(arms, minlength=num_arms), np.bincount(arms, rewards, num_arms)


def _has_context(histories: Histories) -> bool:
    return bool(np.ptp(histories.observations))


def _listed(arms: Iterable[int]) -> str:
    """``1``, or ``0, 1 or 4``."""
    *others, last = map(str, arms)
    return f"{', '.join(others)} or {last}" if others else last


def _numbers(values: np.ndarray) -> str:
    shown = ", ".join(f"{value:.3g}" for value in values[:12])
    return f"[{shown}, ...]" if len(values) > 12 else f"[{shown}]"
