"""Making a problem from its options, and checking the options."""

import dataclasses
import inspect
import reprlib
from numbers import Real
from typing import Any

import numpy as np

from bandit_envs.problems import options as checks
from bandit_envs.problems.base import Problem
from bandit_envs.problems.inspection import looked_over
from bandit_envs.problems.registry import find_problem
from bandit_envs.text import unknown

_DEFAULT_HORIZON = 1_000
_NOT_OPTIONS = {"longest_horizon", "env_id", "origin", "report"}


def make_problem(source: Any, /, **options: Any) -> Problem:
    """Make a problem from its id, ``file.py:Name``, its class, or an existing problem.

    The options go to the class. For an existing problem, they replace its fields in a copy.
    """
    found, env_id = find_problem(source)
    if isinstance(found, Problem) and not (options or env_id):
        return looked_over(found, may_relabel=False)
    cls = found if isinstance(found, type) else type(found)
    name, fields = env_id or cls.__name__, _option_fields(found)
    known = option_names(found)
    for option in options:
        if option not in known and "**" not in known:
            hint = "" if found is cls else " To set the options of create(), pass the class."
            raise ValueError(
                unknown(f"{name} option", option, known) + hint * hasattr(cls, "create")
            )
    values = {
        key: _checked(fields[key], options.pop(key)) for key in fields.keys() & options.keys()
    }
    if found is not cls:
        problem = dataclasses.replace(found, **values)
    elif hasattr(cls, "create"):
        parameters = inspect.signature(cls.create).parameters
        _require(name, parameters, options)
        for field in fields.values():
            if (
                field.default is dataclasses.MISSING
                and field.default_factory is dataclasses.MISSING
            ):
                raise ValueError(f"{name} inherits create(), so {field.name} needs a default.")
        taken = _create_options(cls)
        defaults = {key: value for key, value in _own_defaults(cls).items() if key in taken}
        problem = dataclasses.replace(cls.create(**defaults | options), **values)
    else:
        values = _own_defaults(cls) | values
        parameters = inspect.signature(cls).parameters
        for key, default in {"labels": (), "horizon": _DEFAULT_HORIZON}.items():
            if parameters[key].default is inspect.Parameter.empty:
                values.setdefault(key, default)
        _require(name, parameters, values)
        problem = cls(**values)
    problem = problem.replace(env_id=env_id) if env_id else problem
    return looked_over(problem, may_relabel=bool(values) and not values.get("labels"))


def option_names(source: Any) -> list[str]:
    """List a problem's options. ``"**"`` among them means that ``create`` takes any name."""
    found, _ = find_problem(source)
    has_create = isinstance(found, type) and hasattr(found, "create")
    return [*(_create_options(found) if has_create else []), *_option_fields(found)]


def _create_options(cls: Any) -> list[str]:
    """List what ``create`` takes. Where that is ``**reading``, its own class has the names."""
    names: list[str] = []
    for parameter in inspect.signature(cls.create).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            names += vars(_creator(cls)).get("reading_options", ["**"])
        else:
            names.append(parameter.name)
    return names


def _option_fields(found: Any) -> dict[str, dataclasses.Field[Any]]:
    """Return the fields that an option may set directly. ``create`` fills in the others."""
    cls = found if isinstance(found, type) else type(found)
    creator = _creator(cls)
    taken = {field.name for field in dataclasses.fields(creator)} if creator else _NOT_OPTIONS
    if found is not cls:
        taken = taken - {"horizon", "labels"}
    return {f.name: f for f in dataclasses.fields(cls) if f.init and f.name not in taken}


def _creator(cls: type) -> type | None:
    return next((base for base in cls.__mro__ if "create" in vars(base)), None)


def _own_defaults(cls: type) -> dict[str, Any]:
    """Return the defaults, such as ``horizon = 50``, that the subclasses set.

    Only subclasses below the class that defines ``create``, or else below `Problem`, count.
    """
    subclasses = cls.__mro__[: cls.__mro__.index(_creator(cls) or Problem)]
    names = [field.name for field in dataclasses.fields(cls) if field.init]
    return {key: getattr(cls, key) for key in names if any(key in vars(c) for c in subclasses)}


def _require(name: str, parameters: Any, given: dict[str, Any]) -> None:
    for key, parameter in parameters.items():
        is_named = parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if is_named and parameter.default is parameter.empty and key not in given:
            raise ValueError(f"{name} needs the option {key}=.")


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    """Check an option's value, and convert it to the type that its field is annotated with."""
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
