"""Turning an event log, which has separate rows for views and clicks, into one row per view.

The rows are put in groups, such as those of one visitor and one variant. A click takes a view of
its own group.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from bandit_envs.data import columns
from bandit_envs.data.features import gaps_in
from bandit_envs.data.grouping.selection import split_by
from bandit_envs.data.grouping.visitors import ids
from bandit_envs.data.tables import cells, dates, names
from bandit_envs.data.tables.table import Codes, Mask, Numbers, Table, quoted
from bandit_envs.text import count

_MOST_KINDS = 100


@dataclass(frozen=True, eq=False)
class Events:
    """The column that says what each row is, its words for a view and a click, and their rows."""

    column: int
    view: str
    click: str
    is_view: Mask
    is_click: Mask
    #: The column that says what each click is worth, if it is not worth 1.
    amounts: int | None = None


def find_events(table: Table, reward: str | None) -> Events | None:
    """Find the column of events, or return None if this is not an event log.

    ``reward`` may name the column, or also the event that pays, as ``event=purchase`` does.
    """
    name, equals, click = cells.text(reward).partition("=")
    if equals and cells.text(reward) not in map(table.heading, table.columns):
        return _events(table, columns.by_name(table, name, "reward"), click.strip())
    given = [] if reward is None else [columns.by_name(table, reward, "reward")]
    if given and (events := _events_with_amounts(table, given[0])):
        return events
    outcomes = given or table.named(names.REWARD | names.OUTCOME | names.DEED)
    # A variant may be called "Quick view" or "One click", so where the log has a reward of
    # another kind, only a column such as `event` is looked at.
    has_other = bool(outcomes or table.named(names.AMOUNT | names.RATING | names.DEED_TIME))
    unnamed = [c for c in table.columns[:_MOST_KINDS] if table.heading(c) not in names.ARM]
    for column in [*outcomes, *table.named(names.EVENT | names.ACTION), *unnamed * (not has_other)]:
        if not _holds_words(table, column) or len(kinds := table.sample(column)) > _MOST_KINDS:
            continue
        if column in given:
            must_be_events = table.heading(column) in names.EVENT | names.ACTION
        else:
            must_be_events = table.heading(column) in names.EVENT and not has_other
        if not (must_be_events or any(kind in names.ANY_EVENT for kind in kinds)):
            continue
        clicks = _kinds(table, column, names.CLICK_EVENT, names.GOAL_EVENT)
        if not (must_be_events or (clicks and _kinds(table, column, *names.VIEW_EVENTS))):
            continue
        if len(clicks) != 1:
            heading, all_kinds = columns.name_of(table, column), table.distinct(column)[1]
            views = _kinds(table, column, *names.VIEW_EVENTS)
            raise table.ask(
                f"{heading!r} holds the events {quoted(all_kinds)}. Name the one that pays with "
                "reward=",
                [{"reward": f"{heading}={k}"} for k in all_kinds[:10] if k.casefold() not in views],
            )
        events = _events(table, column, clicks[0])
        return events if _explain(table, events, outcomes) else None
    return None


def one_row_a_view(
    table: Table, events: Events, arms: list[int], tests: Collection[int], visitor: int | None
) -> Numbers:
    """Keep a row for each impression, and return what each earned."""
    is_view, is_click = events.is_view, events.is_click
    worth = is_click.astype(np.uint8) if events.amounts is None else _amounts(table, events.amounts)
    shared = [*arms, *tests, *table.named(names.TEST | names.AD_GROUP)]
    shared = [column for column in shared if column not in (events.column, visitor)]
    id_column, groups = _groups_by_id(table, is_view, is_click, shared, visitor)
    if groups is None:
        _refuse_counted_events(table, events)
        is_outcome = table.heading(events.column) in names.OUTCOME | names.STATUS
        if id_column is not None or is_outcome or cells.bit(events.view) == 0:
            table.notes.append("read each row as an impression, clicked or not")
            table.set_aside(~(is_view | is_click), "row", "of other events")
            return worth[is_view | is_click]
        groups = _groups_by_variant(table, is_view, is_click, arms, shared)
    times, counted = dates.moments(table), is_click & _has_view(groups, is_view)
    if (
        times is not None
        and id_column is not None
        and id_column not in table.named(names.IMPRESSION_ID)
    ):
        first_view = np.full(groups.max() + 1, np.inf)
        np.minimum.at(first_view, groups[is_view], np.nan_to_num(times[is_view], nan=-np.inf))
        counted &= ~(times < first_view[groups])
    if times is None:  # in any order of the periods and segments, a click finds a view of its own
        times = _groups(table, table.named(names.PERIOD | names.SEGMENT))
    clicks, views = _views_of_clicks(groups, times, is_view, counted)
    earned = np.bincount(views, worth[clicks], len(table))
    earned = earned if events.amounts is not None else (earned > 0).astype(np.uint8)
    matched_by = "their variant" if id_column is None else table.headings([id_column])
    table.notes.append(f"matched {count(len(clicks), 'click')} to views by {matched_by}")
    if lost := int(is_click.sum()) - len(clicks):
        table.notes.append(f"set aside {count(lost, 'click')} with no view before")
    if others := int((~(is_view | is_click)).sum()):
        table.notes.append(f"set aside {count(others, 'row')} of other events")
    table.keep(is_view)
    return earned[is_view]


def _holds_words(table: Table, column: int) -> bool:
    """A log that is sorted by event starts with clicks alone, and "click" also spells 1."""
    starts_with_a_click = table.cell(0, column) in names.CLICK_EVENT
    return table.holds_text(column) or bool(
        starts_with_a_click and _kinds(table, column, *names.VIEW_EVENTS)
    )


def _events_with_amounts(table: Table, amounts: int) -> Events | None:
    """The events of a log in which only one kind of event, and not the view, has an amount."""
    for column in table.named(names.EVENT | names.ACTION):
        views = _kinds(table, column, *names.VIEW_EVENTS) if _holds_words(table, column) else []
        if views and not (table.holds_text(amounts) or columns.holds_bits(table, amounts)):
            codes, texts = table.distinct(column)
            paying = {
                texts[code].casefold() for code in np.unique(codes[_amounts(table, amounts) != 0])
            }
            if len(paying) == 1 and paying != {views[0]}:
                return replace(_events(table, column, paying.pop()), amounts=amounts)
    return None


def _amounts(table: Table, column: int) -> Numbers:
    amounts = table.numbers(column)
    table.require(np.isfinite(amounts) | gaps_in(table, column), column, "a finite number")
    return np.nan_to_num(amounts)


def _events(table: Table, column: int, click: str) -> Events:
    kinds = list(dict.fromkeys(text.casefold() for text in table.distinct(column)[1]))
    heading, click = table.heading(column), click.casefold()
    if click not in kinds:
        raise table.error(f"reward= asks for {click!r} in {heading!r}, which holds {quoted(kinds)}")
    others = [kind for kind in kinds if kind != click]
    views = [kind for kind in _kinds(table, column, *names.VIEW_EVENTS) if kind != click] or others
    if len(views) != 1:
        raise table.error(
            f"{heading!r} needs one event for seeing a variant, and has {quoted(views) or 'none'}. "
            "Keep only the rows of that event and of the one that pays"
        )
    is_view = table.test(column, lambda text: text.casefold() == views[0])
    return Events(
        column, views[0], click, is_view, table.test(column, lambda t: t.casefold() == click)
    )


def _kinds(table: Table, column: int, *usual: names.Usual) -> list[str]:
    """A column's events of the first usual set that has any."""
    texts = table.distinct(column)[1]
    found = ({text.casefold(): None for text in texts if text in each} for each in usual)
    return list(next(filter(None, found), {}))


