"""LinUCB."""

from dataclasses import KW_ONLY

from bandit_agents._fast import best_arm
from bandit_agents.estimates.ridge import Regressions
from bandit_agents.protocol import Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings, not_negative, positive


class LinUCB(Settings):
    """Play the arm whose optimistic linear estimate is highest (Li et al., 2010).

    Each arm has a ridge regression from the observation x to the reward, with weights θ and
    ``A = ridge * I + sum(x xᵀ)``. Its index is ``xᵀθ + alpha * sqrt(xᵀ A⁻¹ x)``.
    """

    alpha: float = not_negative(1.0)
    _: KW_ONLY
    ridge: float = positive(1.0)
    self_contained = True

    def init(self, key: Key, spec: Spec) -> Regressions:
        return Regressions.start(spec, self.ridge)

    def act(self, key: Key, state: Regressions, obs: Observation) -> Arm:
        estimate, uncertainty = state.predict(obs)
        return best_arm(key, estimate + self.alpha * uncertainty)

    def update(self, state: Regressions, obs: Observation, arm: Arm, reward: Reward) -> Regressions:
        return state.add(obs, arm, reward)
