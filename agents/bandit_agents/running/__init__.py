"""Driving an agent.

In JAX, every loop is built on `step.step`. In Python, every loop drives a `loop.Player`: a
`PythonPlayer` for a plain Python agent, and for a JAX agent a `JaxPlayer` of many runs or a
`Planner` of one. `Stepper` and `VectorStepper` wrap those two for the user's own loop.
"""
