"""Independent runs, even from code that seeds its own generators."""

import functools
import itertools
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_envs.grading.coursework.imports import is_submission


def take_over_seeds(seed: int) -> None:
    """Seed the global generators, and from now on replace every seed that a submission sets.

    Otherwise, with ``default_rng(42)``, all runs would draw the same numbers and look far from
    random.
    """
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    seeds = itertools.count(seed % 2**31 + 1)

    def with_new_seeds(original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def call(*arguments: Any, **named: Any) -> Any:
            given = [*arguments, *named.values()]
            is_number = all(each is None or isinstance(each, int | np.integer) for each in given)
            if is_number and is_submission(sys._getframe(1).f_globals):
                return original(next(seeds))
            return original(*arguments, **named)

        return call

    for module, name in [(np.random, "default_rng"), (np.random, "seed"), (random, "seed")]:
        setattr(module, name, with_new_seeds(getattr(module, name)))
