"""How `bandit_agents.ops` and the compiled steps are made fast. No algorithm imports this."""
