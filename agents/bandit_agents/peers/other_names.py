"""Agents whose two methods have other names, or other parameters."""

import copy
import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_agents.checks.shared_state import generators_of
from bandit_agents.errors import AgentError, takes_no_mask
from bandit_agents.forms import construct
from bandit_agents.masks import insists_on_mask, takes_mask
from bandit_agents.naming import label
from bandit_agents.peers.trained_model import from_trained_model, is_trained_model

#: What a method's parameter is taken to mean, by its name.
_MEANINGS = {
    "obs": re.compile(r"obs|observation|context|features|state|x"),
    "step": re.compile(r"t|step|time|time_?step|round"),
    "arm": re.compile(r"(\w+_)?(arm|action)(_i\w*)?|a|choice"),
    "reward": re.compile(r"(\w+_)?reward|r"),
}
#: Two parameters that can only be the arm and the reward, as in ``update(i, x)``.
_ARM_AND_REWARD = ([None, None], [None, "reward"], [None, "obs"], ["arm", "obs"])


def adapt(
    theirs: Any, act: str = "act", update: str = "update", **settings: Any
) -> Callable[..., Any]:
    """Turn a class with its own method names into an agent that ``compare`` can run.

    The class needs one method that returns an arm, like ``act()``, and one that learns a reward,
    like ``update(arm, reward)``. A method also gets the observation if it has a parameter called
    ``obs`` or ``context``, and the number of the step, from 1, if it has one called ``t`` or
    ``step``. The one that returns an arm gets any mask if it has a parameter ``available``.

    Args:
        theirs: a class, or an object that is ready to play. A class gets ``num_arms``, ``horizon``
            and ``rng`` where its constructor has a parameter of that name. An object is copied for
            each run.
        act: the name of the method that returns an arm.
        update: the name of the method that learns a reward.
        **settings: further arguments for the constructor. Each run gets a copy of them.

    Returns:
        A factory that makes a new Python agent for each run.

    >>> class Always:
    ...     def __init__(self, n_arms): self.last = n_arms - 1
    ...     def give_pull(self): return self.last
    ...     def get_reward(self, arm_index, reward): pass
    >>> agent = adapt(Always, act="give_pull", update="get_reward")(num_arms=3)
    >>> agent.act(obs=None)
    2
    """
    if is_trained_model(theirs):
        return from_trained_model(theirs)
    is_object = hasattr(theirs, act) and not isinstance(theirs, type)
    if not (is_object or callable(theirs)):
        raise AgentError(f"{label(theirs)} has no method {act!r}. Pass its name as act=.")
    if is_object and settings:
        raise AgentError(f"Settings go with a class, but this {label(theirs)} is already made.")
    factory = functools.partial(copy.deepcopy, theirs) if is_object else theirs
    name = label(functools.partial(theirs, **settings) if settings else theirs)

    def make(num_arms: int, horizon: Any = None, rng: Any = None, **more: Any) -> Adapter:
        offered = {"num_arms": num_arms, "horizon": horizon, "rng": rng}
        offered = {key: value for key, value in offered.items() if key not in settings}
        agent = construct(
            functools.partial(factory, **copy.deepcopy(settings | more)), name, offered
        )
        for key, generator in generators_of(agent).items() if is_object and rng else ():
            if isinstance(generator, np.random.Generator):  # else every copy would draw alike
                setattr(agent, key, rng.spawn(1)[0])
            else:
                generator.seed(int(rng.integers(2**32)))
        return Adapter(agent, name, act, update, num_arms)

    make.__name__ = name
    return make


class Adapter:
    def __init__(self, agent: Any, name: str, act: str, update: str, num_arms: int) -> None:
        self.adapted, self._name, self._acts, self._updates = agent, name, 0, 0
        self._act, self._act_takes = self._method("act", act, ["obs", "step"])
        self._update, self._update_takes = self._method("update", update, list(_MEANINGS))
        self._act_name, self._takes_mask = act, takes_mask(self._act)
        self._all_arms = np.ones(num_arms, bool) if insists_on_mask(self._act) else None

    def act(self, obs: Any, available: np.ndarray | None = None) -> Any:
        self._acts += 1
        known = {"obs": obs, "step": self._acts}
        arguments = [known[meaning] for meaning in self._act_takes]
        if available is None and self._all_arms is None:
            return self._act(*arguments)
        if not self._takes_mask:
            parameters = ", ".join(["self", *self._act_takes, "available"])
            raise takes_no_mask(self._name, f"def {self._act_name}({parameters})")
        mask = self._all_arms if available is None else available
        return self._act(*arguments, available=np.array(mask))

    def update(self, obs: Any, arm: int, reward: float) -> None:
        self._updates += 1
        if self._acts > self._updates and "arm" not in self._update_takes:
            raise AgentError(
                f"{self._name} cannot learn in batches: its method for rewards takes no arm, so "
                "it would credit them all to its latest pull. Give that method an arm parameter."
            )
        known = {"obs": obs, "step": self._updates, "arm": arm, "reward": reward}
        self._update(*[known[meaning] for meaning in self._update_takes])

    def _method(self, role: str, name: str, known: list[str]) -> tuple[Any, list[str]]:
        """Find the agent's method, and return it with the meaning of each of its parameters."""
        method = getattr(self.adapted, name, None)
        if not callable(method):
            methods = [key for key in dir(self.adapted) if not key.startswith("_")]
            raise AgentError(
                f"{self._name} has no method {name!r}. Pass the right name as {role}=. It has: "
                f"{', '.join(key for key in methods if callable(getattr(self.adapted, key)))}."
            )
        takes: dict[str, str | None] = {}
        for parameter in inspect.signature(method).parameters.values():
            meanings = (key for key in known if _MEANINGS[key].fullmatch(parameter.name.lower()))
            meaning = next(meanings, None)
            is_optional = parameter.default is not parameter.empty
            if role == "update" and not meaning and list(takes.values()) == ["arm"]:
                meaning = "reward"  # as in update(arm, success=False)
            is_new = meaning not in (None, *takes.values())
            is_setting = is_optional and (not is_new or parameter.name == "step")  # a step size
            if (
                is_setting
                or parameter.name == "available"
                or parameter.kind > parameter.POSITIONAL_OR_KEYWORD
            ):
                break
            takes[parameter.name] = meaning
        if role == "update" and list(takes.values()) in _ARM_AND_REWARD:
            return method, ["arm", "reward"]
        for parameter_name, meaning in takes.items():
            if meaning is None:
                raise AgentError(
                    f"{self._name}: adapt cannot tell what to pass as {parameter_name!r} to "
                    f"{name}. It can pass {', '.join(known)}, to parameters of those names."
                )
        return method, [meaning for meaning in takes.values() if meaning]
