"""LinUCB."""

from dataclasses import KW_ONLY

from jax import Array

from bandit_agents.estimates.ridge import Regressions
from bandit_agents.estimates.scale import on_any_rewards
from bandit_agents.ops import best_arm
from bandit_agents.protocol import Arm, Belief, Key, Observation, Reward, Spec
from bandit_agents.settings import Automatic, Settings, follows_the_data, not_negative, positive


@on_any_rewards(alpha=lambda noise: 2 * noise.std)
class LinUCB(Settings):
    """Play the arm whose optimistic linear estimate is highest (Li et al., 2010).

    Each arm has a ridge regression from the observation x to the reward, with weights θ and
    ``A = ridge * I + sum(x xᵀ)``. Its index is ``xᵀθ + alpha * sqrt(xᵀ A⁻¹ x)``.

    By default alpha is two standard deviations of the rewards, which at a click rate of 50% is
    the usual 1. The regressions then have an intercept too.
    """

    alpha: float | Automatic = follows_the_data(not_negative, textbook=1.0)
    _: KW_ONLY
    ridge: float = positive(1.0)

    def init(self, key: Key, spec: Spec) -> Regressions:
        return Regressions.start(spec, self.ridge, intercept=self.alpha is None)

    def bounds(self, state: Regressions, obs: Observation) -> Array:
        estimate, uncertainty = state.predict(obs)
        return estimate + self.alpha * uncertainty

    def act(self, key: Key, state: Regressions, obs: Observation) -> Arm:
        return best_arm(key, self.bounds(state, obs))

    def note_pulls(self, state: Regressions, obs: Observation, pending: Array) -> Regressions:
        return state.with_pending(obs, pending)

    def update(self, state: Regressions, obs: Observation, arm: Arm, reward: Reward) -> Regressions:
        return state.add(obs, arm, reward)

    def belief(self, state: Regressions, obs: Observation) -> Belief:
        estimate, origin = state.predict(obs)[0], state.reward_origin
        return {"estimate": origin + estimate, "bound": origin + self.bounds(state, obs)}
