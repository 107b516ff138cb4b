"""Noticing that a `Stepper` with no ``wait`` is told of its clicks, and never of a miss."""

from typing import NamedTuple

_ENOUGH_MISSES = 3  # a stray one, as from a trial of the site, proves nothing


class OnlyClicks(NamedTuple):
    """The rewards that were reported for the stepper's own pulls. A click is any above 0."""

    clicks: int = 0
    misses: int = 0
    are_all_1: bool = True
    first_act: int = 0  # the calls to `act` that came before the first click
    latest_act: int = 0  # and before the latest

    def add(self, rewards: list[float], acts: int) -> "OnlyClicks | None":
        """Count some more rewards. Return None once it is plain that misses are reported."""
        if len(rewards) > acts:  # they are a past log
            return self
        clicks = [reward for reward in rewards if reward > 0]
        misses = self.misses + len(rewards) - len(clicks)
        if misses >= _ENOUGH_MISSES:
            return None
        are_all_1 = self.are_all_1 and all(click == 1 for click in clicks)
        first_act = self.first_act if self.clicks else acts
        return OnlyClicks(self.clicks + len(clicks), misses, are_all_1, first_act, acts)

    def check(self) -> None:
        """Raise an error if many pulls went unreported between the first click and the latest.

        Amounts need more evidence than clicks, since every pull might pay one in the end.
        """
        unreported = self.latest_act - self.first_act - self.clicks
        too_many = 500 if self.are_all_1 else max(2_000, self.clicks // 2)
        if self.clicks >= 50 and unreported >= too_many:
            raise ValueError(
                f"This Stepper has been told of {self.clicks:,} clicks in {self.latest_act:,} "
                "pulls, but not of the misses, so the agent believes that every pull pays. To "
                "report only clicks, make or load the Stepper with wait=, the number of calls to "
                "act that a click takes on average. If a pull with no report is no miss, or you "
                "report the misses much later, pass wait=math.inf."
            )
