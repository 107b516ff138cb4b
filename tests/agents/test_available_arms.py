"""Agents under a mask, through every way of running them."""

import copy
import pickle

import gymnasium as gym
import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import bandit_agents as agents
import bandit_envs.functional  # noqa: F401
from bandit_agents import AGENTS, AgentError, Spec, Stepper, check_agent, ops
from bandit_agents.peers import adapt
from bandit_envs.experiments import compare, rollout, sweep, watch

CAMPAIGN = "CampaignBandit-v0"
#: The best ad ends half way, when one starts that only half of the visitors may see.
TURNOVER = {
    "click_rates": [0.1, 0.9, 0.3, 0.7],
    "starts": [0, 0, 0, 1000],
    "ends": [None, 1000, None, None],
    "audiences": [1, 1, 1, 0.5],
    "horizon": 3000,
}
SHORT = {"click_rates": [0.1, 0.2, 0.5], "ends": [None, None, 10], "horizon": 30}


def make(name):
    return agents.Batched(agents.GradientBandit(), 5) if name == "batched" else AGENTS[name]()


@pytest.mark.sample(1)
@pytest.mark.parametrize("arms", [5, 40])
def test_the_operations_keep_to_the_mask(arms):
    available, keys = np.arange(arms) % 2 == 1, jax.random.split(jax.random.key(0), 2000)
    lowest, nothing = jnp.where(available, -jnp.inf, 1), jnp.where(available, 0, 1)
    for choose in (
        lambda key: ops.best_arm(key, lowest, available=available),
        lambda key: ops.any_arm(key, arms, available=available),
        lambda key: ops.random_arm(key, nothing, available=available),
    ):
        counts = np.bincount(jax.jit(jax.vmap(choose))(keys), minlength=arms)
        assert not counts[~available].any() and stats.chisquare(counts[available]).pvalue > 1e-4
    assert ops.best_arm(keys[0], lowest, "first", available) == 1
    for chances in (ops.softmax(lowest, available), ops.spread_evenly(1, arms, available)):
        assert chances == pytest.approx(available / available.sum())


@pytest.mark.sample(2)
@pytest.mark.parametrize("name", [name for name in AGENTS if name != "sequential-halving"])
def test_every_agent_keeps_to_the_mask_and_finds_a_new_ad(name):
    """`compare` raises an error for an arm that is not available."""
    pulls = compare(CAMPAIGN, {"": make(name)}, runs=32, env_kwargs=TURNOVER)[""].pulls.mean(axis=0)
    exploits = name not in ("random", "greedy", "top-two-thompson")
    assert pulls[3] > (500 if exploits else 300)  # of 1,000 chances


def test_sequential_halving_says_why_it_cannot():
    with pytest.raises(AgentError, match="needs every arm at every step"):
        compare(CAMPAIGN, [agents.SequentialHalving()])


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        (agents.Random(), [0, 1 / 2, 1 / 2]),
        (agents.EpsilonGreedy(0.2), [0, 0.9, 0.1]),
        (agents.Softmax(1.0), [0, 1 / (1 + np.exp(-0.5)), 1 / (1 + np.exp(0.5))]),
        (agents.UCB1(), [0, 1, 0]),
    ],
)
def test_probabilities_follow_the_mask(agent, expected):
    stepper = Stepper(agent, 3)
    stepper.learn([0, 1, 2], [1, 0.5, 0])
    assert stepper.probabilities(available=[0, 1, 1]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.thorough
@pytest.mark.parametrize("is_late", [False, True])
def test_exp3_and_the_gradient_learn_with_the_chance_among_the_available_arms(is_late):
    def after_a_click(agent):
        stepper = Stepper(agent, 4, seed=0)
        arm = stepper.act(available=[1, 1, 0, 0])
        if is_late:
            stepper.act(available=[0, 0, 0, 1])
            stepper = pickle.loads(pickle.dumps(stepper))
        stepper.update(None, arm, 1)
        return np.array(stepper.state[0].value)[[arm, 1 - arm, 2, 3]]

    assert after_a_click(agents.Exp3(0.4)) == pytest.approx([0.4 / 4 / 0.5, 0, 0.1, 0.1])
    assert after_a_click(agents.GradientBandit(1.0, baseline=False)).tolist() == [0.5, -0.5, 0, 0]


class Last:
    """A JAX agent that plays the last available arm."""

    def init(self, key, spec):
        return 0

    def act(self, key, state, obs, available):
        return jnp.where(available, jnp.arange(len(available)), -1).argmax()

    def update(self, state, obs, arm, reward):
        return state


class PythonLast:
    def act(self, obs, available):
        assert (obs.shape, available.dtype) == ((1,), bool)
        return np.flatnonzero(available)[-1]

    def update(self, obs, arm, reward):
        assert obs.shape == (1,)


class OtherNames:
    def pull(self, available):
        return np.flatnonzero(available)[-1]

    def learn(self, arm, reward):
        pass


LAST = {"jax": Last(), "python": PythonLast, "adapted": adapt(OtherNames, "pull", "learn")}


def wrapped():
    return gym.wrappers.TransformReward(gym.make(CAMPAIGN, **SHORT), lambda reward: reward)


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("env", "options"),
    [
        (CAMPAIGN, {"env_kwargs": SHORT}),
        (CAMPAIGN, {"env_kwargs": SHORT, "engine": "plain", "batch": 4}),
        (CAMPAIGN, {"env_kwargs": SHORT, "delay": 4}),
        (wrapped, {}),
        (lambda: gymnax.make(CAMPAIGN, **SHORT), {}),
    ],
)
def test_a_users_agent_gets_the_mask_by_naming_it(env, options):
    for result in compare(env, LAST, runs=2, **options).values():
        assert (result.pulls.tolist(), result.regret.max()) == ([[0, 20, 10]] * 2, 0)


