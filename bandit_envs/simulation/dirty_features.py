"""The problem behind the condition "dirty features" of `score`."""

import math
from dataclasses import dataclass

from bandit_envs.problems.base import Array, Backend, Problem, State

_MISSING = -999.0


@dataclass(frozen=True, kw_only=True, eq=False)
class DirtyFeatures(Problem):
    """Clicks that depend on the visitor, whose features come as they do in real logs.

    Each episode draws how much each arm's rate depends on three traits of a visitor. The agent sees
    an age, which is -999 for one visitor in a hundred, an income with a long tail, a small score,
    and a counter of the visitors that has no effect.
    """

    labels: tuple[str, ...] = ("Ad 1", "Ad 2", "Ad 3", "Ad 4")
    obs_shape: tuple[int, ...] = (4,)
    obs_range: tuple[float, float] = (_MISSING, math.inf)
    contextual: bool = True

    def start(self, backend: Backend) -> State:
        return self._with_visitor(backend, 0.5 * backend.normal((self.num_arms, 3)), number=0)

    def _with_visitor(self, backend: Backend, weights: Array, number: Array) -> State:
        """Return the state: the weights, what the agent sees of a visitor, and the click rates."""
        xp, traits = backend.xp, backend.normal((3,))
        age = xp.where(backend.uniform() < 0.01, _MISSING, 40 + 12 * traits[0])
        seen = xp.array([age, 30_000 * xp.exp(traits[1]), 0.01 * traits[2], number])
        return weights, seen, 1 / (1 + xp.exp(2.2 - backend.dot(weights, traits)))

    def observation(self, state: State) -> Array:
        return state[1]

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return state[2]

    def advance(self, backend: Backend, state: State, time: Array, arm: Array) -> State:
        return self._with_visitor(backend, state[0], number=time + 1)
