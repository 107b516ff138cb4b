"""LinUCB."""

from dataclasses import KW_ONLY

from jax import Array

from bandit_agents.estimates.ridge import Regressions
from bandit_agents.estimates.scale import Scale
from bandit_agents.ops import best_arm
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, not_negative, one_of, positive


class LinUCB(Settings):
    """Play the arm whose optimistic linear estimate is highest (Li et al., 2010).

    A ridge regression from the features x to the reward has weights θ and
    ``A = ridge * I + sum(x xᵀ)``. An arm's index is ``xᵀθ + alpha * sqrt(xᵀ A⁻¹ x)``.

    Unless the regression is ``shared``, each arm has its own, on the whole observation.

    Args:
        alpha: the factor of the bonus. By default it is two standard deviations of the rewards.
        ridge: the penalty on the weights. By default it is the number of features, or 1 if they are
            not standardised.
        shared: whether all arms share one regression, on each arm's row of the observation. By
            default they do if there are such rows.
        standardise: whether to measure each feature from its mean, in standard deviations, and add
            an intercept. False gives the textbook's algorithm.
    """

    alpha: float | None = not_negative(None, textbook=1.0)
    _: KW_ONLY
    ridge: float | None = positive(None, textbook=1.0)
    shared: bool | None = one_of(None, True, False)
    standardise: bool = one_of(True, False, textbook=False)
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Regressions:
        scale = Scale.start(spec, measures_noise=self.alpha is None)
        return Regressions.start(spec, self.ridge, self.shared, self.standardise, scale)

    def bounds(self, state: Regressions, obs: Observation) -> Array:
        estimate, uncertainty = state.predict(obs)
        alpha = 2 * state.scale.std if self.alpha is None else self.alpha
        return estimate + alpha * uncertainty

    def act(self, key: Key, state: Regressions, obs: Observation, available: Mask = None) -> Arm:
        return best_arm(key, self.bounds(state, obs), available=available)

    def note_pulls(self, state: Regressions, obs: Observation, pending: Array) -> Regressions:
        return state.with_pending(obs, pending)

    def update(self, state: Regressions, obs: Observation, arm: Arm, reward: Reward) -> Regressions:
        return state.add(obs, arm, reward, self.ridge)

    def belief(self, state: Regressions, obs: Observation) -> Belief:
        estimate, origin = state.predict(obs)[0], state.reward_origin
        return {"estimate": origin + estimate, "bound": origin + self.bounds(state, obs)}
