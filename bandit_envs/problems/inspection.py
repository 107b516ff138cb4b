"""Trying out a new problem, to find its faults and to fill in what it left out."""

import reprlib
from types import SimpleNamespace
from typing import Any

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import (
    Problem,
    State,
    draws_clicks,
    is_built_in,
    keeps_its_state,
    mask_of,
    name_of,
    read_only,
)

_STEPS_TO_TRY = 100

#: A backend with fixed values in place of random ones. With real draws, chance would decide whether
#: a problem with rates such as 0.2 + 0.1 * normal is refused.
_MIDDLING: Any = SimpleNamespace(
    xp=np,
    pick=np.take,
    largest=np.max,
    dot=np.dot,
    one_hot=lambda index, size: 1 * (np.arange(size) == index),
    changed_if=lambda condition, state, change: change() if condition else state,
    uniform=lambda shape=(): np.full(shape, 0.5),
    normal=lambda shape=(): np.zeros(shape),
    exponential=lambda shape=(): np.ones(shape),
    gamma=lambda a, shape=(): a * np.ones(shape),
    beta=lambda a, b, shape=(): a / np.add(a, b) * np.ones(shape),
    poisson=lambda mean, shape=(): np.floor(mean).astype(int) * np.ones(shape, int),
    integer=lambda high: 0,
    words=lambda count: (0,) * count,
)


def looked_over(problem: Problem, may_relabel: bool) -> Problem:
    """Check the problem, and fill in its labels and observation shape."""
    name = name_of(problem)
    options.horizon_within(problem.horizon, problem.longest_horizon or 10**9, "the data runs out")
    problem = problem.replace(**{key: read_only(x) for key, x in problem.parameters.items()})
    try:
        state = problem.start(_MIDDLING)
        means, obs = np.asarray(problem.means(_MIDDLING, state, 0)), problem.observation(state)
    except Exception as error:
        if problem.labels:
            raise
        raise ValueError(
            f"{name} needs the option labels=, with a name for each arm. Without them its means "
            f"raise {type(error).__name__}: {error}"
        ) from error
    if problem.obs_shape == (1,) and np.size(obs) > 1:
        problem = problem.replace(obs_shape=np.shape(obs), contextual=True)
    if means.ndim != 1:
        raise ValueError(f"{name} needs a mean for each arm, not {reprlib.repr(means.tolist())}.")
    if may_relabel and len(means) != problem.num_arms:
        problem = problem.replace(labels=options.arm_labels(None, len(means)))
    if not problem.labels:
        raise ValueError(f"{name} needs the option labels=, with a name for each arm.")
    if means.shape != (problem.num_arms,):
        raise ValueError(
            f"{name} has {problem.num_arms} labels, but its means have shape {means.shape}."
        )
    if (shape := mask_of(problem, np, state, 0).shape) != means.shape:
        raise ValueError(
            f"{name}.available must return a true or a false for each of the {len(means)} arms, "
            f"but its result has shape {shape}."
        )
    if draws_clicks(problem):
        _require_click_rates(problem, state)
    else:
        _require_rewards_that_follow_the_means(problem, state)
    return problem


def steps_to_try(problem: Problem) -> list[int]:
    """Steps across the horizon. They are close together at first, where a launch changes fast."""
    even = np.linspace(0, problem.horizon - 1, _STEPS_TO_TRY // 2)
    early = np.geomspace(1, problem.horizon, _STEPS_TO_TRY // 2) - 1
    return np.union1d(even.round(), early.round()).astype(int).tolist()


def _require_click_rates(problem: Problem, state: State) -> None:
    """Later steps can be tried only if their state is known. Our own problems check themselves."""
    tries_later_steps = keeps_its_state(problem) and not is_built_in(problem)
    for time in steps_to_try(problem) if tries_later_steps else [0]:
        means = np.asarray(problem.means(_MIDDLING, state, time))
        if not ((means >= -1e-9) & (means <= 1 + 1e-9)).all():
            raise ValueError(
                f"{name_of(problem)} pays clicks, so its means must be from 0 to 1, but at step "
                f"{time + 1:,} they are {reprlib.repr(means.tolist())}. Keep them in that range, "
                "as with backend.xp.clip(rates, 0, 1). For other rewards, give it a reward method."
            )


def _require_rewards_that_follow_the_means(problem: Problem, state: State) -> None:
    """Refuse a new method that an inherited one never calls, as with the means of a replay."""
    cls = type(problem)
    for new, inherited in [
        ("means", "reward"),
        ("means", "step"),
        ("reward", "step"),
        ("available", "step"),
    ]:
        parent = next(base for base in cls.__mro__ if inherited in vars(base))
        if parent is Problem or not issubclass(parent, Problem) or cls.step is not parent.step:
            continue
        if getattr(parent, new) is getattr(cls, new) or parent.means is Problem.means:
            continue
        from unittest import mock

        spy = mock.Mock(wraps=getattr(problem, new))
        getattr(problem.replace(**{new: spy}), inherited)(_MIDDLING, state, 0, 0)
        if not spy.called:
            raise ValueError(
                f"{cls.__name__} has its own {new}, but the {inherited} method of "
                f"{parent.__name__} never calls it, so the regret would not follow the rewards. "
                f"Override {inherited} too."
            )
