"""Results as DataFrames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.simulation.engine.tally import AgentResults


def summary_table(rows: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="agent"))


def tidy_table(agents: Mapping[str, AgentResults]) -> pd.DataFrame:
    frames = []
    for index, agent in enumerate(agents.values()):
        runs, checkpoints = agent.reward.shape
        curves = {"regret": agent.regret, "reward": agent.reward, "optimal": agent.optimal}
        columns = {
            "agent": pd.Categorical.from_codes(np.full(agent.reward.size, index), pd.Index(agents)),
            "run": np.repeat(np.arange(runs), checkpoints),
            "step": np.tile(agent.steps, runs),
        }
        known = {name: curve.ravel() for name, curve in curves.items() if curve is not None}
        frames.append(pd.DataFrame(columns | known))
    return pd.concat(frames, ignore_index=True)
