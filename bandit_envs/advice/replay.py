"""What a learning agent would have earned, by replaying a log (Li et al., 2011).

The agent is shown the logged visitors one by one. If it chooses the arm that was logged, the row
counts, and the agent learns its reward. Any other row is rejected, as if that visitor had never
come. On a log of uniformly random choices, the rows that count are just what the agent would have
met online. Any other log is first thinned by its propensities, until it is such a log.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.forms import is_jax_agent
from bandit_agents.running.players import as_agent
from bandit_agents.running.python_player import PythonPlayer, one_at_a_time
from bandit_agents.running.seeds import run_seeds
from bandit_envs.problems.log_replay import stated_range


class Visits(NamedTuple):
    """The rows of a log."""

    observations: np.ndarray  # [rows, features], or [1, 1] if there is no context
    arms: np.ndarray
    rewards: np.ndarray


class Replay(NamedTuple):
    """One run of an agent."""

    rows: np.ndarray  # those that it was shown, in their order
    choices: np.ndarray  # the arm that it chose for each
    weights: np.ndarray  # K for a row that counts, since its propensity is now 1 / K, and else 0


def replays(
    agent: Any,
    name: str,
    visits: Visits,
    propensities: np.ndarray,
    num_arms: int,
    runs: int,
    seed: int,
) -> list[Replay]:
    """Replay the log ``runs`` times. The agent is told how many rows will probably count."""
    agent, kept_shares = as_agent(agent, name), propensities.min() / propensities
    orders = [_thinned(kept_shares, each) for each in run_seeds(seed, "visitors", range(runs))]
    spec = {  # the fields of a `Spec`, since importing that class would load JAX
        "num_arms": num_arms,
        "horizon": max(round(kept_shares.sum() / num_arms), 1),
        "obs_shape": visits.observations.shape[1:],
        "reward_range": stated_range(visits.rewards),
    }
    play = _jax_choices if is_jax_agent(agent) else _python_choices
    choices = play(agent, name, visits, orders, spec, run_seeds(seed, "agent", range(runs)))
    return [
        Replay(rows, chosen, float(num_arms) * (chosen == visits.arms[rows]))
        for rows, chosen in zip(orders, choices, strict=True)
    ]


def _thinned(kept_shares: np.ndarray, seed: int) -> np.ndarray:
    """The rows that are kept. They are shuffled, since a file may be sorted by arm or by reward."""
    generator = np.random.default_rng(seed)
    return generator.permutation(np.flatnonzero(generator.random(len(kept_shares)) < kept_shares))


def _python_choices(
    factory: Callable[..., Any],
    name: str,
    visits: Visits,
    orders: list[np.ndarray],
    spec: dict[str, Any],
    seeds: np.ndarray,
) -> list[np.ndarray]:
    def start(seed: int) -> PythonPlayer:
        return PythonPlayer(factory, name, spec["num_arms"], spec["horizon"], 1, seed)

    has_context, runs = len(visits.observations) > 1, []
    for player, rows in zip(one_at_a_time(start, seeds.tolist()), orders, strict=False):
        choices, needs_choice = [], True
        logged = rows.tolist(), visits.arms[rows].tolist(), visits.rewards[rows].tolist()
        for row, logged_arm, reward in zip(*logged, strict=True):
            # With no context a choice stands until it counts, so `act` may count its own calls.
            if needs_choice or has_context:
                obs = visits.observations[row if has_context else 0].copy()
                arm = player.act(obs)
            if needs_choice := arm == logged_arm:
                player.update(obs, arm, reward)
            choices.append(arm)
        runs.append(np.array(choices, int))
    return runs


def _jax_choices(
    agent: Any,
    name: str,
    visits: Visits,
    orders: list[np.ndarray],
    spec: dict[str, Any],
    seeds: np.ndarray,
) -> list[np.ndarray]:
    from bandit_agents.protocol import Spec
    from bandit_agents.running.on_logs import AgentOnLogs, Log

    frozen = AgentOnLogs.of(agent, name, Spec(**spec))
    return [
        frozen.choices(seed, Log(*visits), rows, learns_every_row=False)[:, 0]
        for seed, rows in zip(seeds[:, None], orders, strict=True)
    ]
