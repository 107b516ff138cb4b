"""An index for clicks that depend on the visitor, or on features of the arms."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import ndtr

from bandit_agents.errors import require_unit_rewards
from bandit_agents.estimates.features import Units, shape_of_rows
from bandit_agents.estimates.index import known_horizon, steps_left
from bandit_agents.estimates.probit import Features, ProbitModel, VisitorWeights, information
from bandit_agents.ops import best_arm, largest, replaced_if, softmax, total, value_at
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec, describes_arms
from bandit_agents.settings import Settings

#: Four guesses at the problem. Each gives the standard deviation of three parts of an arm's score:
#: its own constant, the effect of the features on all arms alike, and their effect on it alone.
#: Where the arms have rows, that last part comes from the columns that every row repeats.
_FOR_VISITORS = ((0.15, 0.25, 0.02), (0.15, 0.3, 0.15), (0.25, 0.3, 0.4), (0.7, 0.4, 2.0))
_FOR_DESCRIBED_ARMS = ((0.15, 0.02, 0.3), (0.035, 0.15, 0.15), (0.07, 0.4, 0.05), (0.4, 0.05, 1))
_OPTIMISM = 1.7  # in place of the 2 of Lai & Robbins, since four models each propose a bonus
_USUAL_SCORE_WIDTH = 1.4  # of the constant that all arms share, which allows any usual click rate


class State(NamedTuple):
    models: ProbitModel  # one for each guess, along the first axis of its arrays
    units: Units
    step: Array  # t, the number of the coming pull, from 1
    horizon: Array  # 0 if it is not known

    @property
    def has_rows(self) -> bool:
        return self.models.visitor_weights is not None

    def features(self, obs: Observation) -> Features:
        """A constant, and then the standardised features, scaled to a length of about 1."""
        rows = self.units.standardised(obs)
        shared = jnp.hstack([jnp.ones((len(rows), 1), jnp.float32), rows / rows.shape[1] ** 0.5])
        if not self.has_rows:
            arms = self.models.own_weights.shape[1]
            return Features(jnp.broadcast_to(shared, (arms, shared.shape[1])), own=shared[0])
        visitor = jnp.where(total(rows != rows[0]) == 0, rows[0], 0)
        return Features(shared, shared[0, :1], visitor / jnp.maximum(total(visitor != 0), 1) ** 0.5)

    def predict(self, obs: Observation) -> tuple[Array, Array, Array]:
        """Each guess's weight, and the mean and variance of its scores, as [guesses, arms].

        The weights take the cube root of the likelihood, so that no guess is given up too soon.
        """
        means, variances = jax.vmap(ProbitModel.predict, (0, None))(self.models, self.features(obs))
        return softmax(self.models.log_likelihood / 3)[:, None], means, variances


class ContextualGittins(Settings):
    """Play the arm with the highest index, in a model of clicks that learns what matters.

    The observation may describe the visitor, or have a row for each arm, in any units. Each row
    may repeat the visitor's features beside the arm's own. The agent fits four probit models, which
    range from "the features do not matter" to "they decide everything", and weighs them by how well
    they have predicted the clicks.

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

        def model_of(guess: Array) -> ProbitModel:
            own_constant, shared_effect, own_effect = guess
            shared = jnp.full(1 + features, shared_effect).at[0].set(_USUAL_SCORE_WIDTH)
            own = jnp.full(1 + features, own_effect).at[0].set(own_constant)
            if not has_rows:
                return ProbitModel.start(spec.num_arms, shared, own)
            variances = jnp.full((spec.num_arms, features), own_effect**2)
            model = ProbitModel.start(spec.num_arms, shared, own[:1])
            return model._replace(visitor_weights=VisitorWeights(0 * variances, variances))

        models = jax.vmap(model_of)(jnp.array(_guesses(has_rows), jnp.float32))
        return State(models, Units.start(features), jnp.int32(1), known_horizon(spec))

    def indices(self, state: State, obs: Observation) -> Array:
        weights, means, variances = state.predict(obs)
        mean = total(weights * means)
        # A model plans for its share of the steps, spread over the features of an arm's own.
        x = state.features(obs)
        own_features = len(x.own) if x.visitor is None else 1 + total(x.visitor != 0)
        steps = weights * steps_left(state.step, state.horizon) / own_features
        # What is known of a score is worth this many pulls. As in `gittins_index`, z² grows with
        # the logarithm of the steps left for each pull made.
        pulls = 1 / (variances * information(largest(mean)))
        reach = steps / (4 * pulls)
        bonuses = jnp.sqrt(_OPTIMISM * jnp.log1p(reach) * variances)
        # A model's own mean counts only if there are steps left in which to test it.
        return mean + largest(bonuses + (means - mean) * reach / (1 + reach))

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return best_arm(key, self.indices(state, obs), available=available)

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
        units, prior_row = state.units.add(obs)
        state = state._replace(units=units, step=state.step + 1)
        add = jax.vmap(ProbitModel.add, (0, None, None, None))
        learned = add(state.models, state.features(obs), arm, reward)

        def with_prior_row() -> ProbitModel:
            _, shared, own = jnp.array(_guesses(state.has_rows), jnp.float32).T
            narrow = jax.vmap(ProbitModel.with_prior_row, (0, None, 0, 0))
            return narrow(learned, prior_row, shared, own)

        models = replaced_if(total(prior_row) > 0, learned, with_prior_row)
        fits = models.log_likelihood - largest(models.log_likelihood)  # only differences matter
        return state._replace(models=models._replace(log_likelihood=fits))

    def belief(self, state: State, obs: Observation) -> Belief:
        weights, means, _ = state.predict(obs)
        return {"estimate": ndtr(total(weights * means)), "index": ndtr(self.indices(state, obs))}


def _guesses(has_rows: bool) -> tuple[tuple[float, float, float], ...]:
    return _FOR_DESCRIBED_ARMS if has_rows else _FOR_VISITORS
