"""Thompson sampling with linear means."""

from dataclasses import KW_ONLY

import jax

from bandit_agents._fast import best_arm, sample_normal
from bandit_agents.estimates.ridge import Regressions
from bandit_agents.protocol import Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings, positive


class LinearThompson(Settings):
    """Draw each arm's weights from their posterior, and play the best (Agrawal & Goyal, 2013b).

    With LinUCB's regressions the posterior is N(θ, noise² A⁻¹). Only the score matters, so it is
    drawn directly, from ``N(xᵀθ, noise² * xᵀ A⁻¹ x)``. A reward from 0 to 1 has a standard
    deviation of at most 0.5, the default.
    """

    noise: float = positive(0.5)
    _: KW_ONLY
    ridge: float = positive(1.0)
    self_contained = True

    def init(self, key: Key, spec: Spec) -> Regressions:
        return Regressions.start(spec, self.ridge)

    def act(self, key: Key, state: Regressions, obs: Observation) -> Arm:
        draw_key, tie_key = jax.random.split(key)
        estimate, uncertainty = state.predict(obs)
        draw = sample_normal(draw_key, len(estimate))
        return best_arm(tie_key, estimate + self.noise * uncertainty * draw)

    def update(self, state: Regressions, obs: Observation, arm: Arm, reward: Reward) -> Regressions:
        return state.add(obs, arm, reward)
