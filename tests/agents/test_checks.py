"""`check_agent` and `compare` on beginners' mistakes."""

import functools
import random
from types import SimpleNamespace

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from bandit_agents import AgentError, LinUCB, Softmax, check_agent
from bandit_agents.forms import build
from bandit_envs.experiments import compare
from bandit_envs.problems.linear import Linear


class Jax:
    def init(self, key, spec):
        return {"pulls": jnp.zeros(spec.num_arms), "total": jnp.zeros(spec.num_arms), "t": 0}

    def act(self, key, state, obs):
        coin, which = jax.random.split(key)
        best = jnp.argmax(state["total"] / jnp.maximum(state["pulls"], 1))
        anyone = jax.random.randint(which, (), 0, len(state["pulls"]))
        return jnp.where(jax.random.uniform(coin) < 0.1, anyone, best)

    def update(self, state, obs, arm, reward):
        pulls, total = state["pulls"].at[arm].add(1), state["total"].at[arm].add(reward)
        return {"pulls": pulls, "total": total, "t": state["t"] + 1.0}


class Python:
    def __init__(self, num_arms, horizon, rng):
        self.rng, self.pulls, self.total = rng, np.ones(num_arms), np.ones(num_arms)

    def act(self, obs):
        if self.rng.random() < 0.1:
            return int(self.rng.random() * len(self.pulls))
        return np.argmax(self.total / self.pulls)

    def update(self, obs, arm, reward):
        self.pulls[arm] += 1
        self.total[arm] += reward


def jax_with(**methods):
    return type("Mine", (Jax,), methods)()


def acting(act):
    return jax_with(act=lambda self, key, state, obs: act(key, state))


def updating(**changes):
    def update(self, state, *feedback):
        new = Jax.update(self, state, *feedback)
        return new | {name: change(new[name]) for name, change in changes.items()}

    return jax_with(update=update)


def python_with(**methods):
    return type("Mine", (Python,), methods)


def drawing_from(generator):
    return python_with(
        __init__=lambda self, num_arms: Python.__init__(self, num_arms, 0, generator())
    )


class KeepsAnArray(Jax):
    def init(self, key, spec):
        self.bonus = jnp.zeros(spec.num_arms)
        return super().init(key, spec)

    def act(self, key, state, obs):
        return jnp.argmax(state["total"] + self.bonus)


BROKEN = {
    "if": (acting(lambda key, s: 1 if s["t"] > 3 else 0), r"(?s)jnp\.where.*test_checks.py, line"),
    "int": (acting(lambda key, s: int(s["t"])), "Use jnp in place of"),
    "numpy": (acting(lambda key, s: np.asarray(s["pulls"]).argmin()), "Use jnp in place of"),
    "mask": (acting(lambda key, s: s["pulls"][s["pulls"] > 0].argmax()), "mask"),
    "too high": (acting(lambda key, s: 99), "arm 99, which is out of range"),
    "negative": (acting(lambda key, s: jnp.where(s["t"] > 50, -1, 0)), "arm -1, which is out"),
    "float": (acting(lambda key, s: s["total"].max()), "float32 .* one integer"),
    "array": (acting(lambda key, s: jnp.zeros(1, int)), r"shape \(1,\).* one integer"),
    "no return": (acting(lambda key, s: None), "returned None"),
    "np.random": (acting(lambda key, s: int(np.random.rand() < 1e-9)), "ignores the key"),  # noqa: NPY002
    "own rng": (
        acting(lambda key, s: np.random.default_rng().integers(2**30) % jnp.int32(3)),
        "ignores the key",
    ),
    "fixed key": (acting(lambda key, s: jax.random.choice(jax.random.key(0), 3)), "fixed key"),
    "shape": (updating(total=lambda x: jnp.append(x, 0)), r"state\['total'\].*full size"),
    "dtype": (updating(pulls=lambda x: x.astype(int)), r"state\['pulls'\] from float32.* int32"),
    "object": (jax_with(init=lambda *_: SimpleNamespace()), "NamedTuple"),
    "structure": (jax_with(update=lambda *arguments: None), "must return the new state"),
    "nan": (updating(total=lambda x: x / x), r"NaN in state\['total'\]"),
    "array on self": (KeepsAnArray(), "keeps a JAX array on self.* part of the state"),
    "python setting": (python_with(__init__=lambda self, num_arms, epsilon: 0), "needs 'epsilon'"),
    "python names": (python_with(act=None), "no act method.*adapt"),
    "python range": (python_with(act=lambda self, obs: -1), "arm -1, which is out of range"),
    "python float": (python_with(act=lambda self, obs: 1.0), "one integer"),
    "python crash": (python_with(update=lambda *arguments: 1 / 0), "update raised ZeroDivision"),
    "python nan": (python_with(update=lambda self, *_: self.total.fill(np.nan)), "self.total"),
    "python seed": (
        drawing_from(lambda: np.random.default_rng(0)),
        "self.rng starts from the same",
    ),
    "python init": (python_with(__init__=lambda self, a, b, c, d: None), "__init__"),
    "instance": (Python(3, 10, None), "pass the class"),
    "not an agent": (42, "is not an agent"),
}


