"""The name under which each array of a state is saved.

The arrays of the built-in agents are named for what they mean, by the table below. When one of
their classes changes, change its row, and the files stay the same. Only its author knows what a
user's state means, so its arrays have the names that the author gave them.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import jax

from bandit_agents.algorithms import (
    ab_test,
    adaptive_gittins,
    contextual_gittins,
    discounted_ucb,
    exp3,
    gittins,
    gradient,
    revenue_gittins,
    sequential_halving,
    sliding_window_ucb,
    top_two_thompson,
    ucb1_tuned,
)
from bandit_agents.estimates.amounts import Amounts
from bandit_agents.estimates.change_test import ChangeTest
from bandit_agents.estimates.counts import Counts
from bandit_agents.estimates.features import Units
from bandit_agents.estimates.history import History
from bandit_agents.estimates.memory import Memory
from bandit_agents.estimates.misfit import Misfit
from bandit_agents.estimates.noise import Noise
from bandit_agents.estimates.probit import ProbitModel, VisitorWeights
from bandit_agents.estimates.ridge import Regressions
from bandit_agents.estimates.scale import Scale
from bandit_agents.estimates.shared_level import SharedLevel
from bandit_agents.estimates.sums import Sum
from bandit_agents.running import batched

#: For each class, what each of its fields adds to a name, in the order of the fields. A field that
#: only groups others adds nothing.
NAMES: dict[type, tuple[str, ...]] = {
    Sum: ("", "/rounding"),
    Counts: ("/step", "/pulls", "/sums", "/sums/rounding", ""),
    Scale: ("/noise", "/only_clicks", "/optimistic_steps"),
    Noise: ("/pulls", "/latest_rewards", "/squared_jumps"),
    Regressions: ("/weights", "/root_of_inverse", "/units", "/first_reward", ""),
    Units: ("/observations", "/mean", "/variance", "/stretch", "/misfit"),
    Misfit: ("/far", "/close", "/anchor"),
    Memory: ("/steps", "/changes", "/latest_reward", "/longest"),
    History: ("/entries", "/length"),
    ChangeTest: ("/evidence", "/clicks", "/misses"),
    SharedLevel: ("/clicks", "/misses"),
    Amounts: ("/latest_rewards", "/jumps", "/sizes", "/mean_logarithm", "/squared_logarithms"),
    ProbitModel: (
        *("/shared_weights", "/shared_root", "/own_weights", "/own_roots"),
        *("/explained", "/log_likelihood", "/visitor"),
    ),
    VisitorWeights: ("/means", "/variances"),
    ab_test.State: ("", "/pending", "/test_length", "/tie_break", "/winner"),
    adaptive_gittins.State: (
        *("/clicks", "/misses", "/pending", "/rise", "/fall"),
        *("/changes", "/all_clicks", "/step", "/horizon", "/together", "/evidence"),
    ),
    contextual_gittins.State: ("", "/units", "/step", "/horizon"),
    discounted_ucb.State: ("/pulls", "/sums", "/memory", ""),
    exp3.State: ("/log_weights", "/gamma", "/horizon"),
    gittins.State: ("", "/pending", "/horizon"),
    gradient.State: ("/preferences", "/all_rewards", "/steps", ""),
    revenue_gittins.State: ("", "", "/pending", "/horizon"),
    sequential_halving.State: (
        *("", "/pending", "/in_the_race", "/quota", "/round_length", "/tie_break"),
    ),
    sliding_window_ucb.State: ("/history", "/pulls", "/sums", "/memory", ""),
    top_two_thompson.State: ("", "/tie_break"),
    ucb1_tuned.State: ("", "/squares"),
    batched.State: ("/before_batch", "/with_batch", "/steps_in_batch", ""),
}


def names_of(
    state: Any, prefix: str, table: Mapping[type, tuple[str, ...]] = NAMES
) -> Iterator[str]:
    """A name for each array of the state, in the order of ``jax.tree.leaves``."""
    for path, part in jax.tree.leaves_with_path(state, is_leaf=lambda part: type(part) in table):
        name = prefix + jax.tree_util.keystr(path)
        if type(part) in table:
            for addition, field in zip(table[type(part)], part, strict=True):
                yield from names_of(field, name + addition, table)
        else:
            yield name
