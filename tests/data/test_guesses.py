"""A column is chosen by its heading or because no other could serve, and all else is asked."""

import re

import pytest

from bandit_envs.data import read_labelled, read_log, read_tests, read_totals

NEVER_THE_ARM = {
    "Average view duration": ["0:02:10", "0:03:05"],
    "Watched": ["2m 10s", "45s"],
    "Lasted": ["PT2M10S", "PT45S"],
    "When": ["2026-03-01", "2026-03-02"],
    "Period shown": ["Jan 2026", "Feb 2026"],
    "Monat": ["Januar", "Februar"],
    "report_id": ["a7", "b9"],
    "Reach": ["850", "790"],
    "Cost": ["3.50", "4.25"],
}


@pytest.mark.parametrize("heading", NEVER_THE_ARM)
def test_ids_durations_and_dates_are_not_the_arm_unasked(counts_in, heading):
    one, two = NEVER_THE_ARM[heading]
    text = f"{heading},impressions,clicks\n{one},900,5\n{two},800,6\n"
    with pytest.raises(ValueError, match="Pass arm="):
        counts_in(text)
    assert counts_in(text, arm=heading)[0] == {one: (5, 900), two: (6, 800)}
    beside = f"look,{heading},impressions,clicks\nred,{one},900,5\ntan,{two},800,6\n"
    assert counts_in(beside)[0] == {"red": (5, 900), "tan": (6, 800)}


@pytest.mark.parametrize("heading", ["visit", "name", "cookie"])
def test_a_name_for_each_row_of_a_log_is_not_the_arm(counts_in, heading):
    rows = [(f"x{n:x}q", "red" if n % 3 else "tan", n % 2) for n in range(30)]
    with pytest.raises(ValueError, match="Pass arm="):
        counts_in(f"{heading},clicked\n" + "".join(f"{a},{c}\n" for a, _, c in rows))
    text = f"{heading},look,clicked\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows)
    assert counts_in(text)[0] == {"red": (10, 20), "tan": (5, 10)}


@pytest.mark.parametrize("letters", ["AF", "FY", "NT", "XY"])
def test_letters_are_text(counts_in, letters):
    one, two = letters
    assert set(counts_in(f"look,clicked\n{one},1\n{two},0\n{one},0\n")[0]) == set(letters)
    with pytest.raises(ValueError, match="'look', 'tone' could be the arm"):
        counts_in(f"look,tone,impressions,clicks\n{one},warm,90,5\n{two},cold,80,6\n")


def test_a_few_numbers_could_be_the_arm_as_well_as_text_could(counts_in):
    text = "tier,offer no,clicked\n" + "gold,1,1\nfree,2,0\nfree,1,0\ngold,2,0\n" * 3
    with pytest.raises(ValueError, match="'tier', 'offer no' could be the arm"):
        counts_in(text)
    assert counts_in(text, arm="offer no")[0] == {"1": (3, 6), "2": (0, 6)}


@pytest.mark.parametrize("other", ["phone make", "browser"])
def test_following_the_message_about_a_column_called_experiment(counts_in, other):
    text = f"ref,experiment,{other},clicked\n" + "".join(
        f"r{n},{'new' if n % 2 else 'old'},{'xy'[n % 3 > 0]}z,{int(n < 3)}\n" for n in range(12)
    )
    expected = {"new": (1, 6), "old": (2, 6)}
    if other == "browser":
        assert counts_in(text)[0] == expected
    else:
        with pytest.raises(ValueError, match=f"'experiment', '{other}' could be the arm"):
            counts_in(text)
        assert counts_in(text, arm="experiment")[0] == expected


