"""What an agent needs to know of a Gymnasium env, whoever wrote it and however it is wrapped."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import vector, wrappers
from gymnasium.vector import VectorEnv, VectorWrapper

_KEEP_REWARDS = (
    gym.ActionWrapper,
    gym.ObservationWrapper,
    wrappers.Autoreset,
    wrappers.FrameStackObservation,
    wrappers.HumanRendering,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.TimeLimit,
)
_VECTORS_KEEP_REWARDS = (vector.VectorActionWrapper, vector.VectorObservationWrapper)


def discrete_actions(env: gym.Env[Any, Any]) -> Any:
    if not isinstance(env.action_space, gym.spaces.Discrete):
        raise ValueError(f"An agent needs discrete actions, but the env has {env.action_space}.")
    return env.action_space


def stated_horizon(env: gym.Env[Any, Any]) -> int | None:
    """The shortest limit on an episode that the env or a wrapper states."""
    limits = [env.spec.max_episode_steps if env.spec else None]
    for layer in _layers(env):  # a TimeLimit around an env with no spec keeps its limit to itself
        limits += [getattr(layer, name, None) for name in ("horizon", "_max_episode_steps")]
    return min((int(n) for n in limits if isinstance(n, int | np.integer)), default=None)


def stated_reward_range(env: gym.Env[Any, Any]) -> tuple[float, float] | None:
    """The env's ``reward_range``, unless a wrapper may have made it untrue."""
    for layer in _layers(env):
        if (stated := getattr(layer, "reward_range", None)) is not None:
            return float(stated[0]), float(stated[1])
        if _changes_rewards(layer):
            break
    return None


def may_change_rewards(env: gym.Env[Any, Any]) -> bool:
    """Whether any of the env's wrappers may pay something else than the env inside."""
    return any(map(_changes_rewards, _layers(env)))


def one_env_of(envs: VectorEnv[Any, Any, Any]) -> gym.Env[Any, Any]:
    """A stand-in for one of a vector env's runs, with its spaces, horizon and range of rewards."""
    bare: Any = envs.unwrapped
    one: Any = gym.Env()
    one.action_space = envs.single_action_space
    one.observation_space = envs.single_observation_space
    if isinstance(bare, vector.SyncVectorEnv):
        first = bare.envs[0]
        one.horizon, one.reward_range = stated_horizon(first), stated_reward_range(first)
    elif isinstance(bare, vector.AsyncVectorEnv):  # its envs are in other processes
        with bare.env_fns[0]() as first:
            one.never_ends_early = hasattr(first.unwrapped, "problem")  # as is true of ours
            one.horizon, one.reward_range = stated_horizon(first), stated_reward_range(first)
    else:
        one.horizon = getattr(bare, "horizon", None) or getattr(bare, "max_episode_steps", None)
        one.reward_range = getattr(bare, "reward_range", None)
    first = bare.envs[0].unwrapped if isinstance(bare, vector.SyncVectorEnv) else bare
    one.has_mask = getattr(first, "has_mask", False)
    while isinstance(envs, VectorWrapper):
        if type(envs).step is not VectorWrapper.step and not isinstance(
            envs, _VECTORS_KEEP_REWARDS
        ):
            one.reward_range = None
        envs = envs.env
    return one


def stand_in_env(num_arms: Any, obs_shape: tuple[int, ...]) -> gym.Env[Any, Any]:
    """An env that has only its two spaces."""
    if not isinstance(num_arms, int | np.integer):
        raise ValueError(
            f"Stepper takes an env from gym.make, or a number of arms, not {num_arms!r}."
        )
    if num_arms < 1:
        raise ValueError(f"A bandit needs at least one arm, not {num_arms}.")
    env: gym.Env[Any, Any] = gym.Env()
    env.action_space = gym.spaces.Discrete(int(num_arms))
    env.observation_space = gym.spaces.Box(0, 1, obs_shape)
    return env


def array_shape(space: gym.Space[Any]) -> tuple[int, ...]:
    return space.shape if isinstance(space, gym.spaces.Box) else (gym.spaces.flatdim(space),)


def as_array(space: gym.Space[Any], obs: Any) -> np.ndarray:
    """Convert an observation for a JAX agent. Any space but a Box is flattened by Gymnasium."""
    is_box = isinstance(space, gym.spaces.Box)
    return np.array(obs if is_box else gym.spaces.flatten(space, obs), np.float32)


def _layers(env: Any) -> Iterator[Any]:
    """Yield each wrapper, from the outermost inwards, and then the bare env."""
    yield env
    if isinstance(env, gym.Wrapper):
        yield from _layers(env.env)


def _changes_rewards(layer: Any) -> bool:
    has_own_step = isinstance(layer, gym.Wrapper) and type(layer).step is not gym.Wrapper.step
    return has_own_step and not isinstance(layer, _KEEP_REWARDS)
