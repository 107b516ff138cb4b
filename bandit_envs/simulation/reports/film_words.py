"""The words above a film: what it is of, and what is going on at each step."""

import bisect
from collections.abc import Sequence

import numpy as np

from bandit_envs.problems import Problem
from bandit_envs.simulation.description import Description
from bandit_envs.simulation.engine.recording import Frame
from bandit_envs.simulation.film_steps import changes_of
from bandit_envs.text import one_line

_MOST_NUMBERS, _LONGEST_NAME = 10, 100


def title_of(env: Description) -> str:
    title = f"{env.name} on {env.origin}: one run" if env.origin else f"{env.name}: one run"
    if env.batch > 1:
        title += f", in batches of {env.batch:,}"
    return one_line(title)


def situations_of(films: Sequence[Sequence[Frame]], problem: Problem | None) -> list[str]:
    """For each frame, the context that all agents saw, and the time since the rates changed."""
    seen = [[frame.obs for frame in frames] for frames in zip(*films, strict=True)]
    names = [{_name_of(obs, problem) for obs in each} for each in seen]
    varies = len(set().union(*names)) > 1 or bool(problem and problem.contextual)
    has_context = varies and all(len(each) == 1 for each in names)
    changes, situations = changes_of(problem), []
    for frame, name in zip(films[0], names, strict=True):
        sentences = []
        if has_context:
            beliefs = "Beliefs and true means" if problem else "Beliefs"
            sentences.append(f"{min(name)}. {beliefs} are for this visitor.")
        if problem and problem.adversarial:
            sentences.append("Nothing is random here, so a true mean is this step's reward.")
        if passed := bisect.bisect_left(changes, frame.step):
            sentences.append(f"The rates changed after step {changes[passed - 1]:,}.")
        situations.append(" ".join(sentences))
    return situations


def _name_of(obs: object, problem: Problem | None) -> str:
    if not (isinstance(obs, np.ndarray) and obs.dtype.kind in "fiub"):
        return f"Context: {one_line(str(obs))[:_LONGEST_NAME]}"
    if problem and (name := problem.observation_name(obs)):
        return one_line(str(name))[:_LONGEST_NAME]
    if obs.size > _MOST_NUMBERS and np.count_nonzero(obs) == 1 == obs.sum():
        return f"Context: kind {obs.argmax() + 1:,} of {obs.size:,}"
    numbers = ", ".join(f"{value:.3g}" for value in obs.ravel()[:_MOST_NUMBERS].tolist())
    more = f" and {obs.size - _MOST_NUMBERS:,} more" if obs.size > _MOST_NUMBERS else ""
    return f"Context: [{numbers}{more}]"


def number(value: float) -> str:
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"
