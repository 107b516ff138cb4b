"""Assignments on the problems whose regret or observations are unusual."""

import pytest

from bandit_envs.grading import read_assignment

LIN_UCB = """
import numpy as np
class Agent:
    def __init__(self):
        self.inverse, self.sums = np.eye(5), np.zeros(5)
    def act(self, obs):
        widths = np.sqrt(((obs @ self.inverse) * obs).sum(axis=1))
        return int((obs @ self.inverse @ self.sums + widths).argmax())
    def update(self, obs, arm, reward):
        direction = self.inverse @ obs[arm]
        self.inverse -= np.outer(direction, direction) / (1 + obs[arm] @ direction)
        self.sums += reward * obs[arm]
"""
BY_STEP = """
class Agent:
    step = -1
    def act(self, obs):
        self.step += 1
        return {}
    def update(self, obs, arm, reward): pass
"""
MASKED_UCB = """
import numpy as np
class Agent:
    def __init__(self, num_arms):
        self.pulls, self.sums = np.full(num_arms, 1e-9), np.zeros(num_arms)
    def act(self, obs, available):
        bonus = np.sqrt(2 * np.log(self.pulls.sum() + 1) / self.pulls)
        return np.where(available, self.sums / self.pulls + bonus, -1).argmax()
    def update(self, obs, arm, reward):
        self.pulls[arm] += 1
        self.sums[arm] += reward
"""
TURNOVER = "click_rates = [0.1, 0.6, 0.9], starts = [0, 0, 50], audiences = [1, 0.7, 0.7]"
WEARING = "click_rates = [0.5, 0.3], daily_cycle = 0, launch = 0, recovery_half_life = 5"
SWITCHING = f"data = {[[1, 0]] * 100 + [[0, 1]] * 100}"


def assignment(env, reference, options="", more=""):
    options = ", ".join(filter(None, [options, "horizon = 200"]))
    return (
        'version = 2\ntitle = "t"\n[[task]]\nname = "t"\nclass = "Agent"\npoints = 1\n'
        f'env = "{env}"\nreference = "{reference}"\noptions = {{ {options} }}\n{more}'
    )


@pytest.mark.parametrize(
    ("toml", "right", "wrong"),
    [
        (assignment("LinearBandit-v0", "lin-ucb"), LIN_UCB, BY_STEP.format(0)),
        (
            assignment("LinearBandit-v0", "lin-ucb", more='kind = "choices"'),
            LIN_UCB,
            BY_STEP.format(0),
        ),
        # Always showing the best ad has almost no regret, but fewer clicks than taking turns.
        (
            assignment(
                "TrafficBandit-v0", "random", WEARING, "shuffle_arms = false\nthreshold = 1.1"
            ),
            BY_STEP.format("self.step % 2"),
            BY_STEP.format(0),
        ),
        # The reference's regret is negative, and the right answer's is lower still.
        (
            assignment("AdversarialBandit-v0", "sliding-window-ucb:window=10", SWITCHING),
            BY_STEP.format("self.step // 100"),
            BY_STEP.format(0),
        ),
        (
            assignment("CampaignBandit-v0", "ucb1", TURNOVER),
            MASKED_UCB,
            MASKED_UCB.replace("where(available,", "where(True,"),
        ),
        (
            assignment("CampaignBandit-v0", "ucb1", TURNOVER, 'kind = "choices"'),
            MASKED_UCB,
            MASKED_UCB.replace(" + bonus", " + 0 * bonus"),
        ),
    ],
    ids=["linear", "linear choices", "fatigue", "adversary", "mask", "mask choices"],
)
@pytest.mark.sample(1)
def test_right_work_passes_and_wrong_work_does_not(toml, right, wrong, course, graded):
    grades = graded(*course({"right.py": right, "wrong.py": wrong}, toml))
    assert [grades[name].tasks[0].passed for name in ("right", "wrong")] == [True, False]


def test_arms_with_their_own_priors_are_not_shuffled(course):
    toml = assignment("BernoulliBandit-v0", "thompson", "prior = [[9, 1], [1, 9]]")
    assert not read_assignment(course({}, toml)[0]).tasks[0].shuffles_arms


def test_a_limit_on_misleading_regret_is_refused(course):
    with pytest.raises(ValueError, match="Give 'min_reward'"):
        read_assignment(course({}, assignment("TrafficBandit-v0", "ucb1", "", "max_regret = 9"))[0])
