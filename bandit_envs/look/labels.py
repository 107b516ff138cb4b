"""Users' names for arms and agents, cut to fit a plot or a page."""

import itertools
import os
from collections.abc import Iterable

from bandit_agents.naming import unused_name
from bandit_envs.text import one_line


def shortened(labels: Iterable[str], width: int) -> list[str]:
    """Cut each label to about ``width`` characters, so that no two come out the same.

    Variants of a headline often differ in one word near the end, so that word is what stays.
    """
    texts = [" ".join(one_line(label).split()) for label in labels]
    shared = dict.fromkeys(texts, 0)  # the longest start that each has in common with another
    for pair in itertools.pairwise(sorted(texts)):
        length = len(os.path.commonprefix(pair))  # noqa: RUF071 (no paths)
        shared |= {text: max(shared[text], length) for text in pair}
    short: dict[str, None] = {}
    for text in texts:
        short[unused_name(_cut(text, shared[text], width), short)] = None
    return list(short)


def _cut(text: str, differs_at: int, width: int) -> str:
    if len(text) <= width:
        return text
    if differs_at < 0.7 * width:
        return f"{text[: width - 1].rstrip()}…"
    head = text[: width // 3].rsplit(" ", 1)[0]
    room = width - len(head) - 1
    # Start at the first word from which the rest fits, or else near the difference.
    earliest = min(differs_at - room // 2, len(text) - room)
    space = text.find(" ", earliest - 1, differs_at)
    return f"{head}…{_cut(text[earliest if space < 0 else space + 1 :], 0, room)}"
