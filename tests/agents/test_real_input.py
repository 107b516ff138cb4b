"""The recommended agents have nothing to tune, however their input comes."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bandit_agents import AGENTS, Spec
from bandit_agents._fast.transforms import vmap_last
from bandit_agents.errors import needs_unit_rewards
from bandit_agents.ops import largest, value_at
from bandit_agents.running.step import step_key

RUNS, STEPS, ARMS = 128, 1500, 3
WITH_FEATURES = ["contextual-gittins", "lin-ucb"]
FOR_THE_BEST_ARM = ["top-two-thompson", "sequential-halving"]
RECOMMENDED = [
    *("gittins", "adaptive-gittins", "revenue-gittins", "gaussian-thompson", "discounted-ucb"),
    *WITH_FEATURES,
    *FOR_THE_BEST_ARM,
]


class Change(NamedTuple):
    """The defaults change nothing."""

    order: tuple[int, ...] = (0, 1, 2)
    reward_unit: float = 1.0
    reward_offset: float = 0.0  # in that unit
    feature_unit: float = 1.0
    feature_offset: float = 0.0
    outlier: tuple[int, float] | None = None  # its row and its value
    idle: str = "constant"


@functools.cache
def player(name):
    agent = AGENTS[name]()
    spec = Spec(ARMS, STEPS, (3,), (0, 1) if needs_unit_rewards(agent) else None)

    def step(state, number, obs, rewards, means):
        arm = agent.act(step_key((jnp.uint32(1), number), 0), state, obs)
        regret = largest(means) - value_at(means, arm)
        return agent.update(state, obs, arm, value_at(rewards, arm)), regret

    def play(*rows):
        numbers = jnp.arange(STEPS * RUNS, dtype=jnp.uint32).reshape(STEPS, RUNS)
        first = vmap_last(lambda run: agent.init(jax.random.key(run), spec))(numbers[0])
        last, regret = jax.lax.scan(
            lambda state, row: vmap_last(step)(state, *row), first, (numbers, *rows)
        )
        if name not in FOR_THE_BEST_ARM:
            return regret.sum(axis=0)
        means, answers = rows[2][0], jax.vmap(agent.recommend, -1)(last)
        return means.max(axis=0) - means[answers, jnp.arange(RUNS)]

    return jax.jit(play)


@functools.cache
def regret(name, change):
    """Each run's regret, in the unit of the unchanged rewards. The runs are the last axis."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(STEPS, 3, RUNS))
    logits = np.broadcast_to(np.array([-1.5, -1.8, -1.4])[:, None], (STEPS, ARMS, RUNS))
    if name in WITH_FEATURES:
        logits = logits + np.einsum("tfr,afr->tar", x[:, :2], rng.normal(0, 0.7, (ARMS, 2, RUNS)))
    means = 1 / (1 + np.exp(-logits[:, list(change.order)]))
    rewards = 1.0 * (rng.random((STEPS, 1, RUNS)) < means)
    if name == "revenue-gittins":
        rewards *= rng.lognormal(-0.125, 0.5, (STEPS, 1, RUNS))
    x[:, 2] = {"constant": 0, "noise": x[:, 2], "clock": np.arange(STEPS)[:, None]}[change.idle]
    if change.outlier:
        x[change.outlier[0], 0] = change.outlier[1]
    x[:, 0] = change.feature_unit * (x[:, 0] + change.feature_offset)
    rewards = change.reward_unit * (rewards + change.reward_offset)
    return np.asarray(player(name)(*map(np.float32, (x, rewards, means))))


def changed(**strategies):
    return st.fixed_dictionaries(strategies).map(lambda values: Change(**values))


def changes(name):
    """What the agent is meant to take. Each change is of one kind."""
    units, offsets = (
        st.sampled_from([1e-3, 7.0, 1e5]),
        st.sampled_from([-300.0, -0.01, 0.5, 1000.0]),
    )
    kinds = [changed(order=st.permutations(range(ARMS)).map(tuple))]
    if not needs_unit_rewards(AGENTS[name]):
        kinds.append(changed(reward_unit=units, reward_offset=offsets))
    if name in WITH_FEATURES:
        outliers = st.tuples(st.integers(0, 40), st.sampled_from([-999.0, 99.0, 1e9]))
        kinds.append(changed(feature_unit=units, feature_offset=offsets))
        kinds.append(changed(outlier=outliers))
        kinds.append(changed(idle=st.sampled_from(["noise", "clock"])))
    return st.one_of(kinds)


@pytest.mark.parametrize("name", RECOMMENDED)
@pytest.mark.sample(1, thorough=1)
def test_regret_stays_about_the_same(name):
    @settings(max_examples=12 if name in WITH_FEATURES else 5)
    @given(changes(name))
    @example(Change(outlier=(0, -999.0)))
    @example(Change(idle="clock"))
    def check(change):
        before, after = regret(name, Change()), regret(name, change)
        noise = 4 * np.std(after - before) / RUNS**0.5
        if change.outlier or change.idle != "constant":  # these cost something, but little
            assert after.mean() < 1.4 * before.mean() + noise
        else:
            assert abs(after.mean() - before.mean()) <= noise + 0.01 * before.mean()

    check()