def test_a_parameter_with_no_default_gets_all_true_on_other_problems():
    for result in compare("ThumbnailBandit-v0", LAST, runs=2, horizon=9).values():
        assert result.pulls[:, 4].tolist() == [9, 9]


@pytest.mark.thorough
def test_rollout_watch_and_sweep():
    arms = rollout(Last(), *gymnax.make(CAMPAIGN, **SHORT), jax.random.key(0)).actions
    assert arms.tolist() == [2] * 10 + [1] * 20
    film = watch(CAMPAIGN, [*LAST.values(), agents.EpsilonGreedy()], env_kwargs=SHORT)
    for frames in list(film.frames.values())[:3]:
        assert [(frame.arm, frame.best_arm) for frame in frames[9:11]] == [(2, 2), (1, 1)]
    assert film.frames["EpsilonGreedy"][-1].belief["probability"][2] == 0
    grid = sweep(CAMPAIGN, Last(), {"budgets": [[99, 5, 99], 99]}, env_kwargs=SHORT, runs=2)
    assert [each.pulls[0].tolist() for each in grid.results.values()] == [[15, 5, 10], [0, 20, 10]]


class NoMask(agents.UCB1):
    def act(self, key, state, obs):
        return ops.best_arm(key, self.bounds(state))


class PythonNoMask(PythonLast):
    def act(self, obs):
        return 0


class Ignores(agents.UCB1):
    def act(self, key, state, obs, available=None):
        return ops.best_arm(key, self.bounds(state))


class PythonIgnores:
    def __init__(self, num_arms):
        self.misses = np.zeros(num_arms)

    def act(self, obs, available):
        return self.misses.argmin()

    def update(self, obs, arm, reward):
        self.misses[arm] += 1 - reward


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (NoMask(), r"def act\(self, key, state, obs, available=None\)"),
        (PythonNoMask, r"def act\(self, obs, available\)"),
        (adapt(PythonNoMask), r"def act\(self, obs, available\)"),
        (Ignores(), "ignores the mask"),
        (PythonIgnores, "ignores the mask"),
    ],
)
def test_an_agent_that_takes_no_mask_or_ignores_it_is_stopped(agent, message):
    with pytest.raises(AgentError, match=message):
        compare(CAMPAIGN, [agent], runs=2, env_kwargs=SHORT)


@pytest.mark.thorough
def test_check_agent_tries_a_mask():
    for agent in (Ignores(), PythonIgnores):
        with pytest.raises(AgentError, match="ignores the mask"):
            check_agent(agent)
    check_agent(NoMask())
    check_agent(agents.Gittins(), env=CAMPAIGN, env_kwargs=TURNOVER)


