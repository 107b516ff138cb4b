"""What the rows of a log mean: events, times of clicks, outcomes beside revenue, and visitors."""

from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_envs.data import read_log, read_totals


@pytest.mark.parametrize(
    ("view", "click"),
    [("view", "click"), ("IMPRESSION", "CLICK"), ("ad_shown", "ad_clicked"), ("visit", "purchase")],
)
@pytest.mark.parametrize("ids", ["user_id", "impression_id", "id", "event_id", None])
def test_a_row_for_a_view_and_a_row_for_a_click(view, click, ids):
    frame = pd.DataFrame(
        [(1, "A", view), (2, "B", view), (1, "A", click), (3, "A", view), (3, "A", "scroll")],
        columns=["who", "variant", "event"],
    )
    who = frame.pop("who")
    if ids:
        frame.insert(0, ids, range(10, 15) if ids == "event_id" else who)
    for rows in (frame, frame[::-1]):
        totals = read_totals(rows)
        assert (totals.clicks.tolist(), totals.impressions.tolist()) == ([1, 0], [2, 1])
        assert "set aside 1 row of other events" in totals.report


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["view", "click"])), max_size=30))
def test_each_view_takes_at_most_one_click_of_its_own_visitor(events):
    events = [(user, "view") for user in range(4)] + events + [(0, "click")]
    frame = pd.DataFrame(events, columns=["user_id", "event"]).assign(ad=lambda f: f.user_id)
    times = Counter(events)
    expected = [min(times[user, "view"], times[user, "click"]) for user in range(4)]
    totals = read_totals(frame)
    assert totals.clicks.tolist() == expected
    assert totals.impressions.tolist() == [times[user, "view"] for user in range(4)]


def test_a_click_goes_to_the_view_before_it(file):
    text = "user,ad,date,event\n" + "".join(
        f"7,A,2026-03-0{day},{event}\n"
        for day, event in [(3, "view"), (2, "click"), (2, "view"), (1, "view")]
    )
    assert read_log(file(text)).rows.rewards.tolist() == [0, 1, 0]


def test_clicks_with_no_id_stay_in_their_segment(file):
    text = "ad,device,event\nA,phone,view\nA,desktop,view\nA,phone,click\n"
    assert read_log(file(text)).rows.rewards.tolist() == [1, 0]


def test_clicks_that_name_no_variant_or_have_no_view(counts_in):
    text = "user,variant,event\n1,A,view\n2,B,view\n2,,click\n2,,click\n9,,click\n"
    counts, report = counts_in(text)
    assert counts == {"A": (0, 1), "B": (1, 1)}
    assert "set aside 1 click with no view" in report


@pytest.mark.parametrize("header", ["user_id,ad,action", "session_id,ad,event", "n0,ad,outcome"])
def test_one_row_a_visitor_is_no_event_log(counts_in, header):
    assert counts_in(f"{header}\n1,A,view\n2,A,click\n3,A,view\n")[0] == {"A": (1, 3)}


def test_the_event_that_pays_can_be_named(counts_in):
    text = "user,ad,event\n1,A,view\n1,A,click\n1,A,purchase\n2,A,view\n2,A,click\n"
    assert counts_in(text)[0] == {"A": (2, 2)}
    assert counts_in(text, reward="event=Purchase")[0] == {"A": (1, 2)}
    unusual = "user,ad,event\n1,A,loaded\n1,A,pressed\n2,A,loaded\n"
    with pytest.raises(ValueError, match="reward='event=pressed'"):
        counts_in(unusual)
    assert counts_in(unusual, reward="event=pressed")[0] == {"A": (1, 2)}


@pytest.mark.parametrize("heading", ["Event count", "hits"])
def test_counts_of_events_are_not_taken_for_one_event_each(counts_in, heading):
    with pytest.raises(ValueError, match=f"'{heading}' shows that a row counts many events"):
        counts_in(f"Variant,Event name,{heading}\nA,view,100\nA,click,5\n")


def test_variants_with_the_names_of_events(file):
    log = read_log(file("button,revenue\nQuick view,3.5\nOne click,0\n"))
    assert log.labels == ("One click", "Quick view")


