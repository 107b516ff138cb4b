"""Right and wrong answers to the shipped assignments, for `fairness.py` and the tests.

Each is its assignment's solution with some texts replaced, or with a class of its own added.
"""

from pathlib import Path
from typing import NamedTuple

ASSIGNMENTS = Path(__file__).parents[1] / "examples" / "assignments"


class Answer(NamedTuple):
    folder: str
    class_name: str
    name: str
    is_right: bool
    #: A text and its replacement, any number of times; or one text, to add at the end.
    edits: tuple[str, ...]

    @property
    def source(self) -> str:
        source = (ASSIGNMENTS / self.folder / "solution.py").read_text(encoding="utf-8")
        if len(self.edits) == 1:
            return source + self.edits[0]
        for old, new in zip(self.edits[::2], self.edits[1::2], strict=True):
            assert old in source, (self.name, old)
            source = source.replace(old, new)
        return source


def _answers(folder: str, class_name: str, right: dict, wrong: dict) -> list[Answer]:
    right = {"the solution": ()} | right
    return [
        Answer(
            folder, class_name, name, kind is right, (edits,) if isinstance(edits, str) else edits
        )
        for kind in (right, wrong)
        for name, edits in kind.items()
    ]


_RANDOM_TIE = "int(best[self.rng.integers(len(best))])"
_AVERAGE = "/ self.pulls[arm]"

_LISTS = """
import random
class EpsilonGreedy:
    def __init__(self, num_arms, horizon, rng):
        self.rewards = [[] for _ in range(num_arms)]
    def act(self, obs):
        arms = list(range(len(self.rewards)))
        random.shuffle(arms)
        if random.uniform(0, 1) <= 0.9:
            arms.sort(key=lambda a: -sum(self.rewards[a]) / max(len(self.rewards[a]), 1))
        self.last = arms[0]
        return self.last
    def update(self, obs, arm, reward):
        self.rewards[self.last].append(int(reward))
"""
_ONE_DRAW = """
class EpsilonGreedy(EpsilonGreedy):
    def act(self, obs):
        best = np.isclose(self.values, self.values.max())
        return self.rng.choice(self.num_arms, p=0.1 / self.num_arms + 0.9 * best / best.sum())
"""
_COINS_FIRST = """
class EpsilonGreedy(EpsilonGreedy):
    def __init__(self, num_arms, horizon, rng):
        super().__init__(num_arms, horizon, rng)
        self.explores = iter(rng.binomial(1, 0.1, horizon))
    def act(self, obs):
        noise = self.rng.random(self.num_arms)
        return np.argmax(noise if next(self.explores) else self.values + 1e-9 * noise)
"""
_COUNTS_IN_ACT = """
class ExploreThenCommit:
    def __init__(self, num_arms, horizon, rng):
        self.left, self.rng, self.winner = int(horizon * 0.15), rng, None
        self.order, self.seen = rng.permutation(num_arms), [[] for _ in range(num_arms)]
    def act(self, obs):
        self.left -= 1
        if self.left >= 0:
            return self.order[self.left % len(self.order)]
        if self.winner is None:
            means = np.array([np.mean(rewards) for rewards in self.seen])
            self.winner = self.rng.choice(np.flatnonzero(means == means.max()))
        return self.winner
    def update(self, obs, arm, reward):
        self.seen[arm].append(reward)
"""
_UCB_IN_LOOPS = """
import math
class UCB1:
    def __init__(self, num_arms, horizon, rng):
        self.rng, self.n, self.q, self.t = rng, [0] * num_arms, [0.0] * num_arms, 0
    def act(self, obs):
        self.t += 1
        bounds = [q + math.sqrt(2 * math.log(self.t) / n) if n else math.inf
                  for q, n in zip(self.q, self.n)]
        return self.rng.choice([a for a, bound in enumerate(bounds) if bound == max(bounds)])
    def update(self, obs, arm, reward):
        self.n[arm] += 1
        self.q[arm] += (reward - self.q[arm]) / self.n[arm]
"""
_BETA = "self.rng.beta(1 + self.clicks, 1 + self.misses)"
_GAMMAS = "(self.rng.gamma(1 + self.clicks) / self.rng.gamma(1 + self.misses))"
_BETAVARIATE = (
    "np.array([__import__('random').betavariate(1 + c, 1 + m)"
    " for c, m in zip(self.clicks, self.misses)])"
)
_SCIPY = (
    "np.array([__import__('scipy.stats').stats.beta.rvs(1 + c, 1 + m, random_state=self.rng)"
    " for c, m in zip(self.clicks, self.misses)])"
)
_JAX_TIE = "jnp.argmax(jnp.where(allowed, jax.random.uniform(arm_key, mean.shape), -1))"
_WHOLE_WINDOW = """
class SlidingWindowUCB:
    def __init__(self, num_arms, horizon, rng):
        self.k, self.t = num_arms, 0
        self.arms, self.paid = np.zeros(horizon, int), np.zeros(horizon)
    def act(self, obs):
        window = slice(max(self.t - 300, 0), self.t)
        n = np.bincount(self.arms[window], minlength=self.k)
        if (n == 0).any():
            return np.flatnonzero(n == 0)[-1]
        clicks = np.bincount(self.arms[window], self.paid[window], self.k)
        return np.argmax(clicks / n + np.sqrt(np.log(n.sum()) / (2 * n)))
    def update(self, obs, arm, reward):
        self.arms[self.t], self.paid[self.t] = arm, reward
        self.t += 1
"""
_SOLVES = """
class LinUCB:
    def __init__(self, num_arms, horizon, rng):
        self.k, self.rng, self.A = num_arms, rng, None
    def act(self, x):
        if self.A is None:
            self.A, self.b = np.array([np.eye(len(x))] * self.k), np.zeros((self.k, len(x)))
        d = np.linalg.inv(self.A) @ x
        scores = (d * self.b).sum(1) + np.sqrt(d @ x)
        return self.rng.choice(np.flatnonzero(scores > scores.max() - 1e-9))
    def update(self, x, arm, reward):
        self.A[arm] += np.outer(x, x)
        self.b[arm] += reward * x
"""

