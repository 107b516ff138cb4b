"""What a table or a plot needs to know of the environment."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

#: In place of a fingerprint, an env whose trial failed has these words and then the error.
FAILED_TRIAL = "a trial with fixed arms raised "


@dataclass(frozen=True, kw_only=True)
class Description:
    """Plain values only, so that saved results can be read without the environment."""

    name: str
    labels: tuple[str, ...]
    horizon: int
    fingerprint: str = ""  # differs where the options or the data do
    origin: str = ""  # where the numbers come from
    report: str = ""  # what was read from the user's data, and what was set aside
    bernoulli_rates: tuple[float, ...] | None = None  # if every pull is an independent click
    rewards_are_wrapped: bool = False  # if so, regret is that of the env inside the wrappers
    batch: int = 1  # the steps between the agents' reports of rewards
    delay: int = 0  # the mean number of steps that a click takes to arrive, or 0
    wait: int = 0  # with a delay, the steps after which a pull counts as a miss
    same_visitors: bool = False  # whether every run meets them in one order, so all are one sample
    pulls_matter: bool = False  # whether a pull changes later steps, as when an ad wears out
    adversarial: bool = False  # whether regret is against the best single arm of a fixed table
    goal: str = "reward"  # or "best_arm"
    settings: tuple[str, ...] = ()  # lines that say how the experiment was set up

    @property
    def regret_misleads(self) -> bool:
        """Whether the agent with the least regret need not be the one that earns most."""
        return self.rewards_are_wrapped or self.same_visitors or self.pulls_matter

    def with_run(self, batch: int, settings: Iterable[str]) -> "Description":
        """The description of an experiment on this environment."""
        lines = [f"environment: {self.name}", *self.settings, f"horizon: {self.horizon}"]
        if self.goal != "reward":
            lines.append(f"goal: {self.goal}")
        if batch > 1:
            lines.append(f"batch: {batch}")
        if self.delay:
            lines += [f"delay: {self.delay}", f"wait: {self.wait}"]
        lines += settings
        return replace(self, batch=batch, settings=tuple(dict.fromkeys(lines)))
