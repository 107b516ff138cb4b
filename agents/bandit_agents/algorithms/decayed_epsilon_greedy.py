"""ε-greedy with an ε that falls over time."""

from collections.abc import Callable
from dataclasses import KW_ONLY

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.counts import Counts
from bandit_agents.estimates.scale import Scale
from bandit_agents.ops import any_arm, best_arm, best_arm_chances, flip_coin, spread_evenly, total
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, finite, fraction, one_of


class DecayedEpsilonGreedy(Settings):
    """ε-greedy with ``epsilon = schedule(t)``, for t from 1 (after Auer et al., 2002).

    The schedule gets t as a float32 JAX array, and its result is clipped to [0, 1]:
    ``schedule=lambda t: 100 / t`` explores at random for 100 steps, then less and less.
    With no schedule, ε is 1 / ln t. That falls far more slowly than Auer's, a multiple of 1 / t
    that needs the gap between the best two arms, and it does not have their regret bound.

    Args:
        schedule: a function from the step to ε.
        initial_value: the estimate for an arm that has not been played yet.
        step_size: how far an estimate moves towards each reward. None gives the plain average.
        ties: which of several tied arms to play, "random" or "first".
    """

    schedule: Callable[[Array], Array | float] | None = eqx.field(default=None, static=True)
    _: KW_ONLY
    initial_value: float | None = finite(None, textbook=1.0)
    step_size: float | None = fraction(None)
    ties: str = one_of("random", "first")
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Counts:
        return Counts.start(spec, Scale.unless_clicks(spec))

    def epsilon(self, step: Array | int) -> Array:
        t = jnp.asarray(step, jnp.float32)
        epsilon = 1 / jnp.log(t + 0.00001) if self.schedule is None else self.schedule(t)
        return jnp.clip(jnp.reshape(epsilon, ()), 0.0, 1.0)

    def act(self, key: Key, state: Counts, obs: Observation, available: Mask = None) -> Arm:
        explore, key = flip_coin(key, self.epsilon(state.step))
        means = state.means(self.initial_value)
        greedy = best_arm(key, means, self.ties, available)
        return jnp.where(explore, any_arm(key, len(means), available), greedy)

    def update(self, state: Counts, obs: Observation, arm: Arm, reward: Reward) -> Counts:
        if self.step_size is None:  # the mean is the sample average
            return state.add(arm, reward)
        old = state.mean_before(arm, reward, self.initial_value)
        return state.add(arm, reward).with_mean(arm, old + self.step_size * (reward - old))

    def note_pulls(self, state: Counts, obs: Observation, pending: Array) -> Counts:
        """Only t moves on."""
        return state._replace(step=state.step + total(pending))

    def probabilities(self, state: Counts, obs: Observation, available: Mask = None) -> Array:
        epsilon = self.epsilon(state.step)
        greedy = best_arm_chances(state.means(self.initial_value), self.ties, available)
        return spread_evenly(epsilon, len(greedy), available) + (1 - epsilon) * greedy

    def belief(self, state: Counts, obs: Observation) -> Belief:
        return {"estimate": state.means(self.initial_value)}

    def __check_init__(self) -> None:
        if self.schedule is None:
            return
        wanted = "DecayedEpsilonGreedy: schedule must be a function from t to one number"
        try:
            jax.eval_shape(self.epsilon, 1)
        except TypeError as error:
            advice = "written with jax.numpy (jnp.minimum, jnp.log), not min, math or `if`"
            raise ValueError(f"{wanted}, {advice}.") from error
        with jax.ensure_compile_time_eval():
            first = self.epsilon(1)
        if not isinstance(first, jax.core.Tracer) and first != first:
            raise ValueError(f"{wanted}, but it gives NaN at t = 1.")