@pytest.mark.parametrize(
    ("time", "none"),
    [
        ("20:52", ""),
        ("2026-03-01 20:52:10", "NULL"),
        ("1 Mar 2026", "NaT"),
        ("1772323200", "0"),
        ("1772323200", "-1"),
        ("2026-03-01 20:52:10", "1970-01-01 00:00:00"),
        ("3.5", ""),
    ],
)
def test_a_click_recorded_as_a_time(counts_in, time, none):
    counts, report = counts_in(f"user,ad,clicked_at\n4,A,{time}\n5,A,{none}\n9,B,{none}\n")
    assert counts == {"A": (1, 2), "B": (0, 1)}
    assert "read 2 rows with no time as 0" in report


def test_times_of_any_name_and_in_a_frame():
    frame = pd.DataFrame(
        {"ad": ["A", "A", "B"], "tapped": pd.to_datetime(["2026-03-01", None, None])}
    )
    assert read_totals(frame, reward="tapped").clicks.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,20:52\nB,20:53\n", "visitors who did nothing are missing"),
        ("B,\nA,20:52\nA,soon\n", "line 4.*a time.*'soon'"),
    ],
)
def test_times_that_cannot_be_clicks(counts_in, rows, message):
    with pytest.raises(ValueError, match=message):
        counts_in("ad,click_time\n" + rows)


@pytest.mark.parametrize("heading", ["converted", "purchased", "is_conversion"])
@pytest.mark.parametrize("none", ["0", ""])
def test_an_outcome_of_0_and_1_comes_before_revenue(file, counts_in, heading, none):
    text = f"group,revenue,{heading}\nA,35.5,1\nA,0,{none}\nB,0,{none}\n"
    assert counts_in(text)[0] == {"A": (1, 2), "B": (0, 1)}
    assert read_log(file(text), reward="revenue").rows.rewards.tolist() == [35.5, 0, 0]


@pytest.mark.parametrize("ids", [(7, 8, 9), ("u7", "u8", "u9"), (2**60, 2**60 + 1, -3)])
def test_visitors_who_saw_two_variants_are_counted(file, ids):
    one, two, three = ids
    rows = [(one, "A"), (one, "B"), (one, "C"), (two, "A"), (two, "A"), (three, "B"), (three, "A")]
    frame = pd.DataFrame(rows, columns=["user_id", "variant"]).assign(click=0)
    unknown = file(frame.to_csv(index=False) + ",A,0\n,B,1\nNULL,A,0\nNULL,B,0\n")
    for read in (read_log, read_totals):
        for source in (frame, unknown):
            assert "2 visitors ('user_id') saw more than one variant" in read(source).report
        assert "saw more" not in read(frame[3:6]).report


PAIRS = [(1, "view"), (1, "click"), (2, "view"), (3, "view")]


@pytest.mark.parametrize("heading", ["event", "status", "outcome"])
@pytest.mark.parametrize("on_click", ["A", "(not set)", "NULL"])
def test_a_visitor_who_clicked_counts_once(counts_in, heading, on_click):
    rows = [f"{user},{on_click if event == 'click' else 'A'},{event}" for user, event in PAIRS]
    assert counts_in(f"user_id,variant,{heading}\n" + "\n".join(rows))[0] == {"A": (1, 3)}


def test_events_beside_a_column_of_outcomes(counts_in):
    header = "user_id,variant,event,clicked,revenue\n"
    on_click = header + "".join(f"{u},A,{e},{int(e == 'click')},2.5\n" for u, e in PAIRS)
    assert counts_in(on_click)[0] == {"A": (1, 3)}
    on_visitor = header + "".join(f"{u},A,{e},{int(u == 1)},2.5\n" for u, e in PAIRS)
    for text, reward in [(on_visitor, None), (on_click, "revenue")]:
        with pytest.raises(ValueError, match=r"a row for each event.*\n  reward='event=click'"):
            counts_in(text, reward=reward)
    assert counts_in(on_visitor, reward="event=click")[0] == {"A": (1, 3)}


def test_the_likeliest_event_is_the_view(counts_in):
    text = "user,ad,event\n1,A,first_visit\n1,A,page_view\n1,A,page_view\n1,A,click\n"
    assert counts_in(text)[0] == {"A": (1, 2)}


def test_click_and_no_click_are_an_outcome(counts_in):
    text = "ad,event\nA,no_click\nA,click\nA,no_click\n"
    for reward in ("event", "event=click"):
        assert counts_in(text, reward=reward)[0] == {"A": (1, 3)}


def test_an_id_with_and_without_a_decimal_point(counts_in):
    assert counts_in("user,ad,event\n5,A,view\n5.0,A,click\n6,A,view\n")[0] == {"A": (1, 2)}