@pytest.mark.parametrize("heading", ["Ad group", "Ad set name", "adset_id"])
def test_ad_groups_are_separate_tests(file, counts_in, heading):
    text = f"Ad,{heading},Impressions,Clicks\nA,7,90,5\nB,7,80,6\nC,8,70,7\nD,8,60,8\n"
    for options in ({}, {"arm": "Ad"}):
        with pytest.raises(ValueError, match=f"where='{heading}=7'"):
            counts_in(text, **options)
    assert counts_in(text, where=f"{heading}=8")[0] == {"C": (7, 70), "D": (8, 60)}
    tests, _ = read_tests(file(text), heading)
    assert [test.labels for test in tests.values()] == [("A", "B"), ("C", "D")]


def test_ad_sets_that_are_one_test(counts_in):
    header = "Ad,Ad set,Impressions,Clicks\n"
    assert counts_in(header + "A,x,90,5\nB,y,80,6\n")[0] == {"A": (5, 90), "B": (6, 80)}
    same_ads = header + "A,x,90,5\nB,x,80,6\nA,y,70,7\nB,y,60,8\n"
    with pytest.raises(ValueError, match=r"within=\['Ad set'\]"):
        counts_in(same_ads, arm="Ad")
    assert counts_in(same_ads, within="Ad set")[0] == {"A": (12, 160), "B": (14, 140)}


@pytest.mark.parametrize(
    "heading",
    [
        "Interactions",
        "Website Clicks",
        "# of Website Clicks",
        "Unique outbound clicks",
        "Swipe Ups",
    ],
)
def test_conversions_are_not_taken_for_the_clicks(counts_in, heading):
    text = f"Ad,Impr.,{heading},Cost per click,Conversions,Conversion rate\nA,900,50,0.3,2,4%\n"
    assert counts_in(text)[0] == {"A": (50, 900)}


def test_visits_or_conversions_need_a_decision(counts_in):
    with pytest.raises(ValueError, match=r"'Landing page views', 'Conversions'.*clicks="):
        counts_in("Ad,Impr.,Landing page views,Conversions\nA,900,50,2\n")


def test_a_missing_reward_lists_the_columns_of_0_and_1(counts_in):
    with pytest.raises(ValueError, match=r"reward='day_1'\n  reward='day_7'$"):
        counts_in("user,version,day_1,day_7\n5,A,1,0\n9,B,0,0\n12,B,1,1\n")


def test_each_type_of_ad_has_its_name_in_another_column(counts_in):
    text = "Ad,Headline 1,Impr.,Clicks\n --,Ring,800,30\n,Bells,700,20\nBanner,Hi,600,10\n"
    assert list(counts_in(text)[0]) == ["Ring", "Bells", "Banner"]


WORDS = ["oak,y,n,r", "elm,n,n,k", "oak,y,y,k", "elm,y,n,r", "oak,n,y,r", "elm,n,y,k"]


@pytest.mark.parametrize("header", ["", "kind,bark,leaf,root\n", "class,x,y,z\n", ",b,c,d\n"])
def test_a_table_of_words_keeps_its_header_and_all_its_rows(file, header):
    table = read_labelled(file(header + "\n".join(WORDS)), label=header[:5].split(",")[0] or "1")
    assert (table.labels, len(table.classes)) == (("elm", "oak"), 6)


def test_header_settles_a_doubtful_first_row(file):
    path = file("ash,y,n,w\n" + "\n".join(WORDS))
    with pytest.raises(ValueError, match=r"line 1.*header=True or header=False"):
        read_labelled(path, label="1")
    for none in (False, None):
        assert len(read_labelled(path, label="1", header=none).classes) == 7
    for first in (True, 0):
        assert len(read_labelled(path, label="ash", header=first).classes) == 6


def test_header_gives_the_row(file):
    path = file("ad,views,clicks\nall,1,1\n\nlook,impressions,clicks\nA,90,5\n")
    assert read_totals(path, header=2).labels == ("A",)
    for bad in (4, -1, "top"):
        with pytest.raises(ValueError, match=re.escape("a row's number from 0 to 3")):
            read_totals(path, header=bad)


