"""A Stepper that outlives its process."""

import copy
import json
import pickle
from pathlib import Path

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium import spaces

import bandit_agents as agents
from bandit_agents import AGENTS, Stepper
from bandit_agents.running.stepper.files.contents import state_arrays
from bandit_agents.running.stepper.files.names import names_of

SAMPLES = Path(__file__).parent


def make(name):
    if name == "sliding-window-ucb":
        return agents.SlidingWindowUCB(window=20)
    return agents.Batched(agents.Exp3(0.2), 7) if name == "batched" else AGENTS[name]()


def with_a_past(name):
    """It has learned from 60 pulls, and awaits the rewards of five. The samples are these."""
    stepper, rng = Stepper(make(name), 3, 500, seed=0, obs_shape=(2,)), np.random.RandomState(0)
    for arm, click, obs in zip(
        rng.randint(3, size=60), rng.rand(60) < 0.4, rng.rand(60, 2), strict=True
    ):
        stepper.update(obs, arm, click)
    return stepper, [(obs, stepper.act(obs)) for obs in rng.rand(5, 2)]


def go_on(stepper, waiting):
    """Each reward comes some steps after its pull."""
    waiting, rng = list(waiting), np.random.default_rng(1)
    for step in range(40):
        obs = rng.random(2)
        waiting.append((obs, stepper.act(obs)))
        if step > 3:
            stepper.update(*waiting[step - 4], rng.random() < 0.5)
    return [arm for _, arm in waiting], [
        np.asarray(x).tobytes() for x in jax.tree.leaves(stepper.state)
    ]


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.sample(2, thorough=3)
def test_a_restored_stepper_goes_on_exactly_as_the_original(name, tmp_path):
    stepper, waiting = with_a_past(name)
    stepper.save(tmp_path / "agent")
    copies = Stepper.load(tmp_path / "agent", make(name)), pickle.loads(pickle.dumps(stepper))
    expected = go_on(with_a_past(name)[0], waiting)  # one that was never saved
    assert all(go_on(each, waiting) == expected for each in (stepper, *copies))


@pytest.mark.sample(1)
@pytest.mark.parametrize("name", AGENTS)
def test_the_samples_still_open(name):
    """If an agent's state changes, migrate the files. Do not write the samples again."""
    samples = sorted(SAMPLES.glob(f"steppers_version_*/{name}.npz"))
    assert samples
    for sample in samples:
        saved = Stepper.load(sample, make(name))
        if name.startswith("lin") and sample.parent.name[-1] in "12":
            check_older_regressions(saved)
        elif name == "adaptive-gittins" and sample.parent.name[-1] in "12":
            counts = with_a_past(name)[0].state.clicks.value
            np.testing.assert_allclose(saved.state.clicks.value, counts, 1e-3)
            np.testing.assert_allclose(saved.state.together.clicks.value, counts, 1e-3)
        elif name == "revenue-gittins" and sample.parent.name[-1] == "3":
            check_older_amounts(saved)
        elif name.startswith(("lin", "contextual")) and sample.parent.name[-1] == "3":
            check_keeps_its_arrays(saved, dict(np.load(sample)))
        else:
            check_is_like_a_new_one(saved, name)


def check_older_regressions(saved):
    """They had a ridge of 1, and an intercept of 100, and measured from the first pull."""
    rng = np.random.RandomState(0)
    arms, rewards, obs = rng.randint(3, size=60), 1.0 * (rng.rand(60) < 0.4), rng.rand(60, 2)
    x = np.c_[obs - obs[0], np.full(60, 100)]
    estimates, widths = saved.state.predict(jnp.float32(obs[9]))
    for arm in range(3):
        own = x[arms == arm]
        solved = np.linalg.solve(np.eye(3) + own.T @ own, x[9])
        expected = solved @ own.T @ (rewards - rewards[0])[arms == arm], np.sqrt(solved @ x[9])
        assert (estimates[arm], widths[arm]) == pytest.approx(expected, abs=1e-3)


def check_keeps_its_arrays(saved, old):
    """Its features were not clipped, so it learned a little otherwise than a new one does."""
    new = state_arrays("learned", saved.state)
    new["learned/units/variance"] = (
        new["learned/units/variance"] / new["learned/units/stretch"] ** 2
    )
    for name in (name for name in old if name.startswith("learned")):
        np.testing.assert_allclose(new[name], old[name], rtol=1e-6)


