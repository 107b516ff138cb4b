import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from bandit_agents import ops
from bandit_agents._fast.threefry import threefry
from bandit_agents.ops import sample_beta, sample_normal

KEYS = jax.random.split(jax.random.key(0), 50_000)
SHAPES = [(0.5, 0.5), (0.2, 3), (1, 1), (1, 40), (2.5, 1.5), (30, 700), (4.5e4, 9.5e5)]


@pytest.mark.parametrize(
    ("key", "counter", "answer"),
    [  # the known answers of Random123
        ((0, 0), (0, 0), (0x6B200159, 0x99BA4EFE)),
        ((2**32 - 1,) * 2, (2**32 - 1,) * 2, (0x1CB996FC, 0xBB002BE7)),
        ((0x13198A2E, 0x03707344), (0x243F6A88, 0x85A308D3), (0xC4923A9C, 0x483DF7A0)),
    ],
)
def test_threefry_gives_the_known_answers(key, counter, answer):
    assert tuple(map(int, threefry(*np.array(key + counter, np.uint32)))) == answer


@pytest.fixture(scope="module")
def betas():
    a, b = np.transpose(SHAPES)
    return np.asarray(jax.jit(jax.vmap(lambda key: sample_beta(key, a, b)))(KEYS), np.float64)


@pytest.mark.sample(1)
@pytest.mark.parametrize("index", range(len(SHAPES)))
def test_beta_passes_kolmogorov_smirnov(betas, index):
    assert stats.kstest(betas[:, index], stats.beta(*SHAPES[index]).cdf).pvalue > 1e-3


@pytest.mark.thorough
def test_beta_among_many_arms():
    a, b = np.resize([1, 0.5, 7], 101), np.resize([1, 30], 101)
    draws = jax.jit(jax.vmap(lambda key: sample_beta(key, a, b)))(KEYS[:2000])
    assert stats.kstest(stats.beta(a, b).cdf(draws).ravel(), "uniform").pvalue > 1e-3


def test_beta_draws_are_independent(betas):
    correlations = stats.spearmanr(betas).statistic - np.eye(len(SHAPES))
    assert abs(correlations).max() < 4 / np.sqrt(len(betas))


@pytest.mark.thorough
def test_beta_is_the_same_alone_and_in_a_batch(betas):
    alone = jax.jit(lambda key: sample_beta(key, *np.transpose(SHAPES)))
    assert np.array([alone(key) for key in KEYS[:200]]) == pytest.approx(betas[:200], rel=1e-4)


@pytest.mark.thorough
def test_beta_survives_tiny_and_invalid_shapes():
    a, b = jnp.array([1e-30, -1.0, jnp.nan]), jnp.array([3e-30, 1.0, 1.0])
    draws = jax.jit(jax.vmap(lambda key: sample_beta(key, a, b)))(KEYS)
    assert float(draws[:, 0].mean()) == pytest.approx(0.25, abs=0.008)
    assert np.isnan(draws[:, 1:]).all()


def test_normal_passes_kolmogorov_smirnov():
    draws = jax.jit(jax.vmap(lambda key: sample_normal(key, 4)))(KEYS)
    assert stats.kstest(np.ravel(draws), "norm").pvalue > 1e-3


@pytest.mark.sample(1)
@pytest.mark.parametrize("arms", [2, 16, 17, 103, 1000])
def test_choices_among_few_and_many_arms(arms):
    weights = np.random.default_rng(arms).integers(0, 4, arms).astype(np.float32)
    weights[arms // 2] = 3

    @jax.jit
    def draw(weights):
        choose = jax.vmap(lambda k: (ops.random_arm(k, weights), ops.best_arm(k, weights)))
        return *choose(KEYS), ops.best_arm(KEYS[0], weights, "first"), ops.total(weights)

    drawn, best, first, total = draw(weights)
    assert (first, total) == (weights.argmax(), weights.sum())
    for arm, wanted in ((drawn, weights), (best, weights == 3)):
        counts, possible = np.bincount(arm, minlength=arms), wanted > 0
        assert not counts[~possible].any()
        expected = wanted[possible].astype(float) * len(KEYS) / float(wanted.sum())
        assert possible.sum() == 1 or stats.chisquare(counts[possible], expected).pvalue > 1e-4


@pytest.mark.parametrize("probability", [0, 0.03, 0.5, 1])
def test_a_coin_and_the_draw_after_it_are_independent(probability):
    def draw(key):
        first, key = ops.flip_coin(key, probability)
        second, key = ops.flip_coin(key, 0.5)
        return 8 * first + 4 * second + ops.any_arm(key, 4)

    counts = np.bincount(jax.jit(jax.vmap(draw))(KEYS), minlength=16)
    expected = np.repeat([1 - probability, probability], 8) / 8 * len(KEYS)
    assert not counts[expected == 0].any()
    assert stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 1e-4


def test_the_operations_take_what_a_user_would_pass():
    assert ops.best_arm(KEYS[0], np.array([1, 3, 2])) == 1
    assert ops.random_arm(jax.random.PRNGKey(0), [0, 0, 2]) == 2
    assert ops.softmax(jnp.array([jnp.inf, 5, jnp.inf])).tolist() == [0.5, 0, 0.5]
    with pytest.raises(ValueError, match="'random' or 'first'"):
        ops.best_arm(KEYS[0], jnp.ones(2), "last")
