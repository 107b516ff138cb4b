"""An exact Beta sampler that is fast under vmap.

Beta(a, b) is X / (X + Y) for X ~ Gamma(a) and Y ~ Gamma(b), and each Gamma comes from the
rejection method of Marsaglia & Tsang (2000). Nearly every first try is accepted, so all arms try
once together. Then each group of a few arms retries its rejected ones, one at a time.
"""

import math

import jax
import jax.numpy as jnp
from jax import Array, lax

from bandit_agents._fast.choices import FEW_ARMS, as_grid, largest, total
from bandit_agents._fast.hints import in_any_run, runs_last, stop_recomputation
from bandit_agents._fast.normal import normal_pair, open_unit, polynomial
from bandit_agents._fast.threefry import threefry
from bandit_agents.protocol import Key

_REJECTED = -1.0
_BOOST = 2**31  # the counter of the draws for shapes below 1, which no retry reaches


def sample_beta(key: Key, a: Array, b: Array) -> Array:
    """One draw from Beta(a[i], b[i]) for each i; NaN where a shape is not positive and finite."""
    a, b = jnp.broadcast_arrays(jnp.asarray(a, jnp.float32), jnp.asarray(b, jnp.float32))
    words = stop_recomputation(jax.random.bits(key, (2,), jnp.uint32))
    groups = (x.ravel() if x.size <= FEW_ARMS else as_grid(x.ravel(), 1e6) for x in (a, b))
    return _sample(words, *groups).ravel()[: a.size].reshape(a.shape)


@runs_last
def _sample(words: Array, a: Array, b: Array) -> Array:
    """``words`` is [2, runs] and the shapes are [arms, runs] or [arms, groups, runs]."""
    arms = jnp.arange(math.prod(a.shape[:-1]), dtype=jnp.float32).reshape(*a.shape[:-1], 1)

    def bits(attempt: Array | int, lane: Array) -> tuple[Array, Array]:
        return threefry(words[0], words[1], jnp.uint32(attempt), lane.astype(jnp.int32))

    def try_odds(attempt: Array | int, arm: Array, a: Array, b: Array) -> Array:
        """Y / X, or `_REJECTED`. One test serves both, as their chances multiply."""
        for_x, for_y = normal_pair(*bits(attempt, 2 * arm))
        (x, x_chance), (y, y_chance) = _propose(for_x, a), _propose(for_y, b)
        test = jnp.log(open_unit(bits(attempt, 2 * arm + 1)[0]))
        accepted = (test < x_chance + y_chance) | ~_valid(a, b)
        return jnp.where(accepted, abs(y), _REJECTED) / jnp.where(accepted, abs(x), 1)

    def last_rejected(odds: Array) -> Array:
        return largest(jnp.where(odds < 0, arms, -1))

    def retry(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        attempt, odds, arm = carry
        shapes = (stop_recomputation(total(jnp.where(arms == arm, shape, 0))) for shape in (a, b))
        odds = jnp.where(arms == arm, try_odds(attempt, arm, *shapes), odds)
        return attempt + 1, odds, last_rejected(odds)

    def boost(odds: Array) -> Array:
        """Gamma(a) is Gamma(a + 1) * U ** (1 / a), which serves for a below 1."""
        u, v = map(open_unit, bits(_BOOST, arms))
        shift = jnp.where(b < 1, jnp.log(v) / b, 0) - jnp.where(a < 1, jnp.log(u) / a, 0)
        return jnp.where((a < 1) | (b < 1), odds * jnp.exp(shift), odds)

    odds = try_odds(0, arms, a, b)
    start = (jnp.uint32(1), odds, last_rejected(odds))
    _, odds, _ = lax.while_loop(lambda carry: in_any_run(carry[2].max() >= 0), retry, start)
    small = in_any_run(largest(((a < 1) | (b < 1)).astype(jnp.float32)).max() > 0)
    odds = lax.cond(small, boost, lambda odds: odds, odds)
    return jnp.where(_valid(a, b), 1, jnp.nan) / (1 + odds)


def _valid(a: Array, b: Array) -> Array:
    return (a > 0) & (b > 0) & jnp.isfinite(a) & jnp.isfinite(b)


def _propose(normal: Array, shape: Array) -> tuple[Array, Array]:
    """A proposal for Gamma(shape), or Gamma(shape + 1) below 1, and its log chance of acceptance.

    With d = shape - 1/3 and e = z / sqrt(9 d), the proposal is d (1 + e)³, and the log chance is
    z²/2 + d - d (1 + e)³ + 3 d ln(1 + e) = 3 d (ln(1 + e) - e + e²/2 - e³/3).
    """
    d = jnp.where(shape < 1, shape + 1, shape) - 1 / 3
    e = normal * jnp.sqrt(1 / (9 * d))
    direct = jnp.log(jnp.maximum(1 + e, 0)) - e * (1 - e * (1 / 2 - e / 3))
    series = e**4 * polynomial([-1 / 4, 1 / 5, -1 / 6, 1 / 7, -1 / 8, 1 / 9], e)
    return d * (1 + e) ** 3, 3 * d * jnp.where(abs(e) < 0.2, series, direct)  # direct would cancel
