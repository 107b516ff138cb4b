"""A random order of rows that takes a few words to store, however many rows there are.

A thousand runs each holding a permutation of a million rows would take gigabytes, and gymnax
computes a reset at every step. So the order is a keyed Feistel network instead: a bijection of
the row numbers, computed one position at a time.
"""

from collections.abc import Sequence

from bandit_envs.problems.base import Array, Backend

_LOW_31 = 2**31 - 1  # Python, NumPy and JAX integers agree on a product's low 31 bits
#: The number of rounds for a table of at least this many rows. Two rows keep their distance through
#: two rounds with a chance of about 1 / sqrt(size), so a small table needs more rounds.
_ROUNDS = {2**15: 6, 1024: 8, 256: 10, 64: 14, 16: 24, 0: 36}


def draw_order(backend: Backend, size: int) -> Sequence[Array]:
    """Draw the random integers that define an order, for a table of at least ``size`` rows."""
    words = backend.words(2 * next(rounds for rows, rounds in _ROUNDS.items() if size >= rows))
    return tuple(zip(words[::2], words[1::2], strict=True))


def half_bits(size: int) -> int:
    """Return the number of bits in the network's right half: about half as many as ``size`` has."""
    return max(1, int(size).bit_length() // 2)


def row_at(
    order: Sequence[Array], position: Array, size: Array, bits: Array, variant: Array = 0
) -> Array:
    """Return the row at ``position`` in a random order of ``size`` rows.

    ``bits`` must be ``half_bits(size)``. Each ``variant`` below ``2**15`` gives a different order
    from the same random integers.
    """
    row, blocks, mask, tweak = position, size >> bits, (1 << bits) - 1, variant << 15
    for shift, key in order:
        row = (row + shift) % size  # so that the few rows past the last whole block take part
        left = row >> bits
        noise = (left ^ tweak ^ key) * 0x05EBCA6B & _LOW_31
        noise = (noise ^ noise >> 13) * 0x42B2AE35 >> 16  # the mask keeps only bits below 31
        swapped = (row + noise & mask) * blocks + left
        row = row + (left < blocks) * (swapped - row)
    return row
