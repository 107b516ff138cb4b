"""What to ask about a test whose headings leave its reading open."""

from itertools import permutations

import numpy as np

from bandit_envs.data import columns, shapes
from bandit_envs.data.asking import Choice
from bandit_envs.data.grouping import circumstances
from bandit_envs.data.grouping.arms import Arms, would_merge
from bandit_envs.data.grouping.rows import Figures
from bandit_envs.data.grouping.selection import combinations, varies_within
from bandit_envs.data.log.rewards import reward_choices, unnamed_figures
from bandit_envs.data.options import ReadOptions
from bandit_envs.data.tables import names
from bandit_envs.data.tables.table import Table

#: A table with more rows than this is long enough to be a log.
_SHORT = 20


def is_wide(table: Table, options: ReadOptions) -> bool:
    """Whether each variant has a column of its own."""
    named = [options.arm, options.reward, options.impressions, options.clicks]
    if options.wide and any(named):
        raise ValueError("wide=True takes each column as a variant, so do not name the columns.")
    if options.wide is not None or any(named) or shapes.shape_of(table) != "click table":
        return bool(options.wide)
    headings = [table.heading(c) for c in columns.data_columns(table)]
    headings = [heading for heading in headings if heading not in names.ROW_ID]
    shared = set.intersection(*(set(names.words(heading).split()) for heading in headings))
    are_alike = shared or all(len(h) == 1 or h in names.AN_AD | names.OLD_OR_NEW for h in headings)
    has_control = any(heading in names.BASELINE for heading in headings)
    has_text = any(table.holds_text(c) for c in table.columns if table.heading(c) in headings)
    has_flag = any(heading in names.FLAG for heading in headings)
    if table.header and (has_control or are_alike) and not (has_text or has_flag):
        return True
    raise no_outcome(table, amounts=False)


def no_outcome(table: Table, amounts: bool) -> ValueError:
    """The question for a table in which no heading names the clicks or the rewards."""
    figures = [c for c in unnamed_figures(table)[:_SHORT] if c not in table.named(names.FAILURES)]
    bits = [column for column in figures if columns.holds_bits(table, column)]
    offers: list[Choice] = []
    if not bits:
        counts = {c: table.numbers(c, whole=True) for c in figures}
        offers = [
            {"impressions": columns.name_of(table, a), "clicks": columns.name_of(table, b)}
            for a, b in permutations(counts, 2)
            if table.heading(a) not in names.MEASURE | names.MONEY | names.CLICKS
            and table.heading(b) not in names.MEASURE | names.MONEY | names.PEOPLE
            and np.all((counts[a] >= counts[b]) & (counts[a] % 1 == 0))
        ]
    if bits or len(table) > _SHORT:
        offers += reward_choices(table, amounts)
    used = [c for c in columns.data_columns(table) if table.heading(c) not in names.ROW_ID]
    used = [c for c in used if not table.holds_text(c) or table.heading(c) in names.NAME]
    if len(used) > 1 and used in (bits, figures * (amounts and not bits)):
        offers.insert(0, {"wide": True})
    failures = table.headings(table.named(names.FAILURES))
    text = (
        "no heading says what was counted. For totals, pass impressions= and clicks=. For a log, "
        "pass reward=. If each variant has a column, pass wide=True. "
    )
    if failures:
        text += f"If {failures} counts the failures, add the successes to it, as impressions. "
    return table.ask(text + columns.listed(table), offers[:8])


def refuse_rows_that_may_be_visitors(table: Table) -> None:
    """Ask about a long table that has counts of views, but never more than one click in a row."""
    shown, outcomes = shapes.impression_columns(table), shapes.outcome_columns(table)
    if len(table) <= _SHORT or not (shown and outcomes) or table.named(names.IMPRESSIONS):
        return
    clicked = columns.first_named(table, *names.CLICKED)[0]
    if clicked in outcomes and table.numbers(clicked, whole=True).max() == 1:
        views, clicks = columns.name_of(table, shown[0]), columns.name_of(table, clicked)
        raise table.ask(
            f"{clicks!r} is never above 1, so a row may be one visitor, or the totals of several "
            f"{views!r}. Pass reward= for the first, or impressions= for the second",
            [{"reward": clicks}, {"impressions": views}],
        )


def refuse_unexplained_rows(
    table: Table, figures: Figures, arms: Arms, options: ReadOptions
) -> None:
    """Ask about a column of names that tells apart a variant's rows of one period and segment."""
    is_settled = options.arm is not None and options.within is not None
    if is_settled or len(table) == len(arms.labels) or figures.visitor is not None:
        return
    given = circumstances.within_columns(table, options.within)
    free = [c for c in table.columns if c not in (*arms.columns, *figures.columns, *given)]
    if not (unknown := [c for c in free if circumstances.holds_other_names(table, c)]):
        return
    usual = [
        c for c in free if circumstances.is_period(table, c) or circumstances.is_segment(table, c)
    ]
    cells = combinations(table, [*arms.columns, *given, *usual])[0]
    segments = []
    for column in unknown:
        codes, filled = table.distinct(column)[0], ~table.blank(column)
        if not (filled.any() and varies_within(codes[filled], cells[filled])):
            continue
        if varies_within(arms.of_row[filled], codes[filled]):  # variants meet in it
            segments.append(column)
        elif options.arm is None:
            raise would_merge(table, arms.columns, column)
        else:
            table.notes.append(f"pooled rows that differ in {table.headings([column])}")
    if segments:
        within = [*(given if options.within is not None else usual), *segments]
        raise table.ask(
            f"rows with the same {table.headings(arms.columns)} differ in "
            f"{table.headings(segments)}. If that is a period or a segment, pass within= to "
            "compare within it. If it makes different variants, add it to arm=",
            [
                {"within": [columns.name_of(table, column) for column in within]},
                {"arm": [columns.name_of(table, c) for c in (*arms.columns, *segments)]},
            ],
        )
