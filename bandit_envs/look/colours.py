"""The colour and the dashes of each line, in plots and on pages alike."""

# Okabe and Ito's palette, without the yellow that vanishes on white.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000", "#56B4E9")
#: The lengths of the dashes and gaps, in widths of the line.
_DASHES = ((), (3.7, 1.6), (6.4, 1.6, 1, 1.6), (1, 1.65), (6, 1.5, 1, 1.5, 1, 1.5))


def colour_and_dashes(index: int) -> tuple[str, tuple[float, ...]]:
    """Colours and dashes cycle at different rates, so 35 lines all differ."""
    return _COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)]
