"""Writing a report to a file."""

import os
from collections.abc import Sequence
from pathlib import Path

from bandit_agents.saving import writing

PAGES = (".html", ".htm")
FILMS = (".gif", *PAGES)


def check_ending(path: str | os.PathLike[str], endings: Sequence[str]) -> None:
    """A slip must not put a report in the place of the user's data."""
    if Path(path).suffix.lower() not in endings:
        raise ValueError(f"Cannot write to {path}: end its name in {' or '.join(endings)}.")


def write_page(path: str | os.PathLike[str], page: str) -> None:
    check_ending(path, PAGES)
    with writing(path) as file:
        file.write(page.encode(errors="replace"))
