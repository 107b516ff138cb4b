import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from bandit_agents import AGENTS, UCB1, AgentError, Greedy, LinUCB, Random, ThompsonSampling
from bandit_envs.experiments import compare, watch
from bandit_envs.problems import Problem
from bandit_envs.simulation.film_steps import frame_steps
from bandit_envs.simulation.reports.scenes import scenes_of

EASY = {"click_rates": [0.2, 0.7], "horizon": 1_000}


class Second:
    def act(self, obs):
        return 1

    def update(self, obs, arm, reward):
        pass


class JaxSecond(Random):
    def act(self, key, state, obs):
        return 1


def texts(figure):
    return [text.get_text() for text in figure.findobj(lambda each: hasattr(each, "get_text"))]


@pytest.fixture(scope="module")
def film():
    return watch("ThumbnailBandit-v0", [UCB1(), ThompsonSampling(), Second], env_kwargs=EASY)


@pytest.mark.parametrize("horizon", [1, 120, 121, 150, 10**4, 10**9])
def test_frames_show_each_early_step_and_leave_no_long_gap(horizon):
    steps = frame_steps(horizon)
    assert (len(steps), steps[-1]) == (min(horizon, 120), horizon)
    assert steps[:8] == list(range(1, 9))[:horizon]
    assert 0 < min(np.diff([0, *steps])) <= max(np.diff([0, *steps])) <= 1 + horizon / 40


def test_beliefs_are_those_on_which_the_arm_was_chosen(film):
    for ucb, thompson in zip(film.frames["UCB1"], film.frames["ThompsonSampling"], strict=True):
        assert ucb.arm == ucb.belief["bound"].argmax()
        assert (ucb.pulls.sum(), ucb.regret) == (ucb.step, pytest.approx(0.5 * ucb.pulls[0]))
        pulled = np.arange(2) == thompson.arm
        pulls, clicks = thompson.pulls - pulled, thompson.totals - pulled * thompson.reward
        assert np.array_equal(thompson.belief["beta"], [1 + clicks, 1 + pulls - clicks])


def test_both_forms_of_agent_meet_the_visitors_of_compare():
    frames = watch("ThumbnailBandit-v0", [Second, JaxSecond()], env_kwargs=EASY, seed=4).frames
    first, second = ([frame.totals[1] for frame in each] for each in frames.values())
    results = compare("ThumbnailBandit-v0", [Second], env_kwargs=EASY, seed=4, runs=1)
    assert (first, first[-1]) == (second, results["Second"].total_reward[0])


def test_an_agent_with_no_belief_shows_its_observed_means(film):
    panel, last = scenes_of(film.frames, film.env).panels[2], film.frames["Second"][-1]
    never, always = panel.scenes[-1].rows
    assert (panel.belief, never.estimate_place, always.pulls) == ("observed mean", None, 1_000)
    assert always.belief_text == f"{(last.totals[1] - last.reward) / 999:.3f}"


@pytest.mark.parametrize("batch", [1, 7, 300])
def test_the_observed_means_are_those_that_the_agent_was_told(batch):
    class Counts:
        def __init__(self, rng):
            self.rng, self.rewards = rng, ([], [])

        def act(self, obs):
            return self.rng.integers(2)

        def update(self, obs, arm, reward):
            self.rewards[arm].append(reward)

        def belief(self, obs):
            return {"estimate": [np.mean(each) if each else np.nan for each in self.rewards]}

    for frame in watch("ThumbnailBandit-v0", [Counts], env_kwargs=EASY, batch=batch).frames[
        "Counts"
    ]:
        np.testing.assert_allclose(frame.observed, frame.belief["estimate"])


def test_frames_are_dense_after_each_change_and_reach_a_short_segment():
    steps = frame_steps(100_000, [40_000, 40_002, 70_000])
    assert {*range(40_000, 40_007), *range(70_000, 70_005), 100_000} <= set(steps)
    assert (steps == sorted(set(steps)), len(steps) <= 120) == (True, True)


def test_a_step_with_no_frame_is_played_again(film):
    assert 777 not in film.steps
    assert {"Step 777 of 1,000", "777"} <= set(texts(film.plot(step=777)))
    with pytest.raises(ValueError, match="from 1 to 1,000"):
        film.plot(step=1_001)


def test_a_run_that_cannot_be_repeated_shows_the_next_frame():
    shared = np.random.default_rng(0)

    class Wild(Second):
        def act(self, obs):
            return shared.integers(2)

    film = watch("ThumbnailBandit-v0", [Wild], env_kwargs=EASY)
    later = min(step for step in film.steps if step > 777)
    with pytest.warns(UserWarning, match="does not repeat"):
        assert f"Step {later} of 1,000" in texts(film.plot(step=777))


@pytest.mark.sample(1, thorough=3)
@pytest.mark.parametrize("name", [name for name in AGENTS if name != "batched"])
def test_every_agent_comes_to_believe_in_the_better_arm(name):
    film = watch("ThumbnailBandit-v0", {"": AGENTS[name]()}, env_kwargs=EASY, batch=2)
    last = film.frames[""][-1]
    belief, arm = last.belief, last.pulls.argmax()
    a, b = belief.get("beta", np.ones((2, 2)))
    means = belief.get("estimate", belief.get("normal", [a / (a + b)])[0])
    if belief.keys() == {"probability"}:
        assert belief["probability"][1] >= 0.5
    else:
        assert means[arm] == pytest.approx(EASY["click_rates"][arm], abs=0.1)
    film.plot().canvas.draw()


