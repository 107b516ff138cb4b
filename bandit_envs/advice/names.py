"""Finding a variant by its name."""

from collections.abc import Sequence

from bandit_envs.data.tables import cells, names
from bandit_envs.text import unknown


def place_of(variant: object, labels: Sequence[str]) -> int | None:
    """Where the variant of that name is, in any letter case if only one has it."""
    wanted = cells.text(variant)
    alike = [n for n, label in enumerate(labels) if label.casefold() == wanted.casefold()]
    return labels.index(wanted) if wanted in labels else alike[0] if len(alike) == 1 else None


def baseline_of(given: object, labels: Sequence[str], shown: Sequence[bool], source: str) -> int:
    """The place of the variant given, or of the control or holdout, or of the first shown."""
    if given is not None:
        if (place := place_of(given, labels)) is None:
            raise ValueError(f"{source}: {unknown('baseline', cells.text(given), labels)}")
        return place
    for usual in (names.CONTROL, names.HOLDOUT):
        if found := [
            place
            for place, label in enumerate(labels)
            if label in usual or names.without_remark(label) in usual
        ]:
            return min(found, key=lambda place: len(labels[place]))
    return shown.index(True) if any(shown) else 0
