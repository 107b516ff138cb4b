"""Running an agent many times.

`plain` runs `bandit_agents.running.step` with vmap and scan, and `_fast` runs it faster.
Python agents go through `python_agents`, and JAX agents on a Gymnasium env through `jax_on_host`.
All of them record their rewards and regret in `tally`.
"""