def _explain(table: Table, events: Events, outcomes: list[int]) -> bool:
    """Whether the events are the rewards, in a log that may have a column of outcomes too."""
    if not outcomes or events.column in outcomes:
        return True
    if any(np.array_equal(table.bits(column) == 1, events.is_click) for column in outcomes):
        return True
    if _groups_by_id(table, events.is_view, events.is_click, [], None)[1] is None:
        return False
    heading = columns.name_of(table, events.column)
    raise table.ask(
        f"{heading!r} shows that a visitor has a row for each event, so the mean of "
        f"{table.headings(outcomes)} over rows would be wrong. Leave that column blank on all but "
        "one kind of event, or count the event itself with reward=",
        [{"reward": f"{heading}={events.click}"}],
    )


def _refuse_counted_events(table: Table, events: Events) -> None:
    """Raise an error if a column counts events, as its name or its high values for views show."""
    for column in table.columns[:_MOST_KINDS]:
        if table.holds_text(column) or dates.holds_dates(table, column):
            continue
        numbers = np.nan_to_num(table.numbers(column, whole=True))
        views, clicks = np.median(numbers[events.is_view]), np.median(numbers[events.is_click])
        is_named = table.heading(column) in names.EVENT_COUNT
        is_id = table.heading(column) in names.ANY_ID or table.counts_rows(column)
        if (is_named and views > 1) or (not is_id and views >= 20 and views > 2 * clicks > 0):
            raise table.error(
                f"{table.heading(column)!r} shows that a row counts many events. Pivot the table, "
                f"so that it has a column of impressions ({events.view!r}) and one of clicks "
                f"({events.click!r}). If each row is one event, delete that column"
            )


