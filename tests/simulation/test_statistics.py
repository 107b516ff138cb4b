"""Which agents differ from the best one."""

import numpy as np
import pytest
from scipy import stats

from bandit_envs.experiments import AgentResults
from bandit_envs.simulation.reports.summary import summary_rows
from bandit_envs.simulation.statistics import corrected


def rows_of(totals, paired):
    """The summary of agents whose total rewards are the rows of ``totals``."""
    unused = np.zeros(1)
    agents = {
        str(number): AgentResults(unused, unused, total, unused, "" if paired else str(number))
        for number, total in enumerate(totals)
    }
    return list(summary_rows(agents, "reward", same_visitors=False).values())


@pytest.mark.parametrize(("paired", "test"), [(True, stats.ttest_rel), (False, stats.ttest_ind)])
def test_two_agents_get_the_plain_t_test(paired, test):
    totals = np.random.default_rng(0).normal([[1], [0]], 1, (2, 20))
    expected = test(*totals, **({} if paired else {"equal_var": False})).pvalue
    assert [row["p_value"] for row in rows_of(totals, paired)] == pytest.approx([1, expected])


@pytest.mark.sample(3)
@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("means", [[0] * 3, [0] * 7, [0] * 20, [0, 0, -0.3, -0.6, -1, -5]])
def test_equal_agents_differ_in_at_most_one_race_in_twenty(means, paired):
    races, rng, false_alarms = 500, np.random.default_rng(0), 0
    for _ in range(races):
        rows = rows_of(rng.normal(np.c_[means], 1, (len(means), 30)), paired)
        false_alarms += any(row["differs"] for row in rows[: means.count(0)])
    assert false_alarms <= stats.binom.ppf(0.999, races, 0.05)


def test_agents_that_are_far_behind_do_not_blunt_the_test_of_the_leaders():
    assert corrected({"close": 0.04, "far": 1e-9, "further": 1e-12}) == pytest.approx(
        {"close": 0.04, "far": 3e-9, "further": 6e-12}, rel=1e-9, abs=0
    )


def test_an_agent_differs_only_if_every_clearer_loser_does():
    p_values = corrected({"a": 0.02, "b": 0.03, "one run": np.nan})
    assert p_values == pytest.approx({"a": 0.06, "b": 0.06, "one run": np.nan}, nan_ok=True)
