"""Arms that are added to a `Stepper`, or removed from it."""

import gymnasium as gym
import jax
import numpy as np
import pytest

import bandit_agents as agents
import bandit_envs  # noqa: F401
from bandit_agents import AGENTS, Stepper

FIXED = {"ab-test", "sequential-halving"}


def make(name):
    if name in ("exp3", "batched"):
        return agents.Exp3(0.1) if name == "exp3" else agents.Batched(agents.UCB1(), 5)
    return agents.SlidingWindowUCB(300) if name == "sliding-window-ucb" else AGENTS[name]()


def shares(stepper, rates, steps, seed=0):
    rng, pulls = np.random.default_rng(seed), np.zeros(len(rates))
    for _ in range(steps):
        pulls[arm := stepper.act()] += 1
        stepper.update(None, arm, rng.random() < rates[arm])
    return pulls / steps


@pytest.mark.sample(0, thorough=1)
@pytest.mark.parametrize("name", [name for name in AGENTS if name not in FIXED])
def test_a_new_arm_is_tried_and_a_removed_one_never_is(name, tmp_path):
    stepper, rates = Stepper(make(name), 3, seed=0), [0.1, 0.5, 0.2, 0.9]
    shares(stepper, rates, 500)
    late = [stepper.act() for _ in range(3)]
    assert stepper.add_arm() == 3
    stepper.remove_arm(0)
    stepper.learn([*late, 0], [0, 0, 0, 1])
    stepper.save(tmp_path / "agent")
    loaded = Stepper.load(tmp_path / "agent", make(name))
    pulls = shares(stepper, rates, 1000)
    assert (pulls == shares(loaded, rates, 1000)).all()
    assert pulls[0] == stepper.probabilities()[0] == 0
    assert pulls[3] > (0.3 if name != "greedy" else 0)
    assert loaded.add_arm() == 4


@pytest.mark.thorough
def test_what_was_learned_stays_with_its_arm():
    stepper = Stepper(agents.ThompsonSampling(), 3)
    stepper.learn([0, 1, 1, 2, 2, 2], [1, 1, 0, 1, 1, 0])
    stepper.remove_arm(1)
    stepper.add_arm()
    stepper.update(None, 3, 1)
    stepper.update(None, 1, 1)  # a late reward of the removed arm
    assert (stepper.state.pulls.tolist(), stepper.state.sums.tolist()) == ([1, 3, 1], [1, 2, 1])


@pytest.mark.thorough
def test_pending_pulls_stay_pending():
    stepper = Stepper(agents.UCB1(), 3)
    assert [stepper.act(), stepper.act()] == [0, 1]
    stepper.remove_arm(0)
    stepper.add_arm()
    assert [stepper.act(), stepper.act()] == [2, 3]


@pytest.mark.thorough
def test_a_window_forgets_the_right_pulls():
    stepper = Stepper(agents.SlidingWindowUCB(4, c=1), 3)
    stepper.learn([0, 1, 2, 2], [1, 0, 1, 0])
    stepper.remove_arm(0)
    stepper.learn([1, 1, 1], [1, 0, 1])
    assert stepper.state.pulls.tolist() == [3, 1]


@pytest.mark.parametrize("agent", [agents.LinUCB(), agents.ContextualGittins()])
@pytest.mark.sample(0, thorough=1)
def test_rows_of_described_arms_keep_their_places(agent):
    stepper, rng = Stepper(agent, 3, obs_shape=(3, 2), seed=0), np.random.default_rng(0)
    obs, arms = rng.normal(size=(500, 3, 2)), rng.integers(3, size=500)
    stepper.learn(arms, obs[np.arange(500), arms, 0] > 0, obs)
    late = stepper.act(obs[0])
    stepper.remove_arm(0)
    stepper.add_arm()
    stepper.update(obs[0], late, 0)  # with the rows that it had then
    for best in (1, 2, 3):
        rows = np.float32([[9, 0]] + [[1 if arm == best else -1, 0] for arm in (1, 2, 3)])
        assert stepper.act(rows) == best
    with pytest.raises(ValueError, match=r"started for \(4, 2\)"):
        stepper.act(obs[0])
    stepper.remove_arm(1), stepper.remove_arm(3)
    assert stepper.act(rows) == 2


@pytest.mark.thorough
def test_a_refusal_changes_nothing():
    class Mine(agents.Random):
        arms_may_change = False

    own_priors = agents.ThompsonSampling([1, 2, 3])
    for stepper, message in [
        (Stepper(agents.ABTest(), 3, 100), "fixed set of arms"),
        (Stepper(agents.Batched(agents.SequentialHalving(), 2), 3, 100), "fixed set of arms"),
        (Stepper(Mine(), 3), "arms_may_change = True"),
        (Stepper(own_priors, 3), "prior is for 3 arms"),
        (Stepper(agents.LinUCB(shared=False), 3, obs_shape=(3, 2)), "not an entry for each arm"),
        (Stepper(agents.UCB1(), gym.make_vec("BernoulliBandit-v0", 2)), "single env"),
    ]:
        before = jax.tree.map(np.shape, stepper.state), stepper.spec
        with pytest.raises(ValueError, match=message):
            stepper.add_arm()
        assert before == (jax.tree.map(np.shape, stepper.state), stepper.spec)
    (stepper := Stepper(agents.UCB1(), 2)).remove_arm(0)
    for arm, message in [(0, "removed already"), (1, "from 1 to"), (2, "not one of")]:
        with pytest.raises(ValueError, match=message):
            stepper.remove_arm(arm)


@pytest.mark.thorough
@pytest.mark.parametrize("agent", [agents.Exp3(), agents.Random()])
def test_an_agent_that_began_with_one_arm_is_like_one_that_had_both(agent):
    grown, fresh = (Stepper(agent, arms, horizon=3000, seed=0) for arms in (1, 2))
    grown.add_arm()
    for stepper in (grown, fresh):
        shares(stepper, [0, 1], 500)
    assert grown.probabilities() == pytest.approx(fresh.probabilities())


@pytest.mark.thorough
def test_the_programs_for_earlier_arms_are_freed():
    stepper, programs = Stepper(agents.Gittins(), 20), []
    for _ in range(3):
        stepper.add_arm()
        stepper.update(None, stepper.act(), 0)
        programs.append(len(jax.devices()[0].client.live_executables()))
    assert programs[2] <= programs[0]
