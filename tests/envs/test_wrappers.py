"""Gymnasium's and gymnax's own tools give right answers on our envs."""

import gymnasium as gym
import gymnax
import jax
import numpy as np
import pytest
from flax import serialization
from gymnasium import wrappers
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector

import bandit_envs.functional  # noqa: F401
from bandit_envs.problems import PROBLEMS

CONTEXT = "ContextualThumbnailBandit-v0"  # four arms, and four features of which one is 1


def play(env, actions, seed=0):
    first, _ = env.reset(seed=seed)
    observations, rewards, _, truncated, infos = zip(*map(env.step, actions), strict=True)
    return np.array([first, *observations]), np.array(rewards), np.array(truncated), infos


def make(**options):
    return gym.make(CONTEXT, click_rates=np.full((4, 4), 0.5), horizon=12, **options)


OBS, REWARDS, *_ = play(make(), [1] * 12)
TIMES = np.arange(13)[:, None]


@pytest.mark.parametrize(
    ("wrap", "expected"),
    [
        (wrappers.TimeAwareObservation, np.hstack([OBS, TIMES])),
        (lambda e: wrappers.TimeAwareObservation(e, True, True), np.hstack([OBS, TIMES / 12])),
        (wrappers.FlattenObservation, OBS),
        (lambda e: wrappers.DtypeObservation(e, np.float64), OBS),
        (lambda e: wrappers.ReshapeObservation(e, (2, 2)), OBS.reshape(-1, 2, 2)),
        (lambda e: wrappers.RescaleObservation(e, np.float32(-1), np.float32(1)), 2 * OBS - 1),
        (lambda e: wrappers.TransformObservation(e, np.flip, e.observation_space), OBS[:, ::-1]),
        (lambda e: wrappers.DelayObservation(e, 1), np.vstack([0 * OBS[:1], OBS[:-1]])),
        (lambda e: wrappers.FrameStackObservation(e, 2), np.stack([[OBS[0], *OBS[:-1]], OBS], 1)),
        (lambda e: wrappers.DiscretizeObservation(e, 2, multidiscrete=True), OBS),
        (wrappers.OrderEnforcing, OBS),
        (wrappers.PassiveEnvChecker, OBS),
    ],
)
def test_observation_wrappers(wrap, expected):
    env = wrap(make())
    observations, rewards, *_ = play(env, [1] * 12)
    np.testing.assert_allclose(observations, expected, rtol=1e-6)
    assert observations[-1] in env.observation_space
    assert np.array_equal(rewards, REWARDS)


def test_reward_and_action_wrappers():
    assert np.array_equal(play(wrappers.ClipReward(make(), 0, 0.5), [1] * 12)[1], REWARDS / 2)
    assert np.array_equal(
        play(wrappers.TransformReward(make(), np.negative), [1] * 12)[1], -REWARDS
    )
    assert np.array_equal(play(wrappers.NormalizeReward(make()), [1] * 12)[1] > 0, REWARDS > 0)
    assert abs(play(wrappers.NormalizeObservation(make()), [1] * 12)[0]).max() < 4

    def certain():
        return gym.make("BernoulliBandit-v0", rates=[0, 1], horizon=300)

    swapped = wrappers.TransformAction(certain(), lambda arm: 1 - arm, gym.spaces.Discrete(2))
    assert play(swapped, [0, 1])[1].tolist() == [1, 0]
    paid = play(wrappers.StickyAction(certain(), 0.5), [0, 1] * 150)[1]
    assert 0.2 < np.mean(paid != [0, 1] * 150) < 0.5  # a third, in the long run
    assert play(wrappers.MaxAndSkipObservation(certain(), 3), [1, 0])[1].tolist() == [3, 0]


def test_episode_wrappers():
    env = wrappers.Autoreset(recorder := wrappers.RecordEpisodeStatistics(make()))
    rewards = play(env, [1] * 38)[1]
    assert list(recorder.length_queue) == [12] * 3
    assert sum(recorder.return_queue) == rewards.sum()
    assert play(make(max_episode_steps=3), [1] * 3)[2].tolist() == [False, False, True]


def test_rendering_wrappers():
    env = make(render_mode="rgb_array_list")
    play(env, [1] * 3)
    assert len(env.render()) == 4
    env = wrappers.AddRenderObservation(make(render_mode="rgb_array"))
    pictures = play(env, [1])[0]
    assert pictures[1] in env.observation_space
    assert (pictures[0] != pictures[1]).any()


