"""Making any problem from its options, and checking both."""

import contextlib
import dataclasses
import inspect
import reprlib
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from bandit_envs.problems import options as checks
from bandit_envs.problems.base import Problem, name_of
from bandit_envs.problems.registry import find_problem
from bandit_envs.text import unknown

_DEFAULT_HORIZON = 1_000
_NOT_OPTIONS = {"longest_horizon", "env_id", "origin", "report"}
#: A backend with no randomness, for one look at a problem's means.
_MIDDLING_DRAWS: Any = SimpleNamespace(
    uniform=lambda shape=(): np.full(shape, 0.5),
    normal=lambda shape=(): np.zeros(shape),
    beta=lambda a, b, shape: np.full(shape, 0.5),
    integer=lambda high: 0,
    words=lambda count: (0,) * count,
    pick=np.take,
    largest=np.max,
    one_hot=lambda index, size: 1 * (np.arange(size) == index),
)


def make_problem(source: Any, /, **options: Any) -> Problem:
    """A problem from its id, ``file.py:Name``, its class, or a problem to change."""
    found, env_id = find_problem(source)
    if isinstance(found, Problem) and not (options or env_id):
        return _with_arms_checked(found, may_relabel=False)
    cls = found if isinstance(found, type) else type(found)
    name, fields = env_id or cls.__name__, _option_fields(found)
    known = option_names(found)
    for option in options:
        if option not in known and "**" not in known:
            hint = " To set the options of create(), pass the class." * (found is not cls)
            raise ValueError(
                unknown(f"{name} option", option, known) + hint * hasattr(cls, "create")
            )
    values = {
        key: _checked(fields[key], options.pop(key)) for key in fields.keys() & options.keys()
    }
    if found is not cls:
        problem = dataclasses.replace(found, **values)
    elif hasattr(cls, "create"):
        _require(name, inspect.signature(cls.create).parameters, options)
        problem = dataclasses.replace(cls.create(**options), **values)
    else:
        parameters = inspect.signature(cls).parameters
        for key, default in {"labels": (), "horizon": _DEFAULT_HORIZON}.items():
            if parameters[key].default is inspect.Parameter.empty:
                values.setdefault(key, default)
        _require(name, parameters, values)
        problem = cls(**values)
    problem = problem.replace(env_id=env_id) if env_id else problem
    return _with_arms_checked(problem, may_relabel=bool(values) and not values.get("labels"))


def option_names(source: Any) -> list[str]:
    """``"**"`` stands for any name, where ``create`` takes ``**options``."""
    found, _ = find_problem(source)
    parameters = []
    if isinstance(found, type) and hasattr(found, "create"):
        parameters = list(inspect.signature(found.create).parameters.values())
    names = ["**" if each.kind is each.VAR_KEYWORD else each.name for each in parameters]
    return [*names, *_option_fields(found)]


def _option_fields(found: Any) -> dict[str, dataclasses.Field[Any]]:
    """The fields that an option may set. Those that ``create`` fills are left to it."""
    cls = found if isinstance(found, type) else type(found)
    creator = next((base for base in cls.__mro__ if "create" in vars(base)), None)
    taken = {field.name for field in dataclasses.fields(creator)} if creator else _NOT_OPTIONS
    if found is not cls:
        taken = taken - {"horizon", "labels"}
    return {f.name: f for f in dataclasses.fields(cls) if f.init and f.name not in taken}


def _require(name: str, parameters: Any, given: dict[str, Any]) -> None:
    for key, parameter in parameters.items():
        is_named = parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if is_named and parameter.default is parameter.empty and key not in given:
            raise ValueError(f"{name} needs the option {key}=.")


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    """An option's value, as the field's annotation wants it."""
    name, kind = field.name, getattr(field.type, "__name__", str(field.type))
    if value is None and "None" in str(field.type):
        return None
    if name == "labels":
        is_list = np.ndim(value) == 1
        return checks.arm_labels(value, len(value) if is_list else 0)
    if "array" in str(field.type).lower():
        array = checks.numbers(name, value, ndim=None)
        return np.array(value) if np.asarray(value).dtype.kind in "iub" else array
    if kind == "int":
        return checks.whole_number(name, value, least=1 if name == "horizon" else -(10**9))
    if kind == "bool":
        return checks.flag(name, value)
    if kind == "float" and not (isinstance(value, Real) and np.isfinite(float(value))):
        raise ValueError(f"{name} must be a finite number, not {reprlib.repr(value)}.")
    return tuple(value) if isinstance(value, list) else value


def _with_arms_checked(problem: Problem, may_relabel: bool) -> Problem:
    """Look at the first step: the means say how many arms there are, and must suit the rewards."""
    name, backend = name_of(problem), _MIDDLING_DRAWS
    checks.horizon_within(problem.horizon, problem.longest_horizon or 10**9, "the data runs out")
    means = np.zeros(problem.num_arms)
    with contextlib.suppress(Exception) if problem.labels else contextlib.nullcontext():
        means = np.asarray(problem.means(backend, problem.start(backend), 0))
    if may_relabel and means.ndim == 1 and len(means) != problem.num_arms:
        problem = problem.replace(labels=checks.arm_labels(None, len(means)))
    if not problem.labels:
        raise ValueError(f"{name} needs the option labels=, with a name for each arm.")
    if means.shape != (problem.num_arms,):
        raise ValueError(
            f"{name} has {problem.num_arms} labels, but its means have shape {means.shape}."
        )
    pays_clicks = type(problem).reward is Problem.reward and type(problem).step is Problem.step
    if pays_clicks and not ((means >= 0) & (means <= 1)).all():
        raise ValueError(
            f"{name} pays clicks, so its means must be from 0 to 1, not "
            f"{reprlib.repr(means.tolist())}. For other rewards, give it a reward method."
        )
    return problem