def check_older_amounts(saved):
    """It counted the clicks themselves."""
    counts = with_a_past("revenue-gittins")[0].state.counts
    assert saved.state.counts.pulls.tolist() == counts.pulls.tolist()
    assert saved.state.amounts.clicks.tolist() == counts.sums.tolist()
    assert saved.state.estimates().miss.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("name", "agent", "probes", "estimates"),
    [
        (
            "clock_lin_ucb",
            agents.LinUCB(),
            [[500, 1], [3000, -1]],
            [[0.0821, 0.3584], [0.6575, 0.2454]],
        ),
        (
            "clock_contextual",
            agents.ContextualGittins(),
            [[500, 1], [3000, -1]],
            [[0.1194, 0.3421], [0.6703, 0.2572]],
        ),
        (
            "clock_described",
            agents.ContextualGittins(),
            [[[0, 1], [500, 0]], [[1, 0], [3000, -1]]],
            [[0.1996, 0.1224], [0.1996, 0.608]],
        ),
    ],
)
@pytest.mark.sample(1)
def test_version_3_keeps_what_it_learned_of_a_clock(name, agent, probes, estimates):
    """The clock ran to hundreds of its first spreads. The estimates are version 3's."""
    state = Stepper.load(SAMPLES / f"steppers_version_3/{name}.npz", agent).state
    found = jax.jit(jax.vmap(lambda obs: agent.belief(state, obs)["estimate"]))(np.float32(probes))
    np.testing.assert_allclose(found, estimates, atol=1e-3)


def test_version_3_keeps_its_amounts():
    stepper = Stepper.load(SAMPLES / "steppers_version_3/amounts.npz", agents.RevenueGittins())
    means, _ = stepper.agent.belief(stepper.state, None)["normal"]
    assert means.tolist() == pytest.approx([2.1824, 5.3503, 1.2218], rel=0.01)  # as it had them


def with_counts(path, tmp_path, pulls, clicks):
    """The stepper of this file, after a very long run of its second arm."""
    arrays = dict(np.load(path))
    arrays["learned/step"] = np.int32(pulls + 2)
    arrays["learned/pulls"], arrays["learned/sums"] = np.int32([1, pulls]), np.float32([1, clicks])
    np.savez(tmp_path / "long.npz", **arrays)
    return Stepper.load(tmp_path / "long.npz", agents.Gittins())


def test_a_stepper_counts_clicks_past_its_envs_horizon(tmp_path):
    Stepper(agents.Gittins(), 2, horizon=1000).save(tmp_path / "new.npz")
    for path in (tmp_path / "new.npz", SAMPLES / "steppers_version_3/short_horizon.npz"):
        stepper = with_counts(path, tmp_path, 2**25, 2**24)
        stepper.learn([1] * 1000, [1] * 1000)
        assert stepper.state.counts.sums[1] == 2**24 + 1000


def test_a_stepper_refuses_before_its_counts_overflow(tmp_path):
    path = SAMPLES / "steppers_version_3/short_horizon.npz"
    stepper = with_counts(path, tmp_path, 2 * 10**9 - 500, 10**8)
    with pytest.raises(ValueError, match="can count 2,000,000,000 pulls"):
        stepper.learn([1] * 1000, [0] * 1000)
    assert stepper.state.counts.pulls[1] == 2 * 10**9 - 500
    with pytest.raises(ValueError, match="can count 2,000,000,000 pulls"):
        for _ in range(1000):
            stepper.update(None, stepper.act(), 0)
    stepper.save(tmp_path / "full.npz")


def check_is_like_a_new_one(saved, name):
    fresh, _ = with_a_past(name)
    for old, new in zip(*map(jax.tree.leaves, (saved.state, fresh.state)), strict=True):
        np.testing.assert_allclose(old, new, 1e-3, 1e-3)
    assert saved.probabilities([1, 1]) == pytest.approx(fresh.probabilities([1, 1]), abs=0.01)


@pytest.mark.parametrize("ending", ["npz", "pickle"])
def test_version_1_keeps_fading_estimates_and_pending_pulls(ending):
    """It has learned 8, 4 and 2 for arm 0 and 3 for arm 1, and awaits arm 2 twice."""
    path, agent = SAMPLES / f"steppers_version_1/fading.{ending}", agents.UCB1(0.1, step_size=0.5)
    stepper = Stepper.load(path, agent) if ending == "npz" else pickle.loads(path.read_bytes())
    assert agent.belief(stepper.state, None)["estimate"].tolist() == [4, 3, np.inf]
    assert [stepper.act() for _ in range(3)] == [2, 0, 2]  # as version 1 went on
    stepper.update(None, 0, 10)
    assert agent.belief(stepper.state, None)["estimate"].tolist() == [7, 3, np.inf]


def test_version_1_still_has_its_plain_averages_and_version_2_says_that_it_has_none(tmp_path):
    path, plain = SAMPLES / "steppers_version_1/fading.npz", agents.UCB1(0.1)
    estimates = plain.belief(Stepper.load(path, plain).state, None)["estimate"]
    assert estimates[:2].tolist() == pytest.approx([14 / 3, 3])
    Stepper.load(path, agents.UCB1(0.1, step_size=0.5)).save(tmp_path / "agent.npz")
    with pytest.raises(ValueError, match="saved with a step_size"):
        Stepper.load(tmp_path / "agent.npz", plain)


def test_version_1_drops_no_array_in_silence(tmp_path):
    arrays = dict(np.load(SAMPLES / "steppers_version_1/thompson.npz"))
    np.savez(tmp_path / "agent.npz", **arrays | {"state.more": np.ones(3)})
    with pytest.raises(ValueError, match=r"learned\.more .* absent in the agent"):
        Stepper.load(tmp_path / "agent.npz", agents.ThompsonSampling())


