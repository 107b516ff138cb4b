"""Other people's agents as plain Python agents, for ``compare`` and the grader."""

from bandit_agents.peers.mabwiser_agent import from_mabwiser
from bandit_agents.peers.other_names import adapt
from bandit_agents.peers.river_agent import from_river

__all__ = ["adapt", "from_mabwiser", "from_river"]
