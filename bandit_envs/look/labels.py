"""Users' names for arms and agents, cut to fit a plot or a page."""

import itertools
import re
from collections.abc import Iterable
from typing import Any

from bandit_agents.naming import unused_name
from bandit_envs.text import one_line


def shortened(labels: Iterable[str], width: int) -> list[str]:
    """Cut each label to about ``width`` characters, so that no two come out the same.

    Variants of a headline often differ in a word or two near the end, so those words stay.
    """
    word = re.compile(rf"[^ (]{{1,{max(width // 2, 1)}}}\(? ?|\( ?")  # a long one goes in pieces
    sentences = [word.findall(" ".join(one_line(label).split())) for label in labels]
    tree: dict[str, Any] = {}  # under each word, the words that follow it in any label
    for words in sentences:
        branch = tree
        for each in words:
            branch = branch.setdefault(each, {})
    short: dict[str, None] = {}
    for words in sentences:
        short[unused_name(_cut(words, _forks(words, tree), width), short)] = None
    return list(short)


def _forks(words: list[str], tree: dict[str, Any]) -> list[int]:
    """The places of the words at which a label parts from others that began in the same way."""
    forks = []
    for place, each in enumerate(words):
        if len(tree) > 1:
            forks.append(place)
        tree = tree[each]
    return forks


def _cut(words: list[str], forks: list[int], width: int) -> str:
    """Keep the forks, and then as many words from the start as there is room for."""
    if len(whole := "".join(words)) <= width:
        return whole
    kept: set[int] = set()
    for place in [*reversed(forks), *range(len(words))]:
        if len(_with_gaps(words, kept | {place})) <= width:
            kept.add(place)
        elif place not in forks:
            break
    return _with_gaps(words, kept)


def _with_gaps(words: list[str], kept: set[int]) -> str:
    runs = itertools.groupby(range(len(words)), kept.__contains__)
    return "".join("".join(words[n] for n in run).rstrip() if stays else "…" for stays, run in runs)
