"""`Stepper`, and the files that only it uses.

A call goes down through three layers. `Stepper` checks what the user passes. `LatePlayer` keeps the
pulls that await their rewards. `Planner` calls JAX, as seldom as it can.
"""

from bandit_agents.running.stepper.stepper import Stepper

__all__ = ["Stepper"]
