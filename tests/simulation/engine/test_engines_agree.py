"""The tuned engine gives the runs of the plain one, and both those of a loop written by hand."""

import collections
import dataclasses
import itertools

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jax import lax

from bandit_agents import AGENTS, UCB1, AgentError, Batched, EpsilonGreedy, Spec, ThompsonSampling
from bandit_agents.errors import needs_unit_rewards
from bandit_agents.running import reuse
from bandit_agents.running.seeds import key_data_of, run_seeds
from bandit_agents.running.step import step_key
from bandit_envs.experiments import compare
from bandit_envs.problems import PROBLEMS, make_problem
from bandit_envs.simulation.engine._fast import compiling

RUNS, STEPS = 20, 60
CERTAIN = make_problem("BernoulliBandit-v0", rates=[0, 1, 0, 1], horizon=STEPS)


@pytest.fixture(autouse=True)
def notes(caplog):
    """What the engines said. Unless a test takes a note out, the tuned engine did the work."""
    yield caplog
    assert [record.message for record in caplog.get_records("call")] == []


def make(name):
    return Batched(ThompsonSampling(), 5) if name == "batched" else AGENTS[name]()


def run_both(env, agent, **options):
    tuned, plain = (
        compare(env, {"": agent}, runs=RUNS, checkpoints=7, engine=engine, **options)[""]
        for engine in ("tuned", "plain")
    )
    assert np.array_equal(tuned.pulls, plain.pulls)
    assert np.array_equal(tuned.optimal, plain.optimal)
    for field in ("regret", "reward", "total_reward"):  # float32 sums, in two different orders
        np.testing.assert_allclose(getattr(tuned, field), getattr(plain, field), 1e-5, 1e-5)
    return tuned


AMOUNTS = ["GaussianBandit-v0", "LinearBandit-v0", "RevenueBandit-v0"]
CLICKS = [env_id for env_id in PROBLEMS if env_id not in AMOUNTS]
#: Each agent and each problem is in one of these pairs.
COVER = [
    *zip(AGENTS, itertools.cycle(CLICKS)),
    *zip(["ucb1", "lin-ucb", "revenue-gittins", "thompson"], itertools.cycle(AMOUNTS)),
]


@pytest.mark.sample(2)
@pytest.mark.parametrize(("name", "env_id"), COVER)
def test_each_agent_and_each_problem(name, env_id):
    if env_id in AMOUNTS and needs_unit_rewards(make(name)):
        with pytest.raises(AgentError, match="assumes rewards from 0 to 1"):
            compare(env_id, [make(name)], engine="plain")
    else:
        run_both(env_id, make(name), horizon=STEPS)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("name", "env_id"), list(itertools.product(AGENTS, PROBLEMS)))
def test_every_agent_on_every_problem(name, env_id):
    test_each_agent_and_each_problem(name, env_id)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("AdsCTR-v0", {"shuffle": True}),
        ("BernoulliBandit-v0", {"prior": (2, 5), "num_arms": 40}),
        ("GaussianBandit-v0", {"means": [0, 1], "drift": 0.1}),
    ],
)
@pytest.mark.sample(0, thorough=1)
def test_the_problems_other_forms(env_id, options):
    run_both(env_id, EpsilonGreedy(), env_kwargs=options, horizon=600)


def by_hand(agent):
    """The pulls on `CERTAIN`, under nothing but jit, vmap and scan."""

    def one_run(key_data):
        def step(state, time):
            arm = jnp.int32(agent.act(step_key(key_data, time), state, jnp.ones(1)))
            return agent.update(state, jnp.ones(1), arm, jnp.float32(arm % 2)), arm

        first = agent.init(step_key(key_data, 0), Spec(4, STEPS))
        return jnp.bincount(lax.scan(step, first, jnp.arange(1, STEPS + 1))[1], length=4)

    return jax.jit(jax.vmap(one_run, 1))(key_data_of(run_seeds(0, "agent", range(RUNS))))