def test_a_row_of_data_with_usual_words_is_not_the_header(counts_in):
    text = "who,side,what\n" + "".join(
        f"u{n}x,{side},{event}\n"
        for n, side in enumerate(["treatment", "control"] * 2)
        for event in ["view", "click"][: 1 + (n < 3)]
    )
    assert counts_in(text, arm="side")[0] == {"control": (1, 2), "treatment": (2, 2)}


def test_a_column_that_starts_blank_does_not_hide_the_header(counts_in):
    rows = "".join(f"{n},{'AB'[n % 2]},{int(n < 5)},{'x' * (n > 100)}\n" for n in range(600))
    counts, _ = counts_in("who,grp,done,coupon\n" + rows, arm="grp", reward="done")
    assert counts == {"A": (3, 300), "B": (2, 300)}


@pytest.mark.parametrize("other", ["% of total clicks", "Conversions from clicks"])
def test_a_heading_that_only_mentions_clicks(counts_in, other):
    assert counts_in(f"Ad,Impr.,{other},Interactions\nA,1000,60,30\n")[0] == {"A": (30, 1000)}


def test_a_leftover_number_is_not_the_arm_beside_an_id_that_may_be(file):
    rows = "".join(f"{n},{n % 3 + 50},{n % 5 + 1},{n % 2 + 7}\n" for n in range(12))
    with pytest.raises(ValueError, match="'shop_id', 'useful' could be the arm"):
        read_log(file("user_id,shop_id,stars,useful\n" + rows))


def test_an_arm_of_0_and_1_is_no_click_table(counts_in):
    assert counts_in("test,converted\n0,1\n1,0\n1,1\n")[0] == {"0": (1, 1), "1": (1, 2)}


def test_a_number_beside_the_ids_of_visitors_may_describe_them(counts_in):
    text = "visit_ref,pages,clicked\n" + "".join(f"v{n},{n % 3 + 1},{n % 2}\n" for n in range(12))
    with pytest.raises(ValueError, match=r"arm='pages'$"):
        counts_in(text)


@pytest.mark.parametrize(
    ("heading", "values"), [("offer", ["7 days", "30 days"]), ("model_id", "12"), ("cell", "FT")]
)
def test_the_arm_is_not_another_column_just_because_its_own_is_unusual(counts_in, heading, values):
    rows = [f"{values[n % 2]},{['free', 'pro'][n % 3 > 0]},{int(n < 5)}\n" for n in range(12)]
    with pytest.raises(ValueError, match=f"'{heading}'(,| or) 'plan'"):
        counts_in(f"{heading},plan,converted\n" + "".join(rows))


@pytest.mark.parametrize(("heading", "names"), [("Email", "Hi Yo"), ("Release", "1.2.0 1.3.0")])
def test_names_that_only_resemble_ids_or_dates(counts_in, heading, names):
    rows = "".join(f"{name},90,5\n" for name in names.split())
    assert list(counts_in(f"{heading},sent,opens\n{rows}")[0]) == names.split()


def test_a_version_that_never_changes_is_not_simply_the_arm(counts_in):
    with pytest.raises(ValueError, match="'version', 'group' could be the arm"):
        counts_in("version,group,converted\nv2,A,1\nv2,B,0\n")


def test_clicks_of_an_unknown_kind_do_not_outrank_the_outcome(counts_in):
    with pytest.raises(ValueError, match="'Unsubscribe clicks', 'Opens' could be the clicks"):
        counts_in("Subject,Sent,Opens,Unsubscribe clicks\nA,1000,250,5\n")


def test_a_name_left_blank_on_later_rows_does_not_make_another_arm(counts_in):
    with pytest.raises(ValueError, match=r"line 3.*the name of an arm"):
        counts_in("Ad,Headline,Day,Impr.,Clicks\nA,Hi,1,510,41\n,Hi,2,320,12\nB,Yo,1,990,20\n")