def _groups_by_id(
    table: Table, is_view: Mask, is_click: Mask, shared: Collection[int], visitor: int | None
) -> tuple[int | None, Codes | None]:
    """Return the first column of ids that ties a click to a view, and each row's group.

    If a column is returned without groups, no visitor has both a view and a click.
    """
    # The variant may be logged with the view alone, and be blank or "(not set)" on the click.
    on_both = [c for c in shared if _has_view(table.distinct(c)[0], is_view)[is_click].all()]
    groups = _groups(table, on_both)
    # In a log with a row for each visitor, a few ids may come twice by mistake.
    fewest = 0.1 if len(on_both) == len(shared) else 0
    headed = [column for usual in names.VISITOR_IDS for column in table.named(usual)]
    unshared = None
    for column in table.named(names.IMPRESSION_ID) + (headed if visitor is None else [visitor]):
        finer = split_by(groups, ids(table, column))
        if _has_view(finer, is_view)[is_click].mean() > fewest:
            return column, finer
        if table.heading(column) not in names.PLAIN_ID:  # which may be the id of the event
            unshared = column
    return unshared, None


def _groups_by_variant(
    table: Table, is_view: Mask, is_click: Mask, arms: list[int], shared: Collection[int]
) -> Codes:
    """Group the rows by variant, and by segment where possible, for a log with no ids."""
    groups = _groups(table, shared)
    if (lost := is_click & ~_has_view(groups, is_view)).sum() > is_click.sum() / 2:
        table.require(~lost, arms[0], "a variant that has views, since no id ties clicks to views")
    for column in table.named(names.SEGMENT | names.VISITOR):
        finer = split_by(groups, table.distinct(column)[0])
        if (np.bincount(finer, is_click) <= np.bincount(finer, is_view)).all():
            groups = finer
    return groups


def _views_of_clicks(
    groups: Codes, times: Numbers, is_view: Mask, is_click: Mask
) -> tuple[Codes, Codes]:
    """Give each click to the latest view of its group that no later click needs.

    With the rows in order, the clicks of ``V V C C V`` would both like the second view. The
    later one gets it, and the earlier one steps back to the first. Clicks that are left over go to
    the last view. This returns the rows of the clicks, and the row of each one's view.
    """
    order = np.lexsort((is_click, times, groups))
    views, clicks = order[is_view[order]], order[is_click[order]]
    wish = is_view[order].cumsum()[is_click[order]] - 1  # each click's latest view, in `views`
    group = groups[clicks]
    first, end = (np.searchsorted(groups[views], group, side) for side in ("left", "right"))
    rank = np.arange(len(clicks)) - np.searchsorted(group, group)  # 0 for a group's first click
    served = np.minimum(np.bincount(group)[group], end - first)  # the clicks that get a view
    # A click takes the view `offset + rank`. While `offset` never falls, no two take the same.
    offset = np.clip(wish - rank, first, end - served)
    offset = np.minimum.accumulate(offset[::-1])[::-1]
    return clicks, views[np.minimum(offset + rank, end - 1)]


def _has_view(groups: Codes, is_view: Mask) -> Mask:
    """For each row, whether its group has a view."""
    return np.bincount(groups, is_view)[groups] > 0


def _groups(table: Table, shared: Collection[int]) -> Codes:
    groups: Codes = np.zeros(len(table), np.int64)
    for column in set(shared):
        if not dates.holds_dates(table, column):  # a click may come the next day
            groups = split_by(groups, table.distinct(column)[0])
    return groups
