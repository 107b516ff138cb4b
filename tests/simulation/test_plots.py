import numpy as np
import pytest
from matplotlib import pyplot

from bandit_agents import UCB1, Random
from bandit_envs.experiments import compare

NAMES = ["$5 or $10", "_draft"]


@pytest.fixture(scope="module")
def results():
    options = {"click_rates": [0.5, 0.25], "labels": NAMES, "horizon": 300}
    lineup = dict(zip(NAMES, [Random(), UCB1()], strict=True))
    return compare("ThumbnailBandit-v0", lineup, runs=30, env_kwargs=options)


@pytest.mark.parametrize("kind", ["regret", "regret_per_step", "reward", "optimal", "pulls"])
def test_each_kind_draws_on_given_axes_and_keeps_names_as_text(results, kind):
    figure, (other, ax) = pyplot.subplots(2)
    assert results.plot(kind, ax=ax) is figure
    figure.canvas.draw()
    assert not other.has_data()
    assert {text.get_text() for text in ax.get_legend().get_texts()} == {r"\$5 or \$10", "_draft"}


def test_curves_are_the_means(results):
    regret, per_step = (
        results.plot(k).axes[0].lines[0].get_ydata() for k in ("regret", "regret_per_step")
    )
    assert regret[1:] == pytest.approx(results[NAMES[0]].regret.mean(axis=0))
    assert per_step.mean() == pytest.approx(regret[-1] / 300)


def test_lai_robbins_bound(results):
    axes = results.plot(bound=True).axes[0]
    divergence = 0.25 * np.log(0.5) + 0.75 * np.log(1.5)
    assert axes.lines[-1].get_ydata()[-1] == pytest.approx(0.25 / divergence * np.log(300))
    assert "asymptotic" in axes.get_legend().get_texts()[0].get_text()


def test_the_stand_in_says_so_and_has_no_bound():
    results = compare("AdsCTR-v0", [Random()], runs=2, env_kwargs={"horizon": 10})
    assert "generated stand-in" in results.plot().axes[0].get_title()
    with pytest.raises(ValueError, match="fixed Bernoulli rates"):
        results.plot(bound=True)
    with pytest.raises(ValueError, match="Did you mean 'regret'"):
        results.plot("regrets")


@pytest.mark.parametrize("kind", ["regret", "optimal"])
def test_a_logarithmic_axis_set_before_or_after(results, kind):
    before = pyplot.subplots()[1]
    before.set_xscale("log")
    results.plot(kind, ax=before)
    after = results.plot(kind).axes[0]
    after.set_xscale("log")
    for axes in (before, after):
        assert axes.get_xlim() == pytest.approx((3, 300))
        assert {10, 100} <= set(axes.get_xticks())


@pytest.mark.parametrize("kind", ["optimal", "reward"])
def test_the_band_of_a_share_stops_at_100_percent(kind):
    options = {"click_rates": [0.9, 0.3], "horizon": 300}
    results = compare("ThumbnailBandit-v0", [UCB1()], runs=3, env_kwargs=options)
    (band,) = results.plot(kind).axes[0].collections
    assert band.get_paths()[0].vertices[:, 1].max() == 1


def test_checkpoints_from_numpy():
    def steps(checkpoints):
        race = compare("ThumbnailBandit-v0", [UCB1()], runs=3, horizon=300, checkpoints=checkpoints)
        return race.steps.tolist()

    assert steps(np.geomspace(1, 300, 5)) == [1, 4, 17, 72, 300]
    assert steps(np.linspace(0, 300, 4)) == [100, 200, 300]
