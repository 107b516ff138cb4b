"""Thompson sampling for real-valued rewards."""

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.counts import Counts
from bandit_agents.estimates.scale import Scale
from bandit_agents.ops import best_arm, sample_normal, total
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, finite, positive


class GaussianThompson(Settings):
    """Draw each arm's mean from a normal posterior, and play the highest (Agrawal & Goyal, 2013).

    The prior N(prior_mean, prior_std²) is worth ``w = (noise / prior_std)²`` pulls, so the
    posterior has mean ``(w * prior_mean + total) / (w + pulls)`` and variance
    ``noise² / (w + pulls)``.

    What is not given is measured, so that neither the unit nor the level of the rewards matters:
    the noise is each arm's standard deviation, and the prior has the mean and the spread of the
    arms played so far. The paper's values are 0, 1 and 1.

    Args:
        prior_mean: the mean of the prior.
        prior_std: the standard deviation of the prior.
        noise: the standard deviation of a reward around its arm's mean.
    """

    prior_mean: float | None = finite(None, textbook=0.0)
    prior_std: float | None = positive(None, textbook=1.0)
    noise: float | None = positive(None, textbook=1.0)
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Counts:
        measures_noise = self.noise is None or self.prior_std is None
        return Counts.start(spec, Scale.start(spec, measures_noise))

    def posterior(self, state: Counts) -> tuple[Array, Array]:
        """The mean and the standard deviation, for each arm."""
        average = total(state.means()) / jnp.maximum(total(jnp.minimum(state.pulls, 1)), 1)
        prior_mean = average if self.prior_mean is None else self.prior_mean
        prior_std = state.scale.overall_std if self.prior_std is None else self.prior_std
        noise = state.scale.std if self.noise is None else self.noise
        prior_pulls = (noise / prior_std) ** 2
        mean = (prior_pulls * prior_mean + state.sums) / (prior_pulls + state.pulls)
        return mean, noise * jnp.sqrt(1 / (prior_pulls + state.pulls))

    def act(self, key: Key, state: Counts, obs: Observation, available: Mask = None) -> Arm:
        draw_key, tie_key = jax.random.split(key)
        mean, std = self.posterior(state)
        return best_arm(
            tie_key, mean + std * sample_normal(draw_key, len(mean)), available=available
        )

    def update(self, state: Counts, obs: Observation, arm: Arm, reward: Reward) -> Counts:
        return state.add(arm, reward)

    def belief(self, state: Counts, obs: Observation) -> Belief:
        return {"normal": self.posterior(state)}