ANSWERS = [
    *_answers(
        "1-action-values",
        "EpsilonGreedy",
        right={
            "lists, the random module and its own last arm": _LISTS,
            "one draw from the probabilities": _ONE_DRAW,
            "all coins tossed first, and noise for ties": _COINS_FIRST,
            "a generator of its own with seed 42": (
                "= num_arms, rng",
                "= num_arms, np.random.default_rng(42)",
            ),
            "NumPy's global generator": (
                "self.rng.random",
                "np.random.rand",
                "self.rng.integers",
                "np.random.randint",
            ),
        },
        wrong={
            "never explores": ("epsilon = 0.1", "epsilon = 0.0"),
            "ε = 0.05": ("epsilon = 0.1", "epsilon = 0.05"),
            "ε = 0.13": ("epsilon = 0.1", "epsilon = 0.13"),
            "ε decays": ("< self.epsilon", "< 1 / (1 + self.pulls.sum()) ** 0.5"),
            "ε decays slowly": ("< self.epsilon", "< self.epsilon * 0.999 ** self.pulls.sum()"),
            "stops exploring after 100 steps": (
                "< self.epsilon",
                "< 0.1 * (self.pulls.sum() < 100)",
            ),
            "stops exploring halfway": ("< self.epsilon", "< 0.1 * (self.pulls.sum() < 1000)"),
            "always explores": ("< self.epsilon", "> self.epsilon"),
            "never explores the last arm": (
                "integers(self.num_arms)",
                "integers(self.num_arms - 1)",
            ),
            "a constant step": (_AVERAGE, "* 0.1"),
            "divides by all steps": (_AVERAGE, "/ self.pulls.sum()"),
            "the first of tied arms": (_RANDOM_TIE, "int(best[0])"),
            "the last of tied arms": (_RANDOM_TIE, "int(best[-1])"),
            "values start at 1": ("values = np.zeros", "values = np.ones"),
            "Thompson sampling": (
                _RANDOM_TIE,
                "self.rng.beta(1 + self.values * self.pulls, 1 + (1 - self.values) * self.pulls)"
                ".argmax()",
                "epsilon = 0.1",
                "epsilon = 0",
            ),
        },
    ),
    *_answers(
        "1-action-values",
        "ExploreThenCommit",
        right={
            "counts in act, in a random order": _COUNTS_IN_ACT,
            "starts from arm 1": ("self.steps % self", "(self.steps + 1) % self"),
        },
        wrong={
            "tests one pull an arm": ("round(0.15 * horizon)", "num_arms"),
            "tests for 10%": ("0.15 * horizon", "0.1 * horizon"),
            "tests for 20%": ("0.15 * horizon", "0.2 * horizon"),
            "keeps only the last reward": (
                "self.clicks[arm] += reward",
                "self.clicks[arm] = reward",
            ),
            "tests again after 1,000 steps": (
                "if self.steps < self",
                "if self.steps % 1000 < self",
            ),
            "tests at random": ("self.steps % self.num_arms", "np.random.randint(self.num_arms)"),
        },
    ),
    *_answers(
        "2-ad-clicks",
        "UCB1",
        right={
            "loops, running means and random ties": _UCB_IN_LOOPS,
            "t counts the steps so far": ("np.log(self.t)", "np.log(self.pulls.sum())"),
        },
        wrong={
            "never explores": (" + bonus)", ")"),
            "t for ln t": ("np.log(self.t)", "self.t"),
            "no ln t": ("np.log(self.t)", "1"),
            "logarithm to base 2": ("np.log(", "np.log2("),
            "3/2 for 2": ("sqrt(2 *", "sqrt(1.5 *"),
            "turns greedy after 1,000 steps": (" + bonus)", " + bonus * (self.t < 1000))"),
            "ln of the horizon": ("np.log(self.t)", "np.log(10_000)"),
        },
    ),
    *_answers(
        "2-ad-clicks",
        "ThompsonSampling",
        right={
            "SciPy, an arm at a time": (_BETA, _SCIPY),
            "a ratio of gammas": (_BETA, _GAMMAS),
            "random.betavariate": (_BETA, _BETAVARIATE),
        },
        wrong={
            "swapped Beta": (
                "1 + self.clicks, 1 + self.misses",
                "1 + self.misses, 1 + self.clicks",
            ),
            "forgets misses": ("+= 1 - reward", "+= 0"),
            "pulls for misses": ("+= 1 - reward", "+= 1"),
            "a prior of Beta(1/2, 1/2)": (
                "1 + self.clicks, 1 + self.misses",
                "0.5 + self.clicks, 0.5 + self.misses",
            ),
            "stops learning after 200 steps": (
                "+= reward",
                "+= reward * (self.clicks.sum() + self.misses.sum() < 200)",
                "+= 1 - reward",
                "+= (1 - reward) * (self.clicks.sum() + self.misses.sum() < 200)",
            ),
            "the posterior mean": (_BETA, "((1 + self.clicks) / (2 + self.clicks + self.misses))"),
        },
    ),
    *_answers(
        "3-jax",
        "EpsilonGreedy",
        right={
            "categorical": (
                _JAX_TIE,
                "jax.random.categorical(arm_key, jnp.where(allowed, 0, -jnp.inf))",
            )
        },
        wrong={
            "ε = 0.2": ("epsilon = 0.1", "epsilon = 0.2"),
            "the first of tied arms": (
                _JAX_TIE,
                "jnp.where(explore, jax.random.randint(arm_key, (), 0, len(mean)), mean.argmax())",
            ),
            "the most clicks": (" / jnp.maximum(state.pulls, 1)\n", "\n"),
        },
    ),
    *_answers(
        "3-jax",
        "UCB1",
        right={
            "t counts the steps so far": (
                "state.pulls.sum() + 1",
                "jnp.maximum(state.pulls.sum(), 1)",
            )
        },
        wrong={
            "t for ln t": ("jnp.log(t)", "t"),
            "2 outside the root": ("jnp.sqrt(2 *", "2 * jnp.sqrt("),
        },
    ),
    *_answers(
        "4-changing-rates",
        "ConstantStep",
        right={
            "random ties": (
                "self.values.argmax()",
                "self.rng.choice(np.flatnonzero(self.values == self.values.max()))",
            )
        },
        wrong={
            "never explores": ("epsilon = 0.1", "epsilon = 0.0"),
            "barely forgets": ("step_size = 0.1", "step_size = 0.002"),
            "a step of 0.2": ("step_size = 0.1", "step_size = 0.2"),
            "values start at 1": ("values = np.zeros", "values = np.ones"),
        },
    ),
    *_answers(
        "4-changing-rates",
        "SlidingWindowUCB",
        right={"counts the window anew": _WHOLE_WINDOW},
        wrong={
            "never forgets": ("window = 300", "window = 10**9"),
            "a window of 250": ("window = 300", "window = 250"),
            "2 for 0.5": ("0.5 * np.log", "2 * np.log"),
        },
    ),
    *_answers(
        "5-linucb",
        "LinUCB",
        right={
            "inverts A, with random ties": _SOLVES,
            "in float32": ("np.eye(features)", "np.eye(features, dtype='f4')"),
        },
        wrong={
            "never explores": ("alpha = 1.0", "alpha = 0.0"),
            "α = 0.8": ("alpha = 1.0", "alpha = 0.8"),
            "no square root": ("np.sqrt(direction @ obs)", "(direction @ obs)"),
            "ignores rewards": ("+= reward * obs", "+= obs"),
        },
    ),
]