def test_a_save_replaces_no_archive_of_another_kind(tmp_path):
    np.savez(users := tmp_path / "rates.npz", rates=[0.1, 0.2])
    np.savez(results := tmp_path / "race.npz", header='{"format": "bandit-envs results"}')
    for path in (users, results):
        before = path.read_bytes()
        with pytest.raises(ValueError, match="holds something else"):
            Stepper(agents.Random(), 2).save(path)
        assert path.read_bytes() == before


def test_a_file_names_what_the_arrays_mean(tmp_path):
    """The agents keep their counts in different places."""
    for agent in (agents.ThompsonSampling(), agents.UCB1(), agents.Gittins()):
        stepper = Stepper(agent, 2)
        stepper.learn([0, 1, 1], [1, 0, 1])
        stepper.save(tmp_path / "agent.npz")
        with np.load(tmp_path / "agent.npz") as saved:
            arrays = [saved[f"learned/{name}"].tolist() for name in ("step", "pulls", "sums")]
        assert arrays == [4, [1, 2], [1, 1]]


@pytest.mark.parametrize("name", AGENTS)
def test_every_array_of_a_built_in_agent_has_a_name_of_its_own(name):
    spec = agents.Spec(3, 10**6, (2,), None)
    names = list(names_of(jax.eval_shape(make(name).init, jax.random.key(0), spec), ""))
    assert len(set(names)) == len(names)
    assert [each for each in names if "." in each or "[" in each] == []


def test_a_state_with_a_key_and_unusual_types(tmp_path):
    class Mine:
        def init(self, key, spec):
            return {"key": key, "half": jnp.ones(2, jnp.bfloat16), "seen": False, "none": None}

        def act(self, key, state, obs):
            return jax.random.randint(state["key"], (), 0, 100)

        def update(self, state, obs, arm, reward):
            return state | {"key": jax.random.split(state["key"])[0], "half": state["half"] / 3}

    stepper = Stepper(Mine(), 100)
    stepper.update(None, 0, 1)
    stepper.save(tmp_path / "mine.npz")
    loaded = Stepper.load(tmp_path / "mine.npz", Mine())
    assert loaded.act() == stepper.act()
    assert (loaded.state["half"] == stepper.state["half"]).all()


@pytest.mark.thorough
@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(4, start=2),
        spaces.MultiBinary([2, 2]),
        spaces.Tuple([spaces.MultiDiscrete([2, 3]), spaces.Box(0, 1, (2, 2))]),
        spaces.Dict([("z", spaces.Discrete(3)), ("a", spaces.Box(0, 1, (2,)))]),
    ],
    ids=str,
)
def test_the_spaces_are_kept(space, tmp_path):
    env = gym.Env()
    env.observation_space, env.action_space = space, spaces.Discrete(2, start=5)
    space.seed(0)
    stepper, observations = Stepper(agents.LinUCB(), env), [space.sample() for _ in range(4)]
    stepper.save(tmp_path / "agent.npz")
    loaded = Stepper.load(tmp_path / "agent.npz", agents.LinUCB())
    for each in (stepper, loaded):
        each.learn([5, 6, 6, 5], [1, 0, 3, 2], observations)
    assert np.array_equal(*(each.state.weights.value for each in (stepper, loaded)))
    assert loaded.act(observations[0]) == stepper.act(observations[0])


def test_a_copy_is_independent():
    stepper = Stepper(agents.UCB1(), 3)
    twin = copy.deepcopy(stepper)
    assert [stepper.act(), stepper.act(), twin.act()] == [0, 1, 0]


def test_refusals(tmp_path):
    path, agent = tmp_path / "agent.npz", agents.SlidingWindowUCB(100)
    Stepper(agent, 3).save(path)
    with pytest.raises(ValueError, match="state of SlidingWindowUCB, not of UCB1"):
        Stepper.load(path, agents.UCB1())
    with pytest.raises(ValueError, match=r"does not fit.*shape \(4097, 2\) in the file"):
        Stepper.load(path, agents.SlidingWindowUCB(10_000))
    Stepper(agents.Batched(agents.UCB1(), 5), 3).save(tmp_path / "batched.npz")
    with pytest.raises(ValueError, match=r"of Batched\(UCB1\), not of Batched\(Softmax\)"):
        Stepper.load(tmp_path / "batched.npz", agents.Batched(agents.Softmax(), 5))
    with pytest.raises(OSError, match="Cannot write"):
        Stepper(agent, 3).save(tmp_path / "no folder" / "agent.npz")

    whole, arrays = path.read_bytes(), dict(np.load(path))
    for contents in (b"", whole[: len(whole) // 2], pickle.dumps(agent)):
        path.write_bytes(contents)
        with pytest.raises(ValueError, match=r"not a file from Stepper\.save"):
            Stepper.load(path, agent)
    header = json.loads(arrays["header"].item()) | {"version": 5}
    np.savez(path, **arrays | {"header": json.dumps(header)})
    with pytest.raises(ValueError, match=r"version 5.*Upgrade"):
        Stepper.load(path, agent)
