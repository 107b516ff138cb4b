"""An index for clicks that depend on the visitor, or on features of the arms."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import ndtr

from bandit_agents.errors import require_unit_rewards
from bandit_agents.estimates.features import Units, shape_of_rows
from bandit_agents.estimates.index import known_horizon, steps_left
from bandit_agents.estimates.probit import Features, ProbitModel, information
from bandit_agents.ops import best_arm, largest, softmax, total, value_at
from bandit_agents.protocol import Arm, Belief, Key, Observation, Reward, Spec, describes_arms
from bandit_agents.settings import Settings

#: Four guesses at the problem. Each gives the standard deviation of three parts of an arm's score:
#: its own constant, the effect of the features on all arms alike, and their effect on it alone.
_FOR_VISITORS = ((0.15, 0.25, 0.02), (0.15, 0.3, 0.15), (0.25, 0.3, 0.4), (0.7, 0.4, 2.0))
_FOR_DESCRIBED_ARMS = ((0.15, 0.02, 0), (0.035, 0.15, 0), (0.07, 0.4, 0), (0.4, 0.05, 0))
_OPTIMISM = 1.7  # in place of the 2 of Lai & Robbins, since four models each propose a bonus
_USUAL_SCORE_WIDTH = 1.4  # of the constant that all arms share, which allows any usual click rate


class State(NamedTuple):
    models: ProbitModel  # one for each guess, along the first axis of its arrays
    units: Units
    step: Array  # t, the number of the coming pull, from 1
    horizon: Array  # 0 if it is not known

    def features(self, obs: Observation) -> Features:
        """A constant, and then the standardised features, scaled to a length of about 1."""
        rows = self.units.standardised(obs) / len(self.units.mean) ** 0.5
        rows = jnp.hstack([jnp.ones((len(rows), 1), jnp.float32), rows])
        _, arms, own_features = self.models.own_weights.shape
        return Features(jnp.broadcast_to(rows, (arms, rows.shape[1])), rows[0, :own_features])

    def predict(self, obs: Observation) -> tuple[Array, Array, Array]:
        """Each guess's weight, and the mean and variance of its scores, as [guesses, arms].

        The weights take the cube root of the likelihood, so that no guess is given up too soon.
        """
        means, variances = jax.vmap(ProbitModel.predict, (0, None))(self.models, self.features(obs))
        return softmax(self.models.log_likelihood / 3)[:, None], means, variances


class ContextualGittins(Settings):
    """Play the arm with the highest index, in a model of clicks that learns what matters.

    The observation may describe the visitor, or have a row for each arm, in any units. The agent
    fits four probit models, which range from "the features do not matter" to "they decide
    everything", and weighs them by how well they have predicted the clicks.

    As in `Gittins`, an arm's index is its mean plus z standard deviations, and z shrinks as the
    horizon nears. Each model proposes such a bonus, for the share of the remaining steps that is
    its weight, and the largest counts. So a model that is merely possible still gets its test.

    The algorithm is our own. Its constants were chosen on families of random problems.
    """

    for_other_rewards = "LinUCB"
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        require_unit_rewards(self, spec.reward_range)
        _, features = shape_of_rows(spec)
        has_rows = describes_arms(spec.obs_shape, spec.num_arms)
        guesses, own_features = (_FOR_DESCRIBED_ARMS, 0) if has_rows else (_FOR_VISITORS, features)

        def model_of(guess: Array) -> ProbitModel:
            own_constant, shared_effect, own_effect = guess
            shared = jnp.full(1 + features, shared_effect).at[0].set(_USUAL_SCORE_WIDTH)
            own = jnp.full(1 + own_features, own_effect).at[0].set(own_constant)
            return ProbitModel.start(spec.num_arms, shared, own)

        models = jax.vmap(model_of)(jnp.array(guesses, jnp.float32))
        return State(models, Units.start(features), jnp.int32(1), known_horizon(spec))

    def indices(self, state: State, obs: Observation) -> Array:
        weights, means, variances = state.predict(obs)
        mean = total(weights * means)
        # A model plans for its share of the steps, spread over the features of an arm's own.
        steps = weights * steps_left(state.step, state.horizon) / state.models.own_weights.shape[2]
        # What is known of a score is worth this many pulls. As in `gittins_index`, z² grows with
        # the logarithm of the steps left for each pull made.
        pulls = 1 / (variances * information(largest(mean)))
        reach = steps / (4 * pulls)
        bonuses = jnp.sqrt(_OPTIMISM * jnp.log1p(reach) * variances)
        # A model's own mean counts only if there are steps left in which to test it.
        return mean + largest(bonuses + (means - mean) * reach / (1 + reach))

    def act(self, key: Key, state: State, obs: Observation) -> Arm:
        return best_arm(key, self.indices(state, obs))

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        """A pending pull will teach as much as any other, so it narrows the posterior."""
        x, arm = state.features(obs), jnp.argmax(pending)

        def narrowed(model: ProbitModel) -> ProbitModel:
            precision = total(pending) * information(value_at(model.predict(x)[0], arm))
            return model.with_score(x, arm, precision, error=0.0)

        return state._replace(
            models=jax.vmap(narrowed)(state.models), step=state.step + total(pending)
        )

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        state = state._replace(units=state.units.add(obs), step=state.step + 1)
        add = jax.vmap(ProbitModel.add, (0, None, None, None))
        models = add(state.models, state.features(obs), arm, reward)
        fits = models.log_likelihood - largest(models.log_likelihood)  # only differences matter
        return state._replace(models=models._replace(log_likelihood=fits))

    def belief(self, state: State, obs: Observation) -> Belief:
        weights, means, _ = state.predict(obs)
        return {"estimate": ndtr(total(weights * means)), "index": ndtr(self.indices(state, obs))}
