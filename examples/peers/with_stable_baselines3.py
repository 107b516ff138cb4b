"""Stable-Baselines3's PPO on the Gymnasium env. Needs the ``sb3`` extra."""

import gymnasium as gym
from stable_baselines3 import PPO

from bandit_agents import ThompsonSampling
from bandit_envs.experiments import compare

env = gym.make("ThumbnailBandit-v0", click_rates=[0.1, 0.2, 0.8], horizon=100)
model = PPO("MlpPolicy", env, gamma=0, n_steps=256, seed=0)  # a pull has no future to discount
model.learn(4_000)

# The model has had 4,000 visitors to learn from, while Thompson sampling starts from nothing.
results = compare(env, [model, ThompsonSampling()], runs=20)
print(results)
