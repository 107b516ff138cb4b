"""Running an agent many times.

`step` defines one step in JAX. `plain` runs it with vmap and scan, and `_fast` runs it faster.
Whatever cannot be compiled goes through `host`. All three keep their score in `tally`.
"""
