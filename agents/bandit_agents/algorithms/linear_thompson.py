"""Thompson sampling with linear means."""

from dataclasses import KW_ONLY

import jax
from jax import Array

from bandit_agents.estimates.ridge import Regressions
from bandit_agents.estimates.scale import Scale
from bandit_agents.ops import best_arm, matmul, sample_normal
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, one_of, positive


class LinearThompson(Settings):
    """Draw the weights from their posterior, and play the arm that they score highest.

    With LinUCB's regressions the posterior is N(θ, noise² A⁻¹). If each arm has its own regression,
    its score is drawn directly, from ``N(xᵀθ, noise² * xᵀ A⁻¹ x)``, which comes to the same.

    It is after Agrawal & Goyal (2013b), who also widen the draw.

    Args:
        noise: the standard deviation of a reward. By default it is measured.
        ridge: the penalty on the weights, as in `LinUCB`.
        shared: whether all arms share one regression, as in `LinUCB`.
        standardise: whether to standardise the features, as in `LinUCB`.
    """

    noise: float | None = positive(None, textbook=0.5)
    _: KW_ONLY
    ridge: float | None = positive(None, textbook=1.0)
    shared: bool | None = one_of(None, True, False)
    standardise: bool = one_of(True, False, textbook=False)
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Regressions:
        scale = Scale.start(spec, measures_noise=self.noise is None)
        return Regressions.start(spec, self.ridge, self.shared, self.standardise, scale)

    def reward_noise(self, state: Regressions) -> Array | float:
        """One standard deviation for each regression."""
        if self.noise is not None:
            return self.noise
        return state.scale.pooled_std if state.is_shared else state.scale.std

    def posterior(self, state: Regressions, obs: Observation) -> tuple[Array, Array]:
        """The mean and the standard deviation of each arm's score."""
        estimate, uncertainty = state.predict(obs)
        return estimate, self.reward_noise(state) * uncertainty

    def act(self, key: Key, state: Regressions, obs: Observation, available: Mask = None) -> Arm:
        draw_key, tie_key = jax.random.split(key)
        if state.is_shared:  # one draw of the weights scores every arm
            weights, root = state.weights.value[0], state.root.value[0]
            luck = matmul(sample_normal(draw_key, len(weights)), root)  # its covariance is A⁻¹
            scores = matmul(state.features(obs), weights + self.reward_noise(state) * luck)
        else:
            mean, std = self.posterior(state, obs)
            scores = mean + std * sample_normal(draw_key, len(mean))
        return best_arm(tie_key, scores, available=available)

    def update(self, state: Regressions, obs: Observation, arm: Arm, reward: Reward) -> Regressions:
        return state.add(obs, arm, reward, self.ridge)

    def belief(self, state: Regressions, obs: Observation) -> Belief:
        mean, std = self.posterior(state, obs)
        return {"normal": (state.reward_origin + mean, std)}
