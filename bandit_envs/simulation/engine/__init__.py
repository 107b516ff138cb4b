"""Running an agent many times.

`step` defines one step in JAX. `plain` runs it with vmap and scan, and `_fast` runs it faster.
Python agents go through `python_agents`, and JAX agents on a Gymnasium env through `host`. All of
them record their rewards and regret in `tally`.
"""