def test_the_true_means_follow_changes_and_the_context():
    options = {"rates": [[0.1, 0.9], [0.8, 0.2]], "horizon": 10}
    frames = watch("PiecewiseBandit-v0", [Second], env_kwargs=options).frames["Second"]
    assert [frame.true_means[0] for frame in frames] == [0.1] * 5 + [0.8] * 5
    rates = np.array([[0.1, 0.9], [0.8, 0.2]])
    film = watch("ContextualThumbnailBandit-v0", [LinUCB()], env_kwargs={"click_rates": rates})
    for frame in film.frames["LinUCB"]:
        assert np.array_equal(frame.true_means, rates[frame.obs.argmax()])
    assert frame.belief["estimate"].argmax() == frame.true_means.argmax()
    visitor = (
        f"Visitor: kind {frame.obs.argmax() + 1}. Beliefs and true means are for this visitor."
    )
    assert visitor in texts(film.plot())


def test_another_env_has_no_true_means_and_no_regret():
    shown = texts(watch(lambda: gym.make("FrozenLake-v1"), [Greedy()], horizon=30).plot())
    assert ("Total reward so far" in shown, "true mean" in shown) == (True, False)


def test_of_many_arms_the_best_and_the_chosen_are_shown_and_the_pulls_add_up():
    film = watch("BernoulliBandit-v0", [Random()], env_kwargs={"rates": np.linspace(0, 1, 500)})
    scenes = scenes_of(film.frames, film.env)
    assert scenes.labels[-3:] == ["Arm 500", "one more arm", "the other 492 arms"]
    for frame, scene in zip(film.frames["Random"], scenes.panels[0].scenes, strict=True):
        assert [*scenes.labels[:-2], scene.guest][scene.chosen] == f"Arm {frame.arm + 1}"
        assert sum(row.pulls for row in scene.rows) == frame.step
        assert sum(int(row.earned_text) for row in scene.rows) == frame.totals.sum()


@pytest.mark.thorough
def test_nine_agents_with_long_names_are_told_apart_and_nothing_is_overprinted():
    start = "WHAT NOBODY EVER TOLD YOU ABOUT BUYING YOUR VERY FIRST HOUSE IN "
    options = {"click_rates": [0.1, 0.2], "labels": [start + "ROME", start + "OSLO"], "horizon": 50}
    agents = {f"{start}{number}": Second for number in range(9)}
    figure = watch("ThumbnailBandit-v0", agents, env_kwargs=options).plot()
    figure.canvas.draw()
    assert all(any(text.endswith(city) for text in texts(figure)) for city in ("ROME", "OSLO"))
    legend = figure.axes[-1].get_legend()
    assert [text.get_text()[-1] for text in legend.get_texts()[:9]] == list("012345678")
    shown = [text for axes in figure.axes for text in (*axes.texts, axes._left_title)]
    boxes = [each.get_window_extent() for each in (legend, *(t for t in shown if t.get_text()))]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert max(box.count_overlaps(boxes) for box in boxes) == 1  # itself


@pytest.mark.parametrize(
    ("belief", "message"),
    [
        ({"bounds": [1, 2]}, "Did you mean 'bound'"),
        ({"beta": [1, 2]}, "two arrays"),
        ("ab", "2 arms"),
        (None, "returned nothing"),
        ({}, "returned nothing"),
        ({"beta": [[0, 1], [1, 1]]}, "Add the prior"),
        ({"normal": [[0, 0], [1, -1]]}, "cannot be negative"),
        ({"probability": [90, 10]}, "from 0 to 1"),
        ({"probability": [0.9, 0.9]}, "add up to 1"),
    ],
)
def test_a_wrong_belief_is_explained(belief, message):
    agent = type("Mine", (Second,), {"belief": lambda self, obs: belief})
    with pytest.raises(AgentError, match=message):
        watch("ThumbnailBandit-v0", [agent], env_kwargs=EASY)


def test_a_grid_that_does_not_fit_the_arms_is_refused():
    class Mine(Problem):
        labels, horizon, arm_grid = ("a", "b", "c"), 5, (["x", "y"], ["u", "v"])

        def means(self, backend, state, time):
            return np.full(3, 0.5)

    with pytest.raises(ValueError, match="a cell for each of 3 arms"):
        watch(Mine, [Second]).plot()


def test_a_jax_belief_that_returns_nothing_is_refused():
    class Silent(Random):
        def belief(self, state, obs):
            pass

    with pytest.raises(AgentError, match="returned nothing"):
        watch("ThumbnailBandit-v0", [Silent()], env_kwargs=EASY)


def test_a_gif_has_a_picture_for_each_frame(tmp_path):
    film = watch("ThumbnailBandit-v0", {"$5 or $10": Second}, horizon=6)
    film.save(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 6
    with pytest.raises(ValueError, match=r"\.gif or \.html"):
        film.save(tmp_path / "data.csv")


@pytest.mark.thorough
def test_a_long_run_makes_no_larger_page(tmp_path):
    for name, horizon in (("short", 10**4), ("long", 10**6)):
        watch("ThumbnailBandit-v0", horizon=horizon).save(tmp_path / f"{name}.html")
    short, long = ((tmp_path / f"{name}.html").stat().st_size for name in ("short", "long"))
    assert long < 1.05 * short  # its numbers have more digits


def test_a_belief_that_draws_does_not_change_the_run():
    class Plain(Second):
        def __init__(self, rng):
            self.rng = rng

        def act(self, obs):
            return self.rng.integers(2)

    class Draws(Plain):
        def belief(self, obs):
            return {"probability": [self.rng.random(), np.nan]}

    film = watch("ThumbnailBandit-v0", [Plain, Draws], env_kwargs=EASY)
    assert np.array_equal(*(frames[-1].totals for frames in film.frames.values()))
    assert "nan" not in "".join(texts(film.plot()))
