"""Whatever `compare` is given as an environment, brought into one form."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from bandit_agents.protocol import Spec
from bandit_agents.running import spaces
from bandit_agents.running.gym_envs import FreshEnv, copier_of, has_mask
from bandit_agents.running.step import JaxEnv
from bandit_envs.gymnasium_env import BanditEnv
from bandit_envs.look.settings import option_lines
from bandit_envs.problems import PROBLEMS, Problem, make_problem, name_of
from bandit_envs.problems.options import arm_labels, whole_number
from bandit_envs.problems.registry import is_problem, look_up
from bandit_envs.simulation import fingerprints
from bandit_envs.simulation.description import Description
from bandit_envs.simulation.engine.host_envs import ProblemOnHost
from bandit_envs.simulation.engine.jax_envs import GymnaxEnv, OnHost, ProblemEnv
from bandit_envs.simulation.traits import traits_of
from bandit_envs.text import unknown

_DEFAULT_HORIZON = 1_000  # where an env's episodes have no fixed length, or are one pull
_LONGEST_TRIAL = 100_000  # steps played to find the length of an episode


@dataclass(frozen=True)
class Environment:
    description: Description
    spec: Spec
    new_host_env: Callable[[], Any]  # for the loop in Python
    find_fingerprint: Callable[[], str]  # which may play a trial run
    jax_env: JaxEnv | None = None  # if it can be compiled
    problem: Problem | None = None

    def described(self, **fields: Any) -> "Environment":
        """The same environment, with these fields of its description changed."""
        description = dataclasses.replace(self.description, **fields)
        return dataclasses.replace(self, description=description)


def environment_of(env: Any, options: dict[str, Any], horizon: int | None = None) -> Environment:
    """``env`` is anything that `compare` takes, and ``options`` are its ``env_kwargs``."""
    lines, environment = option_lines(options), _environment_of(env, options, horizon)
    problem = environment.problem
    if problem and not problem.origin and not isinstance(env, str | Environment):
        # It may have been made with options that we were not told, so list what it holds.
        lines += option_lines({k: v for k, v in problem.parameters.items() if v.size <= 1_000})
    return environment.described(settings=(*environment.description.settings, *lines))


def _environment_of(env: Any, options: dict[str, Any], horizon: int | None) -> Environment:
    if horizon is not None:
        horizon = whole_number("horizon", horizon)
    env = look_up(env) if isinstance(env, str) else env
    if isinstance(env, Environment) and not options and horizon is None:
        return env
    env = _problem_inside(env)
    if is_problem(env):
        if horizon is not None and options.setdefault("horizon", horizon) != horizon:
            raise ValueError("horizon is given twice, with different values.")
        return _from_problem(make_problem(env, **options))
    if isinstance(env, str):
        return _from_id(env, options, horizon)
    if _is_gymnax(env[0] if isinstance(env, tuple) and env else env):
        env, params = env if isinstance(env, tuple) else (env, env.default_params)
        return _from_gymnax(env, params, options, horizon)
    if isinstance(env, gym.Env):
        return _from_gymnasium(env, copier_of(env, options), horizon)
    if callable(env):
        return _from_factory(functools.partial(env, **options), horizon)
    raise ValueError(
        "compare takes an id such as 'ThumbnailBandit-v0', a Problem, one Gymnasium or gymnax env, "
        f"or a function that makes one, not a {type(env).__name__}."
    )


def shuffled_twin(environment: Environment) -> Environment | None:
    """For a problem whose field ``shuffle`` is off, the same one with it on."""
    problem = environment.problem
    if problem is None or getattr(problem, "shuffle", None) is not False:
        return None
    twin = _from_problem(problem.replace(shuffle=True))
    return twin.described(settings=(*environment.description.settings, "shuffle: True"))


def _problem_inside(env: Any) -> Any:
    """The problem of one of our envs that no wrapper changes, which can then be compiled."""
    inner = env
    while type(inner) in (gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker):
        inner = inner.env
    return inner.problem if type(inner) is BanditEnv else env


def _from_problem(problem: Problem) -> Environment:
    rates, is_shuffled = problem.bernoulli_rates, getattr(problem, "shuffle", None) is True
    description = Description(
        name=name_of(problem),
        origin=f"{problem.origin or 'its rows'}, shuffled" if is_shuffled else problem.origin,
        report=problem.report,
        labels=problem.labels,
        horizon=problem.horizon,
        bernoulli_rates=None if rates is None else tuple(rates.tolist()),
        **traits_of(problem),
    )
    new_host_env = functools.partial(ProblemOnHost, problem)
    fingerprint = functools.partial(fingerprints.of_problem, problem)
    jax_env = ProblemEnv(problem)
    return Environment(description, jax_env.spec, new_host_env, fingerprint, jax_env, problem)


def _from_id(env_id: str, options: dict[str, Any], horizon: int | None) -> Environment:
    """Gymnasium's ids come before gymnax's, which has copies of some."""
    if env_id in gym.registry:
        return _from_factory(functools.partial(gym.make, env_id, **options), horizon)
    import gymnax

    if env_id not in gymnax.registered_envs:
        others = [*gym.registry, *gymnax.registered_envs]
        raise ValueError(
            f"{unknown('environment', env_id, PROBLEMS, also=others)} Any Gymnasium or gymnax id "
            "works too, once its package is imported, and so does file.py:Name."
        )
    fields = {field.name for field in dataclasses.fields(gymnax.make(env_id)[1])}
    arguments = {name: options.pop(name) for name in options.keys() - fields}
    try:
        env, params = gymnax.make(env_id, **arguments)
    except TypeError as error:
        hint = unknown(f"{env_id} option", min(arguments), sorted(fields))
        raise ValueError(f"{hint} Given to the env itself, it raises: {error}") from error
    return _from_gymnax(env, params, options, horizon)


def _is_gymnax(env: Any) -> bool:
    return "gymnax" in sys.modules and hasattr(env, "default_params") and not inspect.isclass(env)


def _from_gymnax(
    env: Any, params: Any, options: dict[str, Any], horizon: int | None
) -> Environment:
    """Its options are the fields of its params."""
    fields = [field.name for field in dataclasses.fields(params)]
    for name in options.keys() - fields:
        raise ValueError(unknown(f"{env.name} option", name, fields))
    params = params.replace(**options)
    jax_env = GymnaxEnv(env, params, horizon or int(params.max_steps_in_episode))
    problem = env.problem_of(params) if hasattr(env, "problem_of") else None
    description = Description(
        name=env.name,
        labels=arm_labels(None, jax_env.spec.num_arms),
        horizon=jax_env.spec.horizon,
        rewards_are_wrapped=not jax_env.is_bare,
        **traits_of(problem),
    )
    new_host_env = functools.partial(OnHost, jax_env)
    fingerprint = functools.partial(fingerprints.of_gymnax_env, env, params, jax_env)
    return Environment(description, jax_env.spec, new_host_env, fingerprint, jax_env)


def _from_factory(make: Callable[[], Any], horizon: int | None) -> Environment:
    try:
        env = make()
    except TypeError as error:
        raise ValueError(f"The environment cannot be made with these options: {error}") from error
    if not isinstance(env, gym.Env):
        return environment_of(env, {}, horizon)
    another = make()
    if another.unwrapped is env.unwrapped:  # runs side by side would step one and the same env
        return _from_gymnasium(env, copier_of(env, {}), horizon)
    with env, another:
        first, second = _problem_inside(env), _problem_inside(another)
        are_problems = isinstance(first, Problem) and isinstance(second, Problem)
        # A function that draws a new problem at each call has to be called for each run.
        if are_problems and fingerprints.are_same_problem(first, second):
            return environment_of(first, {}, horizon)
        return _from_gymnasium(env, make, horizon)


def _from_gymnasium(
    env: gym.Env[Any, Any], make: Callable[[], Any], horizon: int | None
) -> Environment:
    num_arms = int(spaces.discrete_actions(env).n)
    if horizon is None:
        episode = spaces.stated_horizon(env) or _episode_length(make)
        horizon = episode if episode > 1 else _DEFAULT_HORIZON
    problem = getattr(env.unwrapped, "problem", None)
    labels = getattr(problem, "labels", ())
    if isinstance(problem, Problem) and 1 < problem.horizon < horizon:
        raise ValueError(
            f"horizon={horizon} is longer than the {problem.horizon:,} steps of the env inside the "
            "wrappers, which would start again within a run. Pass horizon= to gym.make too."
        )
    if isinstance(problem, Problem) and problem.adversarial and horizon < problem.horizon:
        raise ValueError(
            f"The env's regret is against the best arm of {problem.horizon:,} steps, but a run has "
            f"{horizon:,}. Pass horizon={horizon} to gym.make."
        )
    description = Description(
        name=env.spec.id if env.spec else type(env.unwrapped).__name__,
        origin=getattr(problem, "origin", ""),
        report=getattr(problem, "report", ""),
        labels=arm_labels(labels if len(labels) == num_arms else None, num_arms),
        horizon=horizon,
        rewards_are_wrapped=spaces.may_change_rewards(env),
        **traits_of(problem),
    )
    obs_shape = spaces.array_shape(env.observation_space)
    with make() as trial:
        reward_range = spaces.stated_reward_range(env)
        spec = Spec(num_arms, horizon, obs_shape, reward_range, has_mask=has_mask(trial))
    fingerprint = functools.partial(fingerprints.of_gymnasium_env, make, spec)
    return Environment(description, spec, functools.partial(FreshEnv, make), fingerprint)


def _episode_length(make: Callable[[], gym.Env[Any, Any]]) -> int:
    """Found by trial, for an env that does not state it. It is 0 unless three trials agree."""
    lengths = set()
    for trial in range(3):
        with make() as env:
            env.reset(seed=trial)
            env.action_space.seed(trial)
            ends = (any(env.step(env.action_space.sample())[2:4]) for _ in range(_LONGEST_TRIAL))
            lengths.add(next((step for step, ended in enumerate(ends, 1) if ended), 0))
        if len(lengths) > 1 or 0 in lengths:
            return 0
    return lengths.pop()
