"""Noticing that a `Stepper` with no ``wait`` is told of its clicks, and never of a miss."""

from typing import NamedTuple


class OnlyClicks(NamedTuple):
    """The rewards so far, for as long as all of them were above 0."""

    clicks: int = 0
    are_all_1: bool = True
    first_act: int = 0  # the calls to `act` that came before the first of them
    latest_act: int = 0  # and before the latest

    def add(self, count: int, lowest: float, highest: float, acts: int) -> "OnlyClicks | None":
        """Count some more rewards. Return None if one is a miss, which settles the matter."""
        if lowest <= 0:
            return None
        are_all_1 = self.are_all_1 and lowest == highest == 1
        first_act = self.first_act if self.clicks else acts
        return OnlyClicks(self.clicks + count, are_all_1, first_act, acts)

    def check(self) -> None:
        """Raise an error if many pulls went unreported between the first reward and the latest.

        Amounts need more evidence than clicks, since every pull might pay one in the end.
        """
        unreported = self.latest_act - self.first_act - self.clicks
        fewest_clicks, fewest_unreported = (20, 100) if self.are_all_1 else (200, 4 * self.clicks)
        if self.clicks >= fewest_clicks and unreported >= fewest_unreported:
            raise ValueError(
                f"This Stepper has been told of {self.clicks:,} clicks in {self.latest_act:,} "
                "pulls, and of no miss, so the agent believes that every pull pays. To report only "
                "clicks, make the Stepper with wait=, the number of calls to act that a click "
                "takes on average. Otherwise report each miss as a reward of 0."
            )
