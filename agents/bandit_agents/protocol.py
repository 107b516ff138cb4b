"""What an agent is: three pure functions that describe one run."""

from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable

import jax

Key: TypeAlias = jax.Array
Observation: TypeAlias = jax.Array
Arm: TypeAlias = jax.Array
Reward: TypeAlias = jax.Array
#: True for each arm that is available at this step. None stands for all of them.
Mask: TypeAlias = jax.Array | None
#: What an agent thinks of each arm, for `watch` to draw. `Agent` lists the keys.
Belief: TypeAlias = dict[str, Any]

#: The horizon of a run whose end is not known.
NO_HORIZON = 10**9
MAX_ARMS = 10_000


@jax.tree_util.register_static
@dataclass(frozen=True)
class Spec:
    """All that an agent is told about a problem. Every field is a plain Python value.

    Args:
        num_arms: the number of arms.
        horizon: the number of steps in the run. It is `NO_HORIZON`, a billion, where nobody knows
            how long the run will be.
        obs_shape: the shape of an observation.
        reward_range: the lowest and the highest reward, or None where the environment does not
            state them.
        may_run_on: whether the run may go on past the horizon, as that of a `Stepper` may.
        has_mask: whether only some of the arms are available at a step.
    """

    num_arms: int
    horizon: int
    obs_shape: tuple[int, ...] = (1,)
    reward_range: tuple[float, float] | None = (0.0, 1.0)
    may_run_on: bool = False
    has_mask: bool = False

    @property
    def has_unit_range(self) -> bool:
        """Whether the stated range of rewards is just 0 to 1, as for clicks."""
        return self.reward_range is not None and tuple(self.reward_range) == (0, 1)


def describes_arms(obs_shape: tuple[int, ...], num_arms: int) -> bool:
    """Whether an observation of this shape has a row of features for each arm."""
    return len(obs_shape) == 2 and obs_shape[0] == num_arms


@runtime_checkable
class Agent(Protocol):
    """Any object with these three methods. The library adds jit, scan and vmap.

    An agent may also have any of these:

    - ``available=None``, as one more parameter of ``act``, lets it play where only some arms are
      available at a step. It gets a boolean for each arm. So do ``probabilities`` and ``update``,
      if they have that parameter.
    - ``probabilities(state, obs)`` gives the probability with which ``act`` chooses each arm.
    - ``belief(state, obs)`` gives a dict for `watch` to draw, whose values have an entry for each
      arm. Its keys are any of "estimate", "bound" (an upper confidence bound), "index",
      "probability", "beta" (a posterior's two shapes) and "normal" (its mean and deviation).
    - ``note_pulls(state, obs, pending)`` gives the state to act on while ``pending[a]`` more pulls
      of each arm a, made on ``obs``, await their rewards. It is called for one arm at a time.
      ``update`` never gets that state, so it has nothing to undo.
    - ``recommend(state)`` gives the arm that it takes for the best, for ``goal="best_arm"``.
      Without it, the arm that was pulled most counts as its answer.
    - ``needs_propensity = True`` gives ``update`` a fifth argument where rewards come late: the
      probability with which the arm was chosen, from ``probabilities``. Give it the default None,
      for rewards that are on time.
    - ``needs_horizon = True`` makes `Stepper` insist on a horizon.
    - ``arms_may_change = True`` allows `Stepper.add_arm` and `Stepper.remove_arm`. Whatever the
      state holds of the arms must be in arrays with an entry for each, and no arm's number.
      ``note_new_arm(state)`` may then adjust the state, in which the new arm comes last with the
      entries that ``init`` gives it.
    - ``for_other_rewards = "Name"`` refuses rewards outside 0 to 1, and suggests that agent.
    """

    def init(self, key: Key, spec: Spec) -> Any:
        """The state before the first pull: any pytree of arrays.

        Args:
            key: a ``jax.random`` key.
            spec: what the agent is told about the problem.
        """

    def act(self, key: Key, state: Any, obs: Observation) -> Arm:
        """The arm to pull, an integer from 0 to ``num_arms - 1``.

        Args:
            key: a new ``jax.random`` key for this step.
            state: the agent's current state.
            obs: the current observation.
        """

    def update(self, state: Any, obs: Observation, arm: Arm, reward: Reward) -> Any:
        """The state after one more pull.

        Args:
            state: the agent's current state.
            obs: the observation that was seen before the pull.
            arm: the arm that was pulled.
            reward: the reward that it paid.
        """
