"""Thompson sampling for real-valued rewards."""

import jax
import jax.numpy as jnp

from bandit_agents._fast import best_arm, sample_normal
from bandit_agents.estimates.counts import Counts
from bandit_agents.protocol import Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings, finite, positive


class GaussianThompson(Settings):
    """Draw each arm's mean from a normal posterior, and play the highest (Agrawal & Goyal, 2013).

    The prior N(prior_mean, prior_std²) is worth ``w = (noise / prior_std)²`` pulls, so the
    posterior has mean ``(w * prior_mean + total) / (w + pulls)`` and variance
    ``noise² / (w + pulls)``.
    """

    prior_mean: float = finite(0.0)
    prior_std: float = positive(1.0)
    noise: float = positive(1.0)
    self_contained = True

    def init(self, key: Key, spec: Spec) -> Counts:
        return Counts.start(spec)

    def act(self, key: Key, state: Counts, obs: Observation) -> Arm:
        draw_key, tie_key = jax.random.split(key)
        prior_pulls = (self.noise / self.prior_std) ** 2
        mean = (prior_pulls * self.prior_mean + state.total) / (prior_pulls + state.pulls)
        std = self.noise * jnp.sqrt(1 / (prior_pulls + state.pulls))
        return best_arm(tie_key, mean + std * sample_normal(draw_key, len(mean)))

    def update(self, state: Counts, obs: Observation, arm: Arm, reward: Reward) -> Counts:
        return state.add(arm, reward)