#: From a key, four whole numbers and the step, to four others. Whole numbers round alike.
OPERATIONS = {
    "randint": lambda key, x, t: x + jax.random.randint(key, (4,), -3, 4),
    "bernoulli": lambda key, x, t: jnp.where(jax.random.bernoulli(key), x, x[::-1]),
    "permutation": lambda key, x, t: jax.random.permutation(key, x),
    "poisson": lambda key, x, t: x + jax.random.poisson(key, 2.0, (4,)),
    "categorical": lambda key, x, t: x.at[jax.random.categorical(key, jnp.zeros(4))].add(5),
    "fold_in": lambda key, x, t: x + (jax.random.bits(jax.random.fold_in(key, t), (4,)) % 3),
    "key_data": lambda key, x, t: x.at[:2].add(jnp.float32(jax.random.key_data(key) % 5)),
    "slice": lambda key, x, t: x - lax.dynamic_slice(x, [t - 20], [1]),
    "write": lambda key, x, t: lax.dynamic_update_slice(x, x[:2] + 1, [30 - t]),
    "gather": lambda key, x, t: x + x[jnp.int32(x[0])],
    "scatter": lambda key, x, t: x.at[jnp.int32(x[1]) % 12 - 6].add(x[2]).at[t % 9].set(1),
    "argmax": lambda key, x, t: x + jnp.where(x > 2, jnp.nan, x).argmax() * x.argmin(),
    "sort": lambda key, x, t: jnp.sort(x) + x.argsort(),
    "cumsum": lambda key, x, t: x.cumsum() - x.max(),
    "matrix": lambda key, x, t: (x.reshape(2, 2).T @ jnp.array([[1.0, 0], [2, 1]])).ravel(),
    "roll": lambda key, x, t: jnp.roll(x, t) + jnp.pad(x[1:], (1, 0)),
    "clip": lambda key, x, t: jnp.clip(x, -t, x[0]) ** 2,
    "own cond": lambda key, x, t: lax.cond(
        x[0] > x[1], lambda: x + jax.random.randint(key, (), 0, 9), lambda: jnp.ones(4)
    ),
    "shared switch": lambda key, x, t: lax.switch(t - 9, [jnp.flip, jnp.abs, jnp.ones_like], x),
    "while": lambda key, x, t: lax.while_loop(lambda y: y[0] < 3, lambda y: y + 2, x),
}


@dataclasses.dataclass
class Generated:
    in_act: list
    in_update: list

    def apply(self, names, key, x, t):
        for name, key_of_one in zip(names, jax.random.split(key, len(names)), strict=True):
            x = jnp.fmod(OPERATIONS[name](key_of_one, x, t), 50).astype(jnp.float32)
        return x

    def init(self, key, spec):
        return key, jnp.arange(4.0), jnp.int32(0)

    def act(self, key, state, obs):
        return self.apply(self.in_act, key, *state[1:]).argmax()

    def update(self, state, obs, arm, reward):
        (key, draw), x, t = jax.random.split(state[0]), *state[1:]
        return key, self.apply(self.in_update, draw, x.at[arm].add(reward - 2), t), t + 1


NAMES = st.lists(st.sampled_from(list(OPERATIONS)), min_size=1, max_size=4)


@settings(max_examples=8)
@given(NAMES, NAMES)
@pytest.mark.exhaustive
def test_generated_agents(in_act, in_update):
    agent = Generated(in_act, in_update)
    assert np.array_equal(run_both(CERTAIN, agent).pulls, by_hand(agent))


@pytest.mark.parametrize("first", range(0, len(OPERATIONS), 5))
@pytest.mark.sample(0, thorough=1)
def test_every_operation(first):
    names = list(OPERATIONS)[first : first + 5]
    agent = Generated([*names, "randint"], ["randint", *names])
    assert np.array_equal(run_both(CERTAIN, agent).pulls, by_hand(agent))


