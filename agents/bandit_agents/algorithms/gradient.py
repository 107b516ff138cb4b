"""The gradient bandit."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.scale import on_other_rewards
from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import one_hot, random_arm, softmax, value_at
from bandit_agents.protocol import Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Automatic, Settings, follows_the_data, one_of, positive


class State(NamedTuple):
    preferences: Sum  # H, one for each arm
    rewards: Sum  # of all arms together
    steps: Array


@on_other_rewards(step_size=lambda noise: 0.2 / noise.overall_std)
class GradientBandit(Settings):
    """Climb the gradient of the expected reward (Sutton & Barto, 2018, section 2.8).

    The policy is ``softmax(H)``, and each pull adds ``step_size * (reward - baseline) *
    (pulled - policy)`` to the preferences H. The baseline is the mean of all rewards so far,
    this one included, as in the book's experiments. With ``baseline=False`` it is 0.

    By default the step size is 0.1 for rewards from 0 to 1, and 0.2 over their standard
    deviation for others.

    Args:
        step_size: how far each reward moves the preferences.
        baseline: whether to measure each reward from the mean of all rewards.
    """

    step_size: float | Automatic = follows_the_data(positive, textbook=0.1)
    baseline: bool = one_of(True, False)
    needs_propensity = True
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        preferences = Sum.start(jnp.zeros(spec.num_arms), spec)
        return State(preferences, Sum.start(0, spec), jnp.int32(0))

    def probabilities(self, state: State, obs: Observation) -> Array:
        return softmax(state.preferences.value)

    def act(self, key: Key, state: State, obs: Observation) -> Arm:
        return random_arm(key, self.probabilities(state, obs))

    def update(
        self,
        state: State,
        obs: Observation,
        arm: Arm,
        reward: Reward,
        propensity: Array | None = None,
    ) -> State:
        """A late reward comes with its ``propensity``: the probability that chose the arm."""
        rewards, steps = state.rewards.plus(reward), state.steps + 1
        advantage = reward - rewards.value / steps if self.baseline else reward
        policy = self.probabilities(state, obs)
        if propensity is not None:  # weigh it as if today's policy had chosen it
            advantage *= value_at(policy, arm) / propensity
        gradient = advantage * (one_hot(arm, len(policy)) - policy)
        return State(state.preferences.plus(self.step_size * gradient), rewards, steps)

    def note_new_arm(self, state: State) -> State:
        """A new arm starts level with the leader, or it would hardly ever be played."""
        return state._replace(preferences=state.preferences.with_last_as_largest())