def with_unknowns(self, key, spec):
    return Jax.init(self, key, spec) | {"t": jnp.nan}


SOUND = [Jax(), Jax, Python, jax_with(init=with_unknowns), functools.partial(Softmax, 1)]


@pytest.mark.sample(1)
@pytest.mark.parametrize("agent", SOUND)
def test_sound_agents_pass(agent):
    assert check_agent(agent) is None
    assert compare("BernoulliBandit-v0", {"": agent}, runs=2)[""].pulls.sum() == 2000


@pytest.mark.parametrize(
    ("factory", "expected"),
    [
        (lambda horizon, num_arms, /: (num_arms, horizon), (3, 10)),
        (lambda rng, num_arms, c=2: (num_arms, rng, c), (3, "rng", 2)),
        (lambda n_arms, c=2, rng=None: (n_arms, c, rng), (3, 2, "rng")),
        (lambda c=2, **given: (c, *given.values()), (2, 3, 10, "rng")),
        (lambda *given: given, ()),
    ],
)
def test_a_factory_gets_each_argument_where_it_belongs(factory, expected):
    @functools.wraps(factory)
    def make(*by_place, **by_name):
        return SimpleNamespace(act=print, update=print, got=factory(*by_place, **by_name))

    assert build(make, "", num_arms=3, horizon=10, rng="rng").got == expected


@pytest.mark.parametrize("fault", BROKEN)
def test_check_agent_and_compare_say_what_to_mend(fault):
    agent, message = BROKEN[fault]
    with pytest.raises(AgentError, match=message):
        check_agent(agent)
    with pytest.raises(AgentError, match=message) as raised:
        compare("ThumbnailBandit-v0", {"my agent": agent}, runs=4, env_kwargs={"horizon": 100})
    assert str(raised.value).startswith("my agent")


@pytest.mark.parametrize("generator", [lambda: np.random, lambda: random, np.random.default_rng])
def test_randomness_that_ignores_rng(generator):
    with pytest.raises(AgentError, match="ignores `rng`"):
        check_agent(drawing_from(generator))


def test_compare_warns_of_global_randomness():
    with pytest.warns(UserWarning, match="ignores `rng`"):
        compare("BernoulliBandit-v0", [drawing_from(lambda: np.random)], runs=2)


@pytest.mark.parametrize("agent", [acting(lambda key, s: 0), python_with(update=lambda *_: None)])
def test_an_agent_that_does_not_learn(agent):
    with pytest.raises(AgentError, match="does not learn"):
        check_agent(agent)


class OneModel:
    """A right agent for arms that are described by five features each."""

    def __init__(self):
        self.a, self.b = np.eye(5), np.zeros(5)

    def act(self, obs):
        return int((obs @ np.linalg.solve(self.a, self.b)).argmax())

    def update(self, obs, arm, reward):
        self.a += np.outer(obs[arm], obs[arm])
        self.b += reward * obs[arm]


@pytest.mark.thorough
def test_an_agent_is_checked_on_the_env_that_it_needs():
    with pytest.raises(AgentError, match="act raised"):
        check_agent(OneModel)
    options = {"horizon": 100}
    check_agent(OneModel, env="LinearBandit-v0", env_kwargs=options)
    check_agent(OneModel, env=gym.make("LinearBandit-v0", **options))
    check_agent(OneModel, env=Linear, env_kwargs=options)
    check_agent(LinUCB(), env="ClassificationBandit-v0", env_kwargs=options)
    with pytest.raises(AgentError, match="does not learn this env"):
        check_agent(LinUCB(shared=False), env="LinearBandit-v0", env_kwargs={"horizon": 10})
    with pytest.raises(ValueError, match="Did you mean 'LinearBandit-v0'"):
        check_agent(OneModel, env="Linear-v0")


def test_always_playing_the_best_arm_is_not_learning():
    class First(OneModel):
        def act(self, obs):
            return 0

        def update(self, obs, arm, reward):
            pass

    with pytest.raises(AgentError, match="does not learn this env"):
        check_agent(First, env="BernoulliBandit-v0", env_kwargs={"rates": [0.9, 0.1, 0.1]})
