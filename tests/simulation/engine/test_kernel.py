"""A run in one kernel is the same run, and an agent that does not fit one plays as usual."""

import dataclasses
import re

import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from bandit_agents import AGENTS, UCB1, SlidingWindowUCB, Stepper
from bandit_agents._fast import kernel
from bandit_envs.experiments import compare, rollout
from bandit_envs.problems import make_problem
from bandit_envs.simulation.engine._fast import compiling

CLICKS = make_problem("ContextualThumbnailBandit-v0", horizon=200)


@pytest.fixture
def kernels(monkeypatch):
    """The list grows with each function that is traced as one kernel."""
    made, mark = [], kernel.set_xla_metadata
    monkeypatch.setattr(
        kernel, "set_xla_metadata", lambda *given, **how: made.append(how) or mark(*given, **how)
    )
    return made


def pulls_of(agent, engine):
    return compare(CLICKS, {"": agent}, runs=2, engine=engine)[""].pulls.tolist()


@pytest.mark.sample(1, thorough=1)
@pytest.mark.parametrize("name", [name for name in AGENTS if name != "batched"])
def test_few_runs_are_those_of_the_plain_engine(name, caplog):
    assert pulls_of(AGENTS[name](), "tuned") == pulls_of(AGENTS[name](), "plain")
    assert not caplog.messages


def test_a_step_does_not_copy_an_array_of_which_it_changes_one_row(monkeypatch):
    monkeypatch.setattr(compiling, "worker_count", lambda: 1)  # so that a chunk has all four runs
    programs, stage = {}, compiling.Compiled.stage
    monkeypatch.setattr(
        compiling.Compiled, "stage", lambda self, name: programs.setdefault(name, stage(self, name))
    )
    compare("ThumbnailBandit-v0", [SlidingWindowUCB()], runs=4, horizon=200)
    make_a_history = re.findall(r"f32\[4097,2\]\S* ([\w-]+)\(", programs["advance"].as_text())
    assert "dynamic-update-slice" in make_a_history
    assert "copy" not in make_a_history


@dataclasses.dataclass
class Uses:
    """It plays the arm with the highest of some numbers, which ``change`` makes from the last."""

    change: object

    def init(self, key, spec):
        return {"numbers": jnp.arange(float(spec.num_arms)), "never read": jnp.ones(3)}

    def act(self, key, state, obs):
        return state["numbers"].argmax()

    def update(self, state, obs, arm, reward):
        numbers = self.change(state["numbers"].at[arm].add(reward - 2))
        return {"numbers": numbers, "never read": jnp.zeros(3)}


def on_the_host(x):
    return jax.pure_callback(np.negative, x, x, vmap_method="sequential")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("change", "fits"),
    [
        (lambda x: jnp.roll(x, 1), True),
        (lambda x: jnp.fmod(x.cumsum(), 7), True),
        (lambda x: -jnp.sort(x), False),
        (lambda x: x.at[jnp.int32(x[:2]) % 3].add(1), False),
        (lambda x: jnp.linalg.solve(-jnp.eye(len(x)), x), False),
        (on_the_host, False),
    ],
)
def test_a_users_agent_gets_a_kernel_or_silently_does_without(change, fits, kernels, capfd):
    agent = Uses(change)
    stepper, state, obs = Stepper(agent, 5), {"numbers": jnp.arange(5.0)}, jnp.ones(1)
    for reward in (0, 1, 0, 0, 1, 0):
        arm = stepper.act()
        assert arm == agent.act(None, state, obs)
        stepper.update(None, arm, reward)
        state = agent.update(state, obs, arm, reward)
    assert pulls_of(agent, "tuned") == pulls_of(agent, "plain")
    assert len(kernels) == (2 if fits else 0)
    assert capfd.readouterr().err == ""


def test_a_rollout_is_the_same_alone_and_under_jit(kernels):
    env, params = gymnax.make("ThumbnailBandit-v0")

    def play(key):
        return rollout(Uses(jnp.flip), env, params, key, horizon=300).actions

    under_jit = jax.jit(play)(jax.random.key(3))
    assert not kernels
    assert np.array_equal(play(jax.random.key(3)), under_jit)
    assert len(kernels) == 1


def test_an_untested_jax_gets_no_kernel(kernels, monkeypatch):
    monkeypatch.setattr(jax, "__version__", "0.99.0")
    assert Stepper(UCB1(c=0.37), 3).act() == 0
    assert not kernels
