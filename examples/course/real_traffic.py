"""Three ways in which real tests differ from the textbook's: factors, amounts and tired ads."""

from matplotlib import pyplot

from bandit_envs.experiments import compare

figure, panels = pyplot.subplots(1, 3, figsize=(19, 5.5), layout="constrained")
problems = ["ThumbnailTitleBandit-v0", "RevenueBandit-v0", "TrafficBandit-v0"]
for env_id, ax in zip(problems, panels, strict=True):
    results = compare(env_id, runs=64)  # with the agents that suit it
    print(results.verdict)
    results.plot(ax=ax)
    ax.set_title(env_id)
figure.savefig("real_traffic.png", dpi=80)
