"""An exact Beta sampler that is fast under vmap.

Beta(a, b) is X / (X + Y) for X ~ Gamma(a) and Y ~ Gamma(b), and each Gamma comes from the
rejection method of Marsaglia & Tsang (2000). Nearly every first try is accepted, so all arms try
once together. Then the few that may have been rejected are gathered, and tested or tried again.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from bandit_agents._fast.entries import take
from bandit_agents._fast.hints import in_any_run, runs_last, stop_recomputation
from bandit_agents._fast.normal import normal_pair, open_unit, polynomial
from bandit_agents._fast.reductions import FEW_ARMS, fold, largest
from bandit_agents._fast.threefry import threefry
from bandit_agents.protocol import Key

_BOOST = 2**31  # the counter of the draws for shapes below 1, which no retry reaches


def sample_beta(key: Key, a: Array, b: Array) -> Array:
    """One draw from Beta(a[i], b[i]) for each i; NaN where a shape is not positive and finite."""
    a, b = jnp.broadcast_arrays(jnp.asarray(a, jnp.float32), jnp.asarray(b, jnp.float32))
    key_data = stop_recomputation(jax.random.bits(key, (2,), jnp.uint32))
    return _sample(key_data, a.ravel(), b.ravel()).reshape(a.shape)


@runs_last
def _sample(key_data: Array, a: Array, b: Array) -> Array:
    """Draw from Beta(a, b). ``key_data`` is [2, runs], and ``a`` and ``b`` are [arms, runs].

    ``odds`` holds Y / X. Where no try has been accepted yet, it holds -1 minus the number of failed
    tries.
    """
    runs, arms = a.shape[1], lax.broadcasted_iota(jnp.int32, a.shape, 0)

    def some_unsettled(odds: Array) -> Array:
        """Return one unsettled flat index from each group of about a hundred, or -1 if none."""
        places = jnp.where(odds < 0, jnp.arange(odds.size, dtype=jnp.int32), -1)
        for _ in range(2):
            places = fold(jnp.maximum, places) if len(places) > FEW_ARMS else places
        return places

    def try_twice(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        odds, places = carry
        arm, run = lax.div(places, jnp.int32(runs)), lax.rem(places, jnp.int32(runs))
        gathered = [take(key_data[0], run), take(key_data[1], run), arm]
        gathered += [take(each.ravel(), places) for each in (-1 - odds, a, b)]
        key0, key1, arm, failed, its_a, its_b = map(stop_recomputation, gathered)
        tries = failed.astype(jnp.int32) + jnp.arange(2, dtype=jnp.int32)[:, None]
        first, second = _try(threefry(key0, key1, tries, arm), its_a, its_b, _is_accepted)
        found = jnp.where(first >= 0, first, jnp.where(second >= 0, second, -3 - failed))
        if len(places) == len(odds):  # a scatter would keep a single run out of one kernel
            odds = jnp.where(places < 0, odds, found)
        else:
            odds = odds.at[places].set(found, mode="drop", wrap_negative_indices=False)
        return odds, some_unsettled(odds)

    def boost(odds: Array) -> Array:
        """Gamma(a) is Gamma(a + 1) * U ** (1 / a), which serves for a below 1."""
        u, v = map(open_unit, threefry(key_data[0], key_data[1], jnp.uint32(_BOOST), arms))
        shift = jnp.where(b < 1, jnp.log(v) / b, 0) - jnp.where(a < 1, jnp.log(u) / a, 0)
        return jnp.where((a < 1) | (b < 1), odds * jnp.exp(shift), odds)

    odds = _try(threefry(key_data[0], key_data[1], 0, arms), a, b, _is_surely_accepted).ravel()
    start = odds, some_unsettled(odds)
    odds, _ = lax.while_loop(lambda carry: in_any_run(largest(carry[1]) >= 0), try_twice, start)
    is_small = stop_recomputation(largest(((a < 1) | (b < 1)).astype(jnp.float32)))
    odds = lax.cond(in_any_run(largest(is_small) > 0), boost, lambda x: x, odds.reshape(a.shape))
    return jnp.where(_valid(a, b), 1, jnp.nan) / (1 + odds)


class _Proposal(NamedTuple):
    """With d = shape - 1/3 and e = z / sqrt(9 d), the proposal for Gamma(shape) is d (1 + e)³."""

    d: Array
    e: Array

    @classmethod
    def of(cls, normal: Array, shape: Array) -> "_Proposal":
        d = jnp.where(shape < 1, shape + 1, shape) - 1 / 3
        return cls(d, normal * jnp.sqrt(1 / (9 * d)))

    @property
    def value(self) -> Array:
        return abs(self.d * (1 + self.e) ** 3)

    @property
    def log_chance(self) -> Array:
        """The log of the chance of acceptance: z²/2 + d - d (1 + e)³ + 3 d ln(1 + e).

        It is computed in a form that loses fewer digits to cancellation.
        """
        e = self.e
        direct = jnp.log(jnp.maximum(1 + e, 0)) - e * (1 - e * (1 / 2 - e / 3))
        series = e**4 * polynomial([-1 / 4, 1 / 5, -1 / 6, 1 / 7, -1 / 8, 1 / 9], e)
        return 3 * self.d * jnp.where(abs(e) < 0.2, series, direct)


def _try(bits: tuple[Array, Array], a: Array, b: Array, accepts: Callable[..., Array]) -> Array:
    """Try one proposal, and return Y / X if it is accepted and -1 if not.

    Of the random bits, the normals' radius gets 23, their angle 18, and the test 23.
    """
    first, second = bits
    for_x, for_y = normal_pair(first, second >> 14 << 14 | 2**13)
    x, y = _Proposal.of(for_x, a), _Proposal.of(for_y, b)
    accepted = accepts(open_unit(first << 23 | second << 18 >> 9), x, y) | ~_valid(a, b)
    return jnp.where(accepted, y.value, -1) / jnp.where(accepted, x.value, 1)


def _is_accepted(uniform: Array, x: _Proposal, y: _Proposal) -> Array:
    """Test both proposals with one uniform draw, since their chances of acceptance multiply."""
    return jnp.log(uniform) < x.log_chance + y.log_chance


def _is_surely_accepted(uniform: Array, x: _Proposal, y: _Proposal) -> Array:
    """A stricter test with no logarithm. Each chance is at least 1 - (3/4) d e⁴ / min(1, 1 + e)."""
    room = 1 + jnp.minimum(jnp.minimum(x.e, y.e), 0)
    return (1 - uniform) * room > 3 / 4 * (x.d * x.e**4 + y.d * y.e**4)


def _valid(a: Array, b: Array) -> Array:
    return (a > 0) & (b > 0) & jnp.isfinite(a) & jnp.isfinite(b)
