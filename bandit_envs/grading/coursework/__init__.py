"""Getting the agent out of what a student handed in, and playing it in a process of its own.

These files import nothing else of bandit_envs: see `bandit_envs.grading.worker`.
"""
