"""Combining many strata into one comparable count of clicks and impressions for each variant.

The model is that a variant's rate in a stratum is the stratum's level times the variant's own
factor. If the variants' shares were the same in every stratum, the result is just the sums.
"""

import numpy as np

from bandit_envs.posterior.counts import Counts

#: The work grows with the cube of the variants, where there are several strata.
MAX_VARIANTS = 2_000
#: Fewer clicks than this count for much less than the pooled prior does.
_FEWEST_CLICKS = 10


def matched_counts(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    """Return the clicks and impressions that would give each variant the same evidence.

    A variant that cannot be compared with the others gets none. So does one that mostly ran alone,
    and so little beside the others that its rate would only be borrowed from them.
    """
    clicks, impressions = _matched(counts.clicks, counts.impressions)
    own = counts.impressions.sum(axis=0)
    rate = clicks.sum() / max(impressions.sum(), 1e-300)
    is_slight = (impressions < own / 10) & (impressions * min(rate, 1 - rate) < _FEWEST_CLICKS)
    if not (is_slight & (impressions > 0)).any():
        return clicks, impressions
    is_kept = ~is_slight & (own > 0)
    is_kept = is_kept if is_kept.any() else np.arange(len(own)) == own.argmax()
    return _matched(counts.clicks * is_kept, counts.impressions * is_kept)


def _matched(clicks: np.ndarray, impressions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(impressions) == 1:
        return clicks[0], impressions[0]
    if impressions.shape[1] > MAX_VARIANTS:
        raise ValueError(
            f"There are {impressions.shape[1]:,} variants, and at most {MAX_VARIANTS:,} can be "
            "compared within periods and segments. Pass within=[] to sum each one's rows."
        )
    if clicks.sum() > impressions.sum() / 2:  # a factor suits the rarer outcome, so match misses
        misses, sizes = _match_within_group(impressions - clicks, impressions)
        return sizes - misses, sizes
    return _match_within_group(clicks, impressions)


def _match_within_group(
    clicks: np.ndarray, impressions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    matched_clicks, matched_impressions = np.zeros((2, impressions.shape[1]))
    compares = (clicks.sum(axis=1) > 0) & ((impressions > 0).sum(axis=1) > 1)  # of each stratum
    group = _largest_group(impressions[compares] if compares.any() else impressions)
    clicks, impressions = clicks[:, group], impressions[:, group]
    together = (impressions > 0).sum(axis=1) >= min(2, group.sum())
    if not compares.any():
        matched_clicks[group] = clicks[together].sum(axis=0)
        matched_impressions[group] = impressions[together].sum(axis=0)
        return matched_clicks, matched_impressions
    rates, sizes = _match(clicks[compares & together], impressions[compares & together])
    # A stratum with no click says nothing of the factors, but its impressions do lower the rates.
    part_with_clicks = impressions[compares & together].sum() / impressions[together].sum()
    matched_clicks[group], matched_impressions[group] = rates * sizes, sizes / part_with_clicks
    return matched_clicks, matched_impressions


def _largest_group(impressions: np.ndarray) -> np.ndarray:
    """Mark the largest group of variants that ran together, directly or by way of others.

    The largest group is the one with the most impressions. A variant that always ran alone is
    chosen only if all did.
    """
    if len(impressions) == 1:
        return impressions[0] > 0
    from scipy.sparse.csgraph import connected_components

    shown = (impressions > 0).astype(np.float32)
    groups = connected_components(shown.T @ shown > 0, directed=False)[1]
    traffic = np.bincount(groups, impressions.sum(axis=0))
    return groups == np.lexsort((traffic, np.bincount(groups) > 1))[-1]


def _match(clicks: np.ndarray, impressions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each variant's rate on the traffic of all strata, and its effective impressions."""
    traffic, all_clicks = impressions.sum(axis=1), clicks.sum(axis=1)
    shares, overall = impressions / traffic[:, None], all_clicks.sum() / traffic.sum()
    # A trace of every stratum's clicks goes to each variant, so that no factor is 0.
    factors = _factors(clicks + 1e-7 * shares * all_clicks[:, None], shares)
    expected = shares * factors
    evidence = _evidence(expected / expected.sum(axis=1, keepdims=True), all_clicks)
    rates = factors * overall * (evidence / factors).sum() / evidence.sum()

    # Only the ratios of those rates are right so far. A stratum's level is its clicks over what
    # they predict, and all traffic has the mean level. One more click for each variant keeps a
    # rate near 0 from blowing a level up.
    sizes = evidence / rates
    smoothed = (evidence + 1) / (sizes + 1 / overall)
    smoothed *= evidence.sum() / (sizes @ smoothed)
    rates *= (all_clicks / (shares @ smoothed)).sum() / traffic.sum()
    return np.minimum(rates, 1), evidence / rates


def _factors(clicks: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Mantel and Haenszel's rate ratios, for any number of variants.

    Summed over strata, a's clicks times b's share estimate a's factor, up to a constant that is
    the same with a and b swapped. So for each a, the sum over b of
    ``crossed[a, b] * factor[b] - crossed[b, a] * factor[a]`` should be 0.
    """
    crossed = clicks.T @ shares
    np.fill_diagonal(crossed, 0)
    equations = crossed - np.diag(crossed.sum(axis=0))
    anchor = clicks.sum(axis=0).argmax()  # its factor is 1
    equations[anchor] = is_anchor = np.arange(len(crossed)) == anchor
    return np.linalg.solve(equations, is_anchor).clip(1e-30)


def _evidence(parts: np.ndarray, all_clicks: np.ndarray) -> np.ndarray:
    """Return each variant's effective number of clicks.

    ``parts`` holds its expected share of each stratum's clicks. The logarithm of a count of c
    clicks has variance 1 / c. So this finds, for each variant, the c that best reproduces the
    variances of the differences between the logarithms of the factors.
    """
    crossed = parts.T @ (all_clicks[:, None] * parts)
    np.fill_diagonal(crossed, 0)
    information = np.diag(crossed.sum(axis=0) * (1 + 1e-12)) - crossed
    evidence = own_clicks = all_clicks @ parts
    free = np.ix_(*[np.arange(len(crossed)) != own_clicks.argmax()] * 2)
    covariance = np.zeros_like(information)
    covariance[free] = np.linalg.inv(information[free])
    for _ in range(20):
        # With independent counts, a variant differs from their weighted mean with a variance of
        # (1 - weight) / c.
        weights = evidence / evidence.sum()
        with_mean = covariance @ weights
        variances = np.diag(covariance) - 2 * with_mean + weights @ with_mean
        evidence = np.minimum((1 - weights).clip(1e-16) / variances.clip(1e-300), own_clicks)
    return evidence
