"""The axis on which a film draws an agent's beliefs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_ZOOM, _MOST_ZOOMS = 3, 4
_NEW_FOR = 5  # frames in which a zoom is pointed out


class Axis(NamedTuple):
    low: float
    high: float
    digits: int  # after the point, in the numbers that are written out

    def place(self, value: float | None) -> float | None:
        if value is None or math.isnan(value):
            return None
        return round(min(max(float(value - self.low) / (self.high - self.low), -1), 2), 4)

    def ticks(self) -> list[tuple[float, str]]:
        """A few round numbers, and fewer if they are long."""
        power = 10.0 ** math.floor(math.log10((self.high - self.low) / 4))
        gap = next(n * power for n in (1, 2, 5, 10) if (self.high - self.low) / (n * power) < 5)
        counts = range(math.ceil(self.low / gap), math.floor(self.high / gap) + 1)
        ticks = [(self.place(n * gap) or 0, f"{n * gap:,.10g}") for n in counts]
        return ticks[:: 2 if max(len(text) for _, text in ticks) > 5 else 1]

    def text(self, value: float) -> str:
        return f"{value:,.{self.digits}f}".replace("inf", "∞").replace("nan", "none")


def axes_for(
    steps: Sequence[int], beliefs: Sequence[np.ndarray], true_means: Sequence[np.ndarray]
) -> list[Axis]:
    """An axis for each frame, from the values that each would like to show.

    After the first tenth of the run the axis stays as it is, and holds the true means and nearly
    all beliefs. Earlier beliefs are often far wider, so until then it zooms in a few times.
    """
    settled = int(np.searchsorted(steps, steps[-1] / 10))
    later = np.concatenate(beliefs[settled:])
    ends = np.concatenate([np.quantile(later, [0.03, 0.97]) if len(later) else [], *true_means])
    least, most = (float(ends.min()), float(ends.max())) if len(ends) else (0.0, 1.0)
    margin = 0.15 * (most - least) or 0.5
    low, high = 0.0 if 0 <= least < 4 * margin else least - margin, most + margin
    digits = max(0, 2 - math.floor(math.log10(high - low)))
    axes = [Axis(low, high, digits)] * len(steps)
    axis, zooms = axes[0], 0
    for frame in reversed(range(settled)):
        least, most = beliefs[frame].min(initial=least), beliefs[frame].max(initial=most)
        while zooms < _MOST_ZOOMS and (least < axis.low or most > axis.high):
            more = (_ZOOM - 1) * (axis.high - axis.low)
            low = axis.low - more * (least < axis.low)
            high = axis.high + more * (most > axis.high)
            # Rates need no room below 0, and hardly any above 1.
            low = max(low, min(axis.low, 0)) if least >= 0 else low
            high = min(high, max(axis.high, 1.05)) if most <= 1 else high
            axis, zooms = Axis(low, high, digits), zooms + 1
        axes[frame] = axis
    return axes


def zoom_texts(axes: Sequence[Axis]) -> list[tuple[str, bool]]:
    """How far each frame's axis has zoomed in since the first, and whether it has just done so."""
    texts = []
    for frame, axis in enumerate(axes):
        zoom = (axes[0].high - axes[0].low) / (axis.high - axis.low)
        text = f"zoomed in {round(zoom, 1):g}×" if zoom > 1.05 else ""
        texts.append((text, axis != axes[max(frame - _NEW_FOR, 0)]))
    return texts