class Reads(eqx.Module):
    """It plays the arm that a function of its field gives."""

    field: object
    arm_for: object = eqx.field(static=True)

    def init(self, key, spec):
        return ()

    def act(self, key, state, obs):
        return jnp.int32(self.arm_for(self.field))

    def update(self, state, obs, arm, reward):
        return state


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("field", "arm_for"),
    [
        (0.1, lambda field: isinstance(field, float)),
        (np.ones(2), lambda field: isinstance(field, np.ndarray)),
        (1 - 1e-12, lambda field: (1 - field) * 1.5e12),  # which float32 cannot tell from 1
        (0.25, lambda field: {0.25: 1}.get(field, 0)),
        (0.25, lambda field: str(field) == "0.25"),
    ],
)
def test_a_field_is_what_the_user_made_it(field, arm_for):
    assert run_both(CERTAIN, Reads(field, arm_for)).pulls[0].tolist() == [0, STEPS, 0, 0]


def test_a_users_floats_and_arrays_change_without_compiling(compilations, sees_a_compilation):
    def arm_for(field):
        return jnp.float32(2) * (1 - field[0]) + jnp.asarray(field[1]).sum()

    def arm(*field):
        return compare(CERTAIN, {"": Reads(field, arm_for)}, runs=RUNS)[""].pulls[0].argmax()

    assert arm(1.0, np.zeros(2)) == 0
    compilations.clear()
    assert [arm(0.5, np.zeros(2)), arm(0.0, np.array([1.0, 0]))] == [1, 3]
    assert not compilations
    assert sees_a_compilation()


@pytest.mark.thorough
@pytest.mark.parametrize("engine", ["tuned", "plain"])
def test_a_subclass_of_a_built_in_agent_may_read_a_changed_global(engine):
    chosen = [0]

    class Mine(UCB1):
        def act(self, key, state, obs):
            return chosen[0]

        def update(self, state, obs, arm, reward):
            return state

    for chosen[0] in (1, 2):
        for agent in (Mine(), Batched(Mine(), 2)):
            pulls = compare(CERTAIN, {"": agent}, runs=2, engine=engine)[""].pulls
            assert pulls[0, chosen[0]] == STEPS


def test_jaxs_other_layout_of_random_bits():
    with jax.threefry_partitionable(False):
        run_both("ThumbnailBandit-v0", EpsilonGreedy(0.5), horizon=STEPS)


@pytest.mark.thorough
def test_the_plain_engine_takes_over_on_an_untested_jax(notes, monkeypatch):
    expected = compare(CERTAIN, [UCB1(), EpsilonGreedy()], runs=RUNS).summary()
    monkeypatch.setattr(jax, "__version__", "0.99.0")
    monkeypatch.setattr(compiling, "compiled", None)
    assert compare(CERTAIN, [UCB1(), EpsilonGreedy()], runs=RUNS).summary().equals(expected)
    (note,) = notes.messages
    assert ("plain engine" in note, "0.99.0" in note, "\n" in note) == (True, True, False)
    notes.clear()


@pytest.mark.parametrize(
    ("name", "broken"), [("Program", None), ("one_thread_options", lambda: {"xla_no_such": 1})]
)
@pytest.mark.sample(1)
def test_the_plain_engine_takes_over_where_the_tuned_one_fails(name, broken, notes, monkeypatch):
    expected = compare(CERTAIN, {"mine": EpsilonGreedy()}, runs=40).summary()
    monkeypatch.setattr(reuse, "_programs", collections.OrderedDict())
    monkeypatch.setattr(compiling, name, broken)
    assert compare(CERTAIN, {"mine": EpsilonGreedy()}, runs=40).summary().equals(expected)
    (note,) = notes.messages
    assert "cannot compile mine" in note
    notes.clear()


def test_a_named_tuple_may_read_a_changed_global():
    chosen = [0]

    class Mine(collections.namedtuple("Mine", "level")):
        init, update = Reads.init, Reads.update

        def act(self, key, state, obs):
            return chosen[0] if self.level > 0 else 0

    for chosen[0] in (1, 2):
        assert compare(CERTAIN, {"": Mine(0.5)}, runs=2)[""].pulls[0, chosen[0]] == STEPS
