"""The latest pulls, in a ring buffer."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from bandit_agents.protocol import Arm, Reward

_USUAL_ROOM = 2**12
_NO_ARM = -1


def room_for(steps: float) -> int:
    """Return the size of a buffer that reaches ``steps`` back.

    All usual windows get the same size, so that they can share one compiled program.
    """
    if isinstance(steps, jax.core.Tracer):
        raise ValueError("A window sets the size of an array, so set it outside jit and vmap.")
    return max(_USUAL_ROOM, 2 ** (int(steps) - 1).bit_length()) + 1


class History(NamedTuple):
    entries: Array  # [room, 2]: an arm and its reward
    length: Array

    @classmethod
    def start(cls, room: int) -> "History":
        return cls(jnp.full((room, 2), _NO_ARM, jnp.float32), jnp.int32(0))

    def append(self, arm: Arm, reward: Reward) -> "History":
        entry, slot = jnp.array([arm, reward], jnp.float32), self.length % len(self.entries)
        entries = lax.dynamic_update_index_in_dim(self.entries, entry, slot, 0)
        return History(entries, self.length + 1)

    def renumbered(self, kept: list[int], num_arms: int) -> "History":
        """The history once only the ``kept`` arms are left. The others' pulls become no pulls."""
        numbers = jnp.full(num_arms + 1, _NO_ARM).at[jnp.array(kept)].set(jnp.arange(len(kept)))
        arms = numbers[self.entries[:, 0].astype(jnp.int32)]  # no arm, -1, finds the spare entry
        return self._replace(entries=self.entries.at[:, 0].set(arms))

    def ago(self, steps: Array | float) -> tuple[Arm, Reward]:
        """Return the arm and reward ``steps`` before the latest pull. Arm -1 means no pull."""
        slot = (self.length - 1 - jnp.asarray(steps).astype(jnp.int32)) % len(self.entries)
        arm, reward = lax.dynamic_index_in_dim(self.entries, slot, keepdims=False)
        return arm.astype(jnp.int32), reward
