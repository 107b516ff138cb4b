"""A function as JAX saw it at one moment."""

from collections.abc import Callable, Sequence
from typing import Any

import jax


class Trace:
    """The program that a function gives for arguments like these examples.

    The function runs once, now. A later change to a global that it reads does not reach the trace.
    """

    def __init__(self, function: Callable[..., Any], *examples: Any) -> None:
        # A new function, so that JAX has no older trace of it.
        trace = jax.make_jaxpr(lambda *given: function(*given), return_shape=True)
        self.program, self.result = trace(*examples)  # the result has shapes, and no numbers
        self._examples = examples

    def replay(self, constants: Sequence[Any], *arguments: Any) -> Any:
        """Call the program, with these values in place of its ``consts``."""
        leaves = jax.tree.leaves(arguments)
        return self.like_result(jax.core.eval_jaxpr(self.program.jaxpr, constants, *leaves))

    def like_result(self, leaves: Sequence[Any]) -> Any:
        return jax.tree.unflatten(jax.tree.structure(self.result), leaves)

    def reads(self, argument: int) -> bool:
        """Whether the program reads this argument, which must be a single array."""
        jaxpr = self.program.jaxpr
        wanted = jaxpr.invars[len(jax.tree.leaves(self._examples[:argument]))]
        read = [var for equation in jaxpr.eqns for var in equation.invars]
        return any(var is wanted for var in (*read, *jaxpr.outvars))
