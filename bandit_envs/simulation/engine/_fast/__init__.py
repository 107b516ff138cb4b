"""The tuned engine. It gives the answers of the plain one, several times faster.

It leans on JAX's internals, so its modules are imported only on the versions that are tested.
"""
