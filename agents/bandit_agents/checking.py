"""`check_agent`: try an agent on an easy problem, or on the env that it is meant for."""

import contextlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.algorithms.uniform import Random
from bandit_agents.checks.watching import USES_OTHER_RANDOMNESS, Watch
from bandit_agents.errors import AgentError, TakesNoMask
from bandit_agents.forms import is_jax_agent
from bandit_agents.naming import label
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running import spaces
from bandit_agents.running.check_envs import (
    EasyProblem,
    EasyProblemWithMask,
    ShuffledArms,
    maker_of,
)
from bandit_agents.running.gym_envs import EnvGroup, FreshEnv, has_mask
from bandit_agents.running.jax_player import AgentOfManyRuns, JaxPlayer
from bandit_agents.running.loop import Game, Steps
from bandit_agents.running.players import as_agent
from bandit_agents.running.python_player import PythonPlayer, one_at_a_time
from bandit_agents.running.seeds import run_seeds

_RUNS, _USUAL_STEPS, _MOST_STEPS = 12, 1_000, 20_000
_SEEDS, _VISITORS = run_seeds(0, "agent", range(_RUNS)), list(range(_RUNS))
_ENOUGH = 0.35  # the least share of late pulls on the easy problem's good arm; chance gives 0.25
_CLEARLY = 2  # standard errors by which an agent must beat random choices on any other env
_ADVICE = (
    "Check that update records the reward for the arm that was pulled, that act prefers high "
    "values, that every arm gets tried, and that no NaN from 0 / 0 reaches argmax."
)


def check_agent(
    agent: Any,
    name: str | None = None,
    *,
    env: Any = None,
    env_kwargs: Mapping[str, Any] | None = None,
) -> None:
    """Check that an agent follows the protocol, and that it learns.

    The agent plays 12 runs of 1,000 steps on four arms, of which one pays far more often than the
    others. If it takes a mask, it must also keep to one. If all is well, nothing is returned or
    printed.

    Args:
        agent: anything that ``compare`` takes: a JAX agent, or a class or factory of Python agents.
        name: the agent's name in the error message. The default is its class and settings.
        env: an env to play instead, as an agent needs that reads the observation. It may be an id,
            a `Problem`, a Gymnasium env, or a function that makes one. In the second half of 12
            episodes, the agent must do clearly better than random choices.
        env_kwargs: the options of that env.

    Raises:
        AgentError: if the agent has a fault. The message says how to fix it.

    >>> from bandit_agents import UCB1
    >>> check_agent(UCB1())
    """
    name = name or label(agent)
    agent = as_agent(agent, name)
    if env is None and env_kwargs:
        raise ValueError("env_kwargs are the options of an env, so pass env= too.")
    make = EasyProblem if env is None else maker_of(env, dict(env_kwargs or {}))
    with make() as example:
        spec = _spec_of(example)
    play = _jax_runs if is_jax_agent(agent) else _python_runs
    steps = play(agent, name, lambda: ShuffledArms(make()), spec)
    if env is None:
        _require_the_good_arm(name, steps)
        with contextlib.suppress(TakesNoMask):
            play(agent, name, EasyProblemWithMask, _spec_of(EasyProblemWithMask()))
    else:
        at_random = _jax_runs(Random(), "Random", lambda: ShuffledArms(make()), spec)
        _require_better_than(at_random, name, steps)


def _spec_of(env: gym.Env[Any, Any]) -> Spec:
    episode = spaces.stated_horizon(env) or 1
    return Spec(
        num_arms=int(spaces.discrete_actions(env).n),
        horizon=min(episode, _MOST_STEPS) if episode > 1 else _USUAL_STEPS,
        obs_shape=spaces.array_shape(env.observation_space),
        reward_range=spaces.stated_reward_range(env),
        has_mask=has_mask(env),
    )


def _require_the_good_arm(name: str, steps: Steps) -> None:
    share = np.mean(_second_half(steps.regret) == 0)
    if share < _ENOUGH:
        raise AgentError(
            f"{name} does not learn an easy problem. Of 4 arms, one pays 90% of the time and the "
            f"others 10%, yet it got only {share:.0%} of the pulls in the second half of 1,000 "
            f"steps. {_ADVICE} If it needs a context, name its env with env= or --env."
        )


def _require_better_than(at_random: Steps, name: str, steps: Steps) -> None:
    """Regret has less noise than the reward, so it is used if the env reports it."""
    by_regret = not np.isnan(steps.regret).any()
    own, others = (
        _second_half(each.regret if by_regret else each.rewards).sum(axis=0)
        for each in (steps, at_random)
    )
    gains = others - own if by_regret else own - others
    if gains.mean() <= _CLEARLY * gains.std(ddof=1) / np.sqrt(_RUNS):
        raise AgentError(
            f"{name} does not learn this env. In the second half of {len(steps.arms):,} steps, its "
            f"mean {'regret' if by_regret else 'reward'} is {own.mean():.4g}, which is not clearly "
            f"better than the {others.mean():.4g} of random choices. {_ADVICE} If the arms are "
            "close, give it a longer horizon or an easier env."
        )


def _second_half(values: np.ndarray) -> np.ndarray:
    return values[len(values) // 2 :]


def _jax_runs(agent: Agent, name: str, make: Callable[[], Any], spec: Spec) -> Steps:
    player = JaxPlayer(AgentOfManyRuns.of(agent, name, spec), _SEEDS)
    with contextlib.ExitStack() as stack:
        envs = [stack.enter_context(contextlib.closing(FreshEnv(make))) for _ in range(_RUNS)]
        steps = _whole(Game(player, EnvGroup(envs), _VISITORS, _RUNS), spec)
    player.check_no_nan()
    return steps


def _python_runs(factory: Any, name: str, make: Callable[[], Any], spec: Spec) -> Steps:
    start, watch = partial(PythonPlayer, factory, name, spec.num_arms, spec.horizon, 1), Watch(name)
    seeds, runs = _SEEDS.tolist(), []
    with contextlib.closing(FreshEnv(make)) as env:
        for run, player in enumerate(one_at_a_time(start, seeds)):
            watch.started(player.inner)
            runs.append(_whole(Game(player, env, _VISITORS[run]), spec))
            watch.finished(player.inner)
        again = _whole(Game(start(seeds[0]), env, _VISITORS[0]), spec)
    if watch.used_global_randomness or (runs[0].arms != again.arms).any():
        raise AgentError(
            f"{name}: {USES_OTHER_RANDOMNESS} If you do, look for a list or array on the class or "
            "module, which one run leaves to the next: make it in __init__."
        )
    return Steps(*map(np.hstack, zip(*runs, strict=True)))


def _whole(game: Game, spec: Spec) -> Steps:
    return Steps(*map(np.concatenate, zip(*game.play(spec.horizon), strict=True)))