@pytest.mark.thorough
def test_no_available_arm_is_an_error_everywhere():
    options = SHORT | {"ends": 10}
    for agent in (agents.UCB1(), PythonLast):
        with pytest.raises(ValueError, match="No arm is available"):
            compare(CAMPAIGN, [agent], runs=2, env_kwargs=options)
    with pytest.raises(Exception, match="No arm is available"):
        rollout(Last(), *gymnax.make(CAMPAIGN, **options), jax.random.key(0))


def test_a_stepper_takes_masks_from_any_step_on():
    stepper = Stepper(agents.UCB1(), 4)
    assert [stepper.act(), stepper.act(available=[1, 0, 0, 1]), stepper.act()] == [0, 3, 1]
    for mask, message in [([0] * 4, "No arm"), ([1, 1], "each of the 4"), ([0, 1, 2, 3], "a true")]:
        with pytest.raises(ValueError, match=message):
            stepper.act(available=mask)
    stepper.remove_arm(2)
    assert stepper.act(available=[0, 0, 1, 1]) == 3
    with pytest.raises(AgentError, match="ignores the mask"):
        Stepper(Ignores(), 100, seed=0).act(available=np.arange(100) == 7)


def test_rank_gives_different_arms_with_the_best_first_and_each_is_pending():
    stepper = Stepper(agents.Greedy(), 5, wait=3)
    stepper.learn([0, 1, 2, 3, 4], [0.1, 0.5, 0.3, 0.9, 0.7])
    with pytest.raises(ValueError, match="but 2 are available"):
        stepper.rank(None, 3, available=[1, 1, 0, 0, 0])
    assert stepper.rank(None, 3, available=[1, 1, 1, 1, 0]) == [3, 1, 2]
    stepper.update(None, 1, 1)
    stepper.rank(None, 3)
    assert stepper.state.pulls.tolist() == [1, 2, 2, 2, 1]


@pytest.mark.thorough
@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_vector_stepper_takes_masks_and_an_env_with_them_insists(mode):
    envs = gym.make_vec(CAMPAIGN, 4, mode, **SHORT)
    stepper, (obs, info) = Stepper(agents.GradientBandit(), envs, seed=0), envs.reset(seed=0)
    for forgetful in (stepper, Stepper(agents.Random(), gym.make(CAMPAIGN))):
        with pytest.raises(ValueError, match="action_mask"):
            forgetful.act()
    for _ in range(65):
        arms = stepper.act(obs, available=info["action_mask"])
        assert info["action_mask"][range(4), arms].all()
        _, rewards, _, _, info = envs.step(arms)
        stepper.update(obs, arms, rewards)
    assert not stepper.probabilities(obs, np.tile([1, 1, 0], (4, 1)))[:, 2].any()


def test_a_vector_stepper_keeps_what_it_learned_before_its_first_mask():
    stepper = Stepper(agents.Greedy(initial_value=0), gym.make_vec("ThumbnailBandit-v0", 2))
    stepper.update(None, [3, 1], [1, 1])
    stepper.update(None, [2, 4], [0.5, 0.5])
    assert stepper.act(available=[[1, 1, 1, 0, 1]] * 2).tolist() == [2, 1]


@pytest.mark.thorough
def test_an_ab_test_gives_a_new_arm_its_share_and_then_plays_the_best_available():
    agent, obs = agents.ABTest(0.5), jnp.ones(1)
    state, arms = agent.init(jax.random.key(0), Spec(3, 12)), []
    for mask in [[1, 1, 0]] * 5 + [[1, 1, 1]] * 3 + [[1, 0, 1]]:
        arms.append(int(agent.act(None, state, obs, jnp.array(mask, bool))))
        state = agent.update(state, obs, arms[-1], [0.1, 0.9, 0.5][arms[-1]])
    assert arms == [0, 1, 0, 1, 1, 2, 2, 1, 2]


def test_a_stepper_on_an_env_with_masks_always_insists_on_them():
    stepper = Stepper(agents.UCB1(), gym.make("CampaignBandit-v0"))
    copied = copy.deepcopy(stepper)
    for call in (copied.act, stepper.probabilities, lambda: stepper.rank(None, 3)):
        with pytest.raises(ValueError, match="action_mask"):
            call()
