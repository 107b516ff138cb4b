"""The gradient bandit."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.scale import Scale
from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import one_hot, random_arm, softmax, value_at
from bandit_agents.protocol import Arm, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, one_of, positive


class State(NamedTuple):
    preferences: Sum  # H, one for each arm
    rewards: Sum  # of all arms together
    steps: Array
    scale: Scale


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

    step_size: float | None = positive(None, textbook=0.1)
    baseline: bool = one_of(True, False)
    needs_propensity = True
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        preferences = Sum.start(jnp.zeros(spec.num_arms), spec)
        scale = Scale.unless_clicks(spec, measures_noise=self.step_size is None)
        return State(preferences, Sum.start(0, spec), jnp.int32(0), scale)

    def probabilities(self, state: State, obs: Observation, available: Mask = None) -> Array:
        return softmax(state.preferences.value, available)

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return random_arm(key, self.probabilities(state, obs, available))

    def update(
        self,
        state: State,
        obs: Observation,
        arm: Arm,
        reward: Reward,
        propensity: Array | None = None,
        available: Mask = None,
    ) -> State:
        """A late reward comes with its ``propensity``: the probability that chose the arm."""
        rewards, steps = state.rewards.plus(reward), state.steps + 1
        scale = state.scale.add(arm, reward)
        default = scale.choose(on_clicks=0.1, otherwise=0.2 / scale.overall_std)
        step_size = default if self.step_size is None else self.step_size
        advantage = reward - rewards.value / steps if self.baseline else reward
        policy = self.probabilities(state, obs, available)
        if propensity is not None:  # weigh it as if today's policy had chosen it
            advantage *= value_at(policy, arm) / propensity
        gradient = advantage * (one_hot(arm, len(policy)) - policy)
        return State(state.preferences.plus(step_size * gradient), rewards, steps, scale)

    def note_new_arm(self, state: State) -> State:
        """A new arm starts level with the leader, or it would hardly ever be played."""
        return state._replace(preferences=state.preferences.with_last_as_largest())
