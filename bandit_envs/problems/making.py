"""Making a problem from its options, and checking the options and the problem."""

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
_ARMS_TO_TRY = 100
_NOT_OPTIONS = {"longest_horizon", "env_id", "origin", "report"}
_ARRAY_OPERATIONS = {
    "pick": np.take,
    "largest": np.max,
    "one_hot": lambda index, size: 1 * (np.arange(size) == index),
}
#: Fixed values in place of random ones, to try out a problem's methods. With real draws, chance
#: would decide whether a problem with rates such as 0.2 + 0.1 * normal is refused.
_MIDDLING_DRAWS = {
    "uniform": lambda shape=(): np.full(shape, 0.5),
    "normal": lambda shape=(): np.zeros(shape),
    "beta": lambda a, b, shape: np.full(shape, 0.5),
    "integer": lambda high: 0,
    "words": lambda count: (0,) * count,
}


class _RandomDraw(Exception):
    """Ends the trial of `has_one_order` at the problem's first random draw."""


def make_problem(source: Any, /, **options: Any) -> Problem:
    """Make a problem from its id, ``file.py:Name``, its class, or an existing problem.

    The options go to the class. For an existing problem, they replace its fields in a copy.
    """
    found, env_id = find_problem(source)
    if isinstance(found, Problem) and not (options or env_id):
        return _looked_over(found, may_relabel=False)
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
    return _looked_over(problem, may_relabel=bool(values) and not values.get("labels"))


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


def _looked_over(problem: Problem, may_relabel: bool) -> Problem:
    """Check the problem on its first step, and fill in its labels and observation shape."""
    name = name_of(problem)
    backend: Any = SimpleNamespace(**_ARRAY_OPERATIONS, **_MIDDLING_DRAWS)
    checks.horizon_within(problem.horizon, problem.longest_horizon or 10**9, "the data runs out")
    problem = problem.replace(**{key: _read_only(x) for key, x in problem.parameters.items()})
    try:
        state = problem.start(backend)
        means, obs = np.asarray(problem.means(backend, state, 0)), problem.observation(state)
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
        problem = problem.replace(labels=checks.arm_labels(None, len(means)))
    if not problem.labels:
        raise ValueError(f"{name} needs the option labels=, with a name for each arm.")
    if means.shape != (problem.num_arms,):
        raise ValueError(
            f"{name} has {problem.num_arms} labels, but its means have shape {means.shape}."
        )
    if _draws_clicks(problem) and not ((means >= 0) & (means <= 1)).all():
        raise ValueError(
            f"{name} pays clicks, so its means must be from 0 to 1, not "
            f"{reprlib.repr(means.tolist())}. For other rewards, give it a reward method."
        )
    return problem


def has_one_order(problem: Problem) -> bool:
    """Whether every run replays the same visitors in the same order.

    That is so if the rewards differ from the means, although the problem draws nothing at random.
    """
    if _draws_clicks(problem):
        return False

    def draw(*arguments: Any, **keywords: Any) -> None:
        raise _RandomDraw

    backend: Any = SimpleNamespace(**_ARRAY_OPERATIONS, **dict.fromkeys(_MIDDLING_DRAWS, draw))
    try:
        state = problem.start(backend)
        means = np.asarray(problem.means(backend, state, 0))
        arms = np.arange(min(problem.num_arms, _ARMS_TO_TRY))
        return any(problem.step(backend, state, np.int32(0), a)[1] != means[a] for a in arms)
    except _RandomDraw:
        return False


def _draws_clicks(problem: Problem) -> bool:
    """Whether the problem keeps the default reward: a click with the arm's mean as its chance."""
    return type(problem).reward is Problem.reward and type(problem).step is Problem.step


def _read_only(array: np.ndarray) -> np.ndarray:
    """Return a read-only view, so that ``state *= 0.9`` cannot change a field for later runs."""
    view = array.view()
    view.flags.writeable = False
    return view
