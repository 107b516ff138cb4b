"""The colour and the dashes of each line, in plots and on pages alike."""

# Okabe and Ito's palette, without the yellow that vanishes on white.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000", "#56B4E9")
#: The lengths of the dashes and gaps, in widths of the line.
_DASHES = ((), (3.7, 1.6), (6.4, 1.6, 1, 1.6), (1, 1.65), (6, 1.5, 1, 1.5, 1, 1.5))
#: A chart with more lines than this singles out the best, one for each colour.
MOST_READABLE, SINGLED_OUT = 10, len(_COLOURS)


def band_opacity(lines: int) -> float:
    """Many bands would hide the lines under them."""
    return 0.2 if lines <= 5 else 0.1


def on_a_page(index: int) -> tuple[str, list[float]]:
    """A line's colour, and its dashes in pixels. A page may be dark, so black becomes grey."""
    colour, dashes = colour_and_dashes(index)
    return colour.replace("#000000", "#808080"), [2.5 * length for length in dashes]


def colour_and_dashes(index: int) -> tuple[str, tuple[float, ...]]:
    """Colours and dashes cycle at different rates, so 35 lines all differ."""
    return _COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)]
