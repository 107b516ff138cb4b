"""Thompson sampling with linear means."""

from dataclasses import KW_ONLY

import jax
from jax import Array

from bandit_agents.estimates.ridge import Regressions
from bandit_agents.estimates.scale import on_any_rewards
from bandit_agents.ops import best_arm, sample_normal
from bandit_agents.protocol import Arm, Belief, Key, Observation, Reward, Spec
from bandit_agents.settings import Automatic, Settings, follows_the_data, one_of, positive


@on_any_rewards(noise=lambda noise: noise.std)
class LinearThompson(Settings):
    """Draw each arm's weights from their posterior, and play the best.

    With LinUCB's regressions the posterior is N(θ, noise² A⁻¹). Only the score matters, so it is
    drawn directly, from ``N(xᵀθ, noise² * xᵀ A⁻¹ x)``.

    It is after Agrawal & Goyal (2013b), who also widen the draw.

    Args:
        noise: the standard deviation of a reward. By default it is measured.
        ridge: the penalty on the weights, as in `LinUCB`.
        shared: whether all arms share one regression, as in `LinUCB`.
        standardise: whether to standardise the features, as in `LinUCB`.
    """

    noise: float | Automatic = follows_the_data(positive, textbook=0.5)
    _: KW_ONLY
    ridge: float | None = follows_the_data(positive, textbook=1.0)
    shared: bool | None = one_of(None, True, False)
    standardise: bool = one_of(True, False, textbook=False)
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Regressions:
        return Regressions.start(spec, self.ridge, self.shared, self.standardise)

    def posterior(self, state: Regressions, obs: Observation) -> tuple[Array, Array]:
        """The mean and the standard deviation of each arm's score."""
        estimate, uncertainty = state.predict(obs)
        return estimate, self.noise * uncertainty

    def act(self, key: Key, state: Regressions, obs: Observation) -> Arm:
        draw_key, tie_key = jax.random.split(key)
        mean, std = self.posterior(state, obs)
        return best_arm(tie_key, mean + std * sample_normal(draw_key, len(mean)))

    def update(self, state: Regressions, obs: Observation, arm: Arm, reward: Reward) -> Regressions:
        return state.add(obs, arm, reward)

    def belief(self, state: Regressions, obs: Observation) -> Belief:
        mean, std = self.posterior(state, obs)
        return {"normal": (state.reward_origin + mean, std)}
