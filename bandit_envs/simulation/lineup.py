"""The agents of an experiment: their names, and those to use when the user gives none."""

import math
from collections.abc import Mapping
from typing import Any

import bandit_agents as agents
from bandit_agents.naming import label, unused_name
from bandit_agents.protocol import describes_arms
from bandit_agents.running.players import as_agent
from bandit_envs.simulation.environments import Environment

_MOST_FEATURES = 100  # for the linear agents, whose work grows with their square
_FOR_SPECIAL_PROBLEMS = (
    agents.ContextualGittins,
    agents.LinUCB,
    agents.LinearThompson,
    agents.AdaptiveGittins,
    agents.SlidingWindowUCB,
    agents.RevenueGittins,
)


def default_agents(environment: Environment, goal: str = "reward") -> list[agents.Agent]:
    """The agents that suit the problem, and then some standard ones to compare them with."""
    spec, problem = environment.spec, environment.problem
    clicks, thompson = spec.has_unit_range, _thompson(spec)
    if goal == "best_arm":
        top_two = [agents.TopTwoThompson()] if clicks else []
        return [agents.SequentialHalving(), *top_two, thompson, agents.ABTest(explore_fraction=1)]
    if problem and problem.adversarial:
        return [agents.Exp3(), agents.UCB1(), thompson, agents.Random()]
    linear: list[agents.Agent] = [agents.LinUCB(), agents.LinearThompson()]
    with_features = [agents.ContextualGittins(), *linear] if clicks else linear
    if problem.contextual if problem else 1 < math.prod(spec.obs_shape) <= _MOST_FEATURES:
        return [*with_features, agents.EpsilonGreedy(), thompson]
    if describes_arms(spec.obs_shape, spec.num_arms) and spec.obs_shape[1] <= _MOST_FEATURES:
        return [*with_features, agents.Gittins() if clicks else agents.UCB1(), thompson]
    wears_out = problem and environment.description.pulls_matter and not spec.has_mask
    if wears_out or (problem and problem.changing):
        return [
            *([agents.AdaptiveGittins()] if clicks else []),
            agents.EpsilonGreedy(step_size=0.1),
            agents.SlidingWindowUCB(),
            agents.DiscountedUCB(),
            agents.Random() if wears_out else agents.EpsilonGreedy(),  # it rests arms
            agents.UCB1(),
            thompson,
        ]
    are_amounts = spec.reward_range is not None and spec.reward_range[0] == 0
    for_other_rewards = agents.RevenueGittins() if are_amounts else agents.GradientBandit()
    return [
        agents.EpsilonGreedy(),
        agents.DecayedEpsilonGreedy(),
        agents.Softmax(),
        agents.UCB1(),
        thompson,
        agents.Gittins() if clicks else for_other_rewards,
        agents.ABTest(),
    ]


def agents_to_watch(environment: Environment) -> list[agents.Agent]:
    """Three of `default_agents`, with different kinds of belief."""
    lineup = default_agents(environment)
    if environment.problem and environment.problem.adversarial:
        return lineup[:3]
    special: list[agents.Agent] = [x for x in lineup if isinstance(x, _FOR_SPECIAL_PROBLEMS)]
    candidates = [*special, agents.EpsilonGreedy(), agents.UCB1()]
    return [*candidates[:2], _thompson(environment.spec)]


def _thompson(spec: agents.Spec) -> agents.Agent:
    return agents.ThompsonSampling() if spec.has_unit_range else agents.GaussianThompson()


def named_agents(given: Any) -> dict[str, Any]:
    named: dict[str, Any] = {}
    if isinstance(given, Mapping):
        named = {str(name): agent for name, agent in given.items()}
    else:
        for agent in given if isinstance(given, list | tuple) else [given]:
            named[unused_name(label(agent), named)] = agent
    if not named:
        raise ValueError("There are no agents to compare.")
    return {name: as_agent(agent, name) for name, agent in named.items()}


def settings_lines(named: Mapping[str, Any], **settings: int) -> list[str]:
    """A line on how each agent was run, for a report. Merged results keep them all."""
    labels = {name: label(agent) for name, agent in named.items()}
    how = ", ".join(f"{key}: {value}" for key, value in settings.items())
    return [
        f"agent: {name} ({how})" if text == name else f"agent: {name} = {text} ({how})"
        for name, text in labels.items()
    ]
