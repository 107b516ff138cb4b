"""Refusing to run an agent that assumes rewards from 0 to 1 on rewards outside that range."""

from bandit_agents.errors import AgentError
from bandit_agents.naming import class_name


def needs_unit_rewards(agent: object) -> bool:
    """Whether the agent assumes rewards from 0 to 1.

    Such an agent has the attribute ``for_other_rewards``, which names an agent to use instead.
    """
    return getattr(agent, "for_other_rewards", None) is not None


def require_unit_rewards(agent: object, reward_range: tuple[float, float] | None) -> None:
    """Raise `AgentError` if the agent assumes rewards from 0 to 1, and this range is wider.

    ``reward_range`` is the range that the environment states, or that it has just paid.
    """
    low, high = reward_range or (0, 1)
    if needs_unit_rewards(agent) and (low < 0 or high > 1):
        paid = f"{low:g}" if low == high else f"from {low:g} to {high:g}"
        raise wrong_rewards(agent, paid)


def wrong_rewards(agent: object, paid: str) -> AgentError:
    return AgentError(
        f"{class_name(agent)} assumes rewards from 0 to 1, but this environment pays {paid}. "
        f"Use {getattr(agent, 'for_other_rewards', None)} instead."
    )