@pytest.mark.parametrize("env_id", PROBLEMS)
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_with_a_list_of_seeds_the_vector_env_is_gymnasiums_own(env_id, mode):
    options = {"horizon": 9, "max_episode_steps": 5}
    ours = gym.make_vec(env_id, 3, autoreset_mode=mode, **options)
    theirs = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **options)
    actions = np.random.default_rng(0).integers(3, size=(14, 3))
    *got, infos = play(ours, actions, seed=[7, 8, 7])
    *expected, their_infos = play(theirs, actions, seed=[7, 8, 7])
    for mine, gymnasiums in zip(got, expected, strict=True):
        np.testing.assert_allclose(mine, gymnasiums)
    for mine, gymnasiums in zip(infos, their_infos, strict=True):
        last = mine.get("final_info", mine), gymnasiums.get("final_info", gymnasiums)
        assert last[0].keys() == last[1].keys()
        np.testing.assert_allclose(*(info.get("regret", 0) for info in last))


def test_seeds_that_are_missing_or_too_few():
    envs = gym.make_vec("GaussianBandit-v0", 2)
    first, again = (play(envs, [[0, 0]], seed=[3, None])[1][0] for _ in "ab")
    assert (first == again).tolist() == [True, False]
    with pytest.raises(ValueError, match="Expected 2 seeds"):
        envs.reset(seed=[1])


def test_the_vector_wrapper_records_whole_episodes():
    envs = vector.RecordEpisodeStatistics(gym.make_vec(CONTEXT, 2, horizon=5))
    rewards = play(envs, [[0, 1]] * 17)[1]
    assert list(envs.length_queue) == [5] * 6
    assert sum(envs.return_queue) == rewards.sum()


def test_with_autoreset_disabled_the_user_resets():
    envs = gym.make_vec("ThumbnailBandit-v0", 2, horizon=2, autoreset_mode=AutoresetMode.DISABLED)
    truncated = play(envs, [[0, 0]] * 2)[2][-1]
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0, 0])
    envs.reset(options={"reset_mask": truncated})
    assert not envs.step([0, 0])[3].any()
    assert gym.make_vec(CONTEXT).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


@pytest.mark.parametrize(
    "wrap",
    [
        vector.FlattenObservation,
        vector.NormalizeObservation,
        vector.NormalizeReward,
        vector.DictInfoToList,
        lambda e: vector.DtypeObservation(e, np.float64),
        lambda e: vector.ReshapeObservation(e, (2, 2)),
        lambda e: vector.RescaleObservation(e, np.float32(-1), np.float32(1)),
        lambda e: vector.TransformObservation(e, np.sqrt),
        lambda e: vector.TransformAction(e, lambda arms: 3 - arms),
        lambda e: vector.TransformReward(e, np.negative),
        lambda e: vector.ClipReward(e, 0, 0.5),
        lambda e: vector.VectorizeTransformObservation(e, wrappers.FlattenObservation),
        lambda e: vector.VectorizeTransformReward(e, wrappers.TransformReward, func=np.negative),
    ],
)
def test_vector_wrappers_do_what_they_do_on_gymnasiums_own(wrap):
    options = {"click_rates": np.random.default_rng(0).random((4, 4)), "horizon": 5}
    actions = np.random.default_rng(0).integers(4, size=(14, 3))
    ours, theirs = (
        play(wrap(gym.make_vec(CONTEXT, 3, mode, **options)), actions, seed=[1, 2, 3])[:3]
        for mode in (None, "sync")
    )
    for mine, gymnasiums in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(mine, gymnasiums)


def test_the_vector_wrapper_records_a_video(tmp_path):
    envs = gym.make_vec(CONTEXT, 2, horizon=5, render_mode="rgb_array")
    recorder = vector.RecordVideo(envs, str(tmp_path / "videos"), episode_trigger=lambda n: n == 0)
    play(recorder, [[0, 1]] * 7)
    recorder.close()
    assert [video.stat().st_size > 1000 for video in tmp_path.glob("videos/*.mp4")] == [True]


@pytest.mark.sample(3)
@pytest.mark.parametrize("env_id", PROBLEMS)
def test_gymnax_params_and_states_pass_through_flax(env_id):
    env, params = gymnax.make(env_id, horizon=7)
    state = env.reset(jax.random.key(0), params)[1]
    blank = jax.tree.map(np.zeros_like, (params.replace(max_steps_in_episode=1), state))
    restored = serialization.from_bytes(blank, serialization.to_bytes((params, state)))
    assert restored[0].max_steps_in_episode == 7
    assert jax.tree.all(jax.tree.map(np.array_equal, restored, (params, state)))
