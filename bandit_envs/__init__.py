"""Multi-armed bandit environments. Importing this package registers them with Gymnasium."""

from bandit_envs.problems import PROBLEMS
from bandit_envs.registration import register

__all__ = ["register"]

for _env_id, _problem in list(PROBLEMS.items()):
    register(_env_id, _problem)
