"""A Stepper plans ahead and learns lazily. Its choices are those of a call for every step."""

import equinox as eqx
import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import bandit_envs  # noqa: F401
from bandit_agents import AGENTS, UCB1, EpsilonGreedy, Random, Stepper
from bandit_agents.running.seeds import key_data_of, run_seeds
from bandit_agents.running.step import step_key


class Plain:
    def __init__(self, agent, spec, seed):
        self.key_data, self.acts = key_data_of(run_seeds(seed, "agent", range(1))[0]), 0
        self.state = agent.init(step_key(self.key_data, 0), spec)
        self._act = jax.jit(lambda act, *seen: agent.act(step_key(self.key_data, act), *seen))
        self._update = jax.jit(lambda *step: agent.update(*step))

    def act(self, obs):
        self.acts += 1
        return int(self._act(self.acts, self.state, obs))

    def update(self, obs, arm, reward):
        self.state = self._update(self.state, obs, arm, float(reward))


def assert_same_state(first, second):
    for ours, theirs in zip(
        *(jax.tree.leaves(each.state) for each in (first, second)), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, 1e-4, 1e-4)


@pytest.mark.sample(1, thorough=2)
@pytest.mark.parametrize("name", [name for name in AGENTS if name != "batched"])
def test_every_agent_as_the_rewards_and_the_context_change(name):
    stepper = Stepper(AGENTS[name](), 3, horizon=900, obs_shape=(2,), seed=5)
    plain, rng = Plain(stepper.agent, stepper.spec, 5), np.random.default_rng(0)
    obs = np.array([1, 0], np.float32)
    for rate in np.repeat([0.03, 0.97, 0.5], 300):
        if rng.random() < 0.02:
            obs[:] = rng.random(2)  # in place, as some envs do
        arm = stepper.act(obs)
        assert arm == plain.act(obs.copy())
        arm = int(rng.integers(3)) if rng.random() < 0.02 else arm  # the user overrules it
        reward = rng.random() < rate
        stepper.update(obs, arm, reward)
        plain.update(obs.copy(), arm, reward)
        if rng.random() < 0.01:
            assert_same_state(stepper, plain)
    assert_same_state(stepper, plain)


def test_acts_and_updates_in_any_order():
    stepper = Stepper(EpsilonGreedy(0.3), 4, seed=1)
    plain, rng, obs = Plain(stepper.agent, stepper.spec, 1), np.random.default_rng(1), np.ones(1)
    arm = 0
    for step in range(2_000):
        if step % 2 == (rng.random() < 0.1):
            arm = stepper.act()
            assert arm == plain.act(obs)
        else:
            reward = rng.random() < 0.05
            stepper.update(None, arm, reward)
            plain.update(obs, arm, reward)
    assert_same_state(stepper, plain)


def test_an_agent_that_prints_sees_no_step_that_never_came():
    seen = []

    class Talkative(Random):
        def update(self, state, obs, arm, reward):
            jax.debug.callback(lambda reward: seen.append(float(reward)), reward)
            return state

    stepper, rewards = Stepper(Talkative(), 2, seed=0), [0.0] * 20 + [1.0, 0.0]
    for reward in rewards:
        stepper.update(None, stepper.act(), reward)
    jax.block_until_ready(stepper.state)
    jax.effects_barrier()
    assert seen == rewards


def test_a_state_of_any_types():
    class Odd:
        def init(self, key, spec):
            return key, jnp.zeros(600), jnp.int8(0), jnp.bfloat16(0), False

        def act(self, key, state, obs):
            return jnp.where(state[4], 2, jax.random.randint(state[0], (), 0, 2))

        def update(self, state, obs, arm, reward):
            key = jax.random.split(state[0])[0]
            return key, state[1] + 1, state[2] + 1, state[3] + 1, reward > 0

    stepper, arms = Stepper(Odd(), 3, seed=0), []
    for reward in [0] * 30 + [1, 0]:
        arms.append(stepper.act())
        stepper.update(None, arms[-1], reward)
    assert (set(arms[:-1]), arms[-1]) == ({0, 1}, 2)
    assert [float(leaf.max()) for leaf in stepper.state[1:]] == [32, 32, 32, 0]


def test_a_second_stepper_compiles_nothing(compilations):
    env, counts = gym.make("ThumbnailBandit-v0", horizon=777), []
    for seed in range(2):
        stepper = Stepper(UCB1(c=0.25), env, seed=seed)
        stepper.update(None, stepper.act(), 1.0)
        counts.append(len(compilations))
    assert counts[0] == counts[1] > 0


def test_an_agent_that_refuses_a_reward_can_go_on():
    class Picky(UCB1):
        def update(self, state, obs, arm, reward):
            return super().update(state, obs, arm, eqx.error_if(reward, reward < 0, "negative"))

    stepper = Stepper(Picky(), 2)
    with pytest.raises(Exception, match="negative"):
        stepper.update(None, stepper.act(), -1)
    stepper.update(None, 0, 1)
    assert (stepper.act(), stepper.state.pulls.tolist()) == (1, [1, 0])


@pytest.mark.thorough
def test_with_jit_disabled():
    with jax.disable_jit():
        stepper = Stepper(UCB1(), 2)
        stepper.update(None, stepper.act(), 0)
        assert stepper.act() == 1
