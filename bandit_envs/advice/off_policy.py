"""Off-policy estimates: what a policy would have earned, from a log that another policy made.

A row's weight is the policy's probability of the logged arm, divided by the logged propensity::

    IPS    the mean of weight * reward
    SNIPS  the sum of weight * reward, over the sum of the weights
    DR     the mean of model(policy) + weight * (reward - model(logged arm))

IPS is unbiased but noisy. SNIPS has a slight bias, is steadier, and stays within the range of the
rewards. DR, the doubly robust estimate, lets a model of the rewards do most of the work.
"""

import numpy as np

from bandit_envs.posterior.counts import dispersion

_Z = 1.959964  # a normal variable lies within this many standard deviations 95% of the time

#: An estimate needs this many effective rows, and this many clicks expected among them.
FEWEST_ROWS, FEWEST_CLICKS = 30, 5


def estimates(
    rewards: np.ndarray,
    weights: np.ndarray,
    model_of_arm: np.ndarray,
    model_of_policy: np.ndarray,
    limits: tuple[float, float],
    visitors: np.ndarray | None,
) -> dict[str, float | bool]:
    """The three estimates with their 95% intervals, and whether the rows are too few.

    ``model_of_arm`` is the model's reward for each row's arm, and ``model_of_policy`` that for the
    policy's mix of arms in the row. ``limits`` are the lowest and the highest reward.
    """

    def sum_of_squares(terms: np.ndarray) -> float:
        """One visitor's rows are not independent, so they are also summed before squaring."""
        by_visitor = terms if visitors is None else np.bincount(visitors, terms)
        return max(float(terms @ terms), float(by_visitor @ by_visitor))

    rows, total = len(rewards), weights.sum()
    effective_rows = total**2 / (weights @ weights) if total else 0.0
    ips_terms = weights * rewards
    dr_terms = model_of_policy + weights * (rewards - model_of_arm)
    snips = ips_terms.sum() / total if total else np.nan
    snips_variance = sum_of_squares(weights * (rewards - snips)) / total**2 if total else np.nan

    lowest, highest = limits
    parts = (rewards - lowest) / (highest - lowest)  # fractions of a click; see posterior/counts.py
    mean = parts.mean()
    as_clicks = effective_rows / dispersion(rows * parts.var(), rows * mean * (1 - mean))

    found: dict[str, float | bool] = {}
    for name, value, variance in [
        ("ips", ips_terms.mean(), sum_of_squares(ips_terms - ips_terms.mean()) / rows**2),
        ("snips", snips, snips_variance),
        ("dr", dr_terms.mean(), sum_of_squares(dr_terms - dr_terms.mean()) / rows**2),
    ]:
        low, high = _interval(value, variance, as_clicks, lowest, highest)
        found |= {name: float(value), f"{name}_low": low, f"{name}_high": high}
    too_few = effective_rows < FEWEST_ROWS or as_clicks * min(mean, 1 - mean) < FEWEST_CLICKS
    found |= {"effective_rows": float(effective_rows), "too_few": bool(too_few)}
    return found | {"rows_counted": int(np.count_nonzero(weights))}


def missing_part(weights: np.ndarray) -> float:
    """Return the share of the policy's choices that the log cannot cover, or 0 if within chance.

    The weights average 1 if the logging policy could have made every such choice.
    """
    highest_plausible = weights.sum() + 3 * np.sqrt(weights @ weights + weights.max() ** 2)
    return float(1 - weights.mean()) if highest_plausible < 0.95 * len(weights) else 0.0


def _interval(
    value: float, variance: float, as_clicks: float, lowest: float, highest: float
) -> tuple[float, float]:
    """Return the normal interval, widened to cover Wilson's for ``as_clicks`` impressions.

    The normal interval is too short whenever the heaviest rows happen to hold no click. Wilson's
    uses the effective sample size, and so allows for what those rows might have held.
    """
    if not as_clicks:
        return lowest, highest
    span = highest - lowest
    rate, extra = np.clip((value - lowest) / span, 0, 1), _Z**2 / as_clicks
    centre = lowest + span * (rate + extra / 2) / (1 + extra)
    half = span * np.sqrt(extra * rate * (1 - rate) + extra**2 / 4) / (1 + extra)
    margin = _Z * np.sqrt(variance)
    low, high = max(min(value - margin, centre - half), lowest), max(value + margin, centre + half)
    return float(min(low, value)), float(max(min(high, highest), value))
