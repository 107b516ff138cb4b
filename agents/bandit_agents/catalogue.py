"""The built-in agents, under the names that the command and assignments use."""

import bandit_agents as agents

AGENTS: dict[str, type] = {
    "random": agents.Random,
    "greedy": agents.Greedy,
    "epsilon-greedy": agents.EpsilonGreedy,
    "decayed-epsilon-greedy": agents.DecayedEpsilonGreedy,
    "softmax": agents.Softmax,
    "ucb1": agents.UCB1,
    "thompson": agents.ThompsonSampling,
    "gittins": agents.Gittins,
    "adaptive-gittins": agents.AdaptiveGittins,
    "contextual-gittins": agents.ContextualGittins,
    "revenue-gittins": agents.RevenueGittins,
    "ab-test": agents.ABTest,
    "kl-ucb": agents.KLUCB,
    "ucb1-tuned": agents.UCB1Tuned,
    "gaussian-thompson": agents.GaussianThompson,
    "gradient": agents.GradientBandit,
    "exp3": agents.Exp3,
    "sliding-window-ucb": agents.SlidingWindowUCB,
    "discounted-ucb": agents.DiscountedUCB,
    "lin-ucb": agents.LinUCB,
    "linear-thompson": agents.LinearThompson,
    "sequential-halving": agents.SequentialHalving,
    "top-two-thompson": agents.TopTwoThompson,
    "batched": agents.Batched,
}
