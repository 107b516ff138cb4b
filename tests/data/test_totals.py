import numpy as np
import pandas as pd
import pytest

from bandit_envs.data import read_totals

HEADER = "variant,impressions,clicks\n"
TWO = {"A": (12000, 504), "B": (8000, 240)}


def counts(totals):
    pairs = zip(totals.impressions.tolist(), totals.clicks.tolist(), strict=True)
    return dict(zip(totals.labels, pairs, strict=True))


@pytest.mark.parametrize("form", ["clean", "ad_report_utf16", "rate_only", "daily_semicolon"])
def test_sample_forms(forms, form):
    totals = read_totals(forms / f"totals_{form}.csv")
    assert totals.labels == ("Sunset", "Café close-up", "Big red text")
    assert list(counts(totals).values()) == [(12000, 504), (8000, 240), (10000, 450)]
    np.testing.assert_allclose(totals.rates, [0.042, 0.03, 0.045])


EXPORTS = {
    "YouTube Studio": (
        "Content,Video title,Video publish time,Duration,Views,Watch time (hours),Impressions,"
        "Impressions click-through rate (%)\n"
        "Total,,,,2100,51.2345,25000,3.72\n"
        'a1B-x,A,"Mar 1, 2026",612,900,20.1,12000,4.2\n'
        '-c2Dy,B,"Mar 2, 2026",300,400,11.5,8000,3\n'
        'e3F_z,Unlisted,"Mar 3, 2026",30,1,0.01,0,\n'
        "Showing top 500 results\n"
    ),
    "Google Ads": (
        'Ad report\n"March 1, 2026 - March 7, 2026"\n'
        "Ad status,Headline 1,Headline 2,Campaign,Ad group,Clicks,Impr.,CTR,Avg. CPC,"
        "Impr. (Top) %,Conversions,Conv. rate\n"
        'Enabled,A,Buy now,Spring,Shoes,504,"12,000",4.20%,0.31,80.00%,3.00,0.60%\n'
        'Paused,B,Buy now,Spring,Shoes,240,"8,000",3.00%,0.29,< 10%,1.00,0.42%\n'
        'Total: Ads, --, --, --, --,744,"20,000",3.72%,0.30, --,4.00,0.54%\n'
        'Total: Account, --, --, --, --,900,"26,000",3.46%,0.30, --,5.00,0.56%\n'
        "Total: Display, --, --, --, --,0,0, --, --, --,0.00,0.00%\n"
    ),
    "German Excel": "Anzeige;Impressionen;Klicks\nA;12.000;504\nB;8.000;240\nGesamt;20.000;744\n",
    "French Excel": "Annonce;Impr.;CTR\nA;12\u202f000;4,20\xa0%\nB;8\u202f000;3,00\xa0%\n",
    "Excel subtotals": (
        "Variant,Day,Impressions,Clicks\nA,Mon,7000,300\nA,Tue,5000,204\nA Total,,12000,504\n"
        "B,Mon,8000,240\nB Total,,8000,240\nGrand Total,,20000,744\n"
    ),
    "a total for each variant": (
        "Variant,Date,Impressions,Clicks\nA,1 Mar,7000,300\nA,2 Mar,5000,204\nA,Total,12000,504\n"
        "B,1 Mar,8000,240\nB,Total,8000,240\n"
    ),
    "daily rates": "ad,date,impressions,CTR\nA,1/3,2000,0.002\nA,2/3,10000,0.05\nB,1/3,8000,0.03\n",
    "an unnamed total": HEADER + "A,12000,504\nB,8000,240\n,20000,744\n",
    "all ads": HEADER + "All ads,20000,744\nA,12000,504\nB,8000,240\n",
    "exponents": HEADER + "A,1.200E+04,504\nB,8.000E+03,240\n",
    "units": HEADER + ",-,-\nA,12000,504\nB,8000,240\n",
    "no header": "A,504,12000\nB,240,8000\n",
    "rates and no header": "A,12000,0.042\nB,8000,0.03\n",
    "other names": "Colour,Visitors,Conversions\nA,12000,504\nB,8000,240\n",
}


@pytest.mark.parametrize("export", EXPORTS)
def test_exports(file, export):
    unseen = {"Unlisted": (0, 0)} if export == "YouTube Studio" else {}
    assert counts(read_totals(file(EXPORTS[export]))) == TWO | unseen


@pytest.mark.parametrize(
    "name", ["Total Recall", "Totally new", "Total: Eclipse", "Total", "All", "NA", "None", "null"]
)
def test_a_variant_with_an_awkward_name_is_a_variant(file, name):
    totals = read_totals(file(f"{HEADER}A,12000,504\nB,8000,240\n{name},9000,300\n"))
    assert counts(totals) == TWO | {name: (9000, 300)}


def test_a_variant_that_happens_to_equal_the_sum_is_a_variant(file):
    assert len(read_totals(file(HEADER + "A,100,10\nB,200,20\nC,300,30\n")).labels) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "A,100,5\nB,10,11\n", r"line 3, column 3 \('clicks'\): more clicks \(11\)"),
        (HEADER + "A,,5\nB,10,1\n", "line 2, column 2.*an empty cell"),
        (HEADER + "A,100,\nB,10,\n", "'clicks' is blank"),
        (HEADER + "A,NaN,NaN\nB,10,1\n", "line 2, column 2.*'NaN'"),
        (HEADER + "A,100,-5\n", "line 2, column 3.*'-5'"),
        (HEADER + "A,100.5,5\n", "line 2, column 2.*whole number"),
        (HEADER + "A,100,5\n,10,1\n", "line 3, column 1.*name of an arm"),
        (HEADER + "A,900.000,12.000\n", "line 2, column 2.*may be 900 or 900000"),
        ("ad,impressions,ctr\nA,100,0.8\nB,100,0.3\n", r"\(0.8%\) or a fraction \(80%\)"),
        ("ad,impressions,ctr\nA,100,140%\n", "line 2.*0% to 100%"),
        ("ad,variant,impressions,clicks\nx,A,9,1\n", "'ad', 'variant'.*Pass arm="),
        ("ad,impressions,clicks,link clicks\nA,9,2,1\n", "'clicks', 'link clicks'.*Pass clicks="),
        ("ad,seen,hit,cost\nA,9,2,5\n", "pass impressions=.*'ad', 'seen', 'hit', 'cost'"),
        ("impressions,clicks,views\n9,2,5\n8,1,4\n", "Pass arm="),
        ("arm,reward\nA,1\nB,2.5\n", "line 3.*LogReplay-v0"),
    ],
)
def test_bad_files(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_totals(file(text))


@pytest.mark.parametrize(("heading", "rate"), [("ctr (%)", 0.008), ("ctr (fraction)", 0.8)])
def test_the_heading_settles_the_unit_of_a_rate(file, heading, rate):
    totals = read_totals(file(f"ad,impressions,{heading}\nA,1000,0.8\n"))
    assert totals.rates == pytest.approx([rate])


@pytest.mark.parametrize(("percent", "rate"), [(True, 0.008), (False, 0.8)])
def test_an_option_settles_the_unit_of_a_rate(file, percent, rate):
    totals = read_totals(file("ad,impressions,ctr\nA,1000,0.8\n"), percent=percent)
    assert totals.rates == pytest.approx([rate])


def test_columns_named_outright(file):
    path = file("Look,Words,Seen,Hit\nred,Hi,12000,504\nred,Yo,8000,240\n")
    for arm in (["look", "words"], "look,words"):
        totals = read_totals(path, arm=arm, impressions="SEEN", clicks="hit")
        assert totals.labels == ("red / Hi", "red / Yo")
    with pytest.raises(ValueError, match=r"arm= names 'lok'.*'Look'"):
        read_totals(path, arm="lok", impressions="Seen", clicks="Hit")


def test_variants_with_no_impressions(file):
    path = file(HEADER + "A,12000,504\nNew,0,0\nB,8000,240\n")
    assert counts(read_totals(path)) == TWO | {"New": (0, 0)}


def test_variants_in_the_index_of_a_frame():
    frame = pd.DataFrame({"impressions": [12000, 8000], "clicks": [504, 240]}, index=["A", "B"])
    assert counts(read_totals(frame)) == TWO
    assert counts(read_totals(frame.rename_axis("variant"))) == TWO


TESTS = """test_id,headline,image,impressions,clicks
7,Hi,cat,100,5
7,Hi,dog,100,6
7,Yo,cat,100,7
8,Hi,cat,50,1
"""


@pytest.mark.parametrize(
    "where",
    [{"test_id": 7}, {"Test ID": "7"}, {"test_id": 7.0}, "test_id=7", "test_id = 07", "7", 7],
)
def test_where_picks_a_test_and_images_tell_variants_apart(file, where):
    expected = {"Hi / cat": (100, 5), "Hi / dog": (100, 6), "Yo": (100, 7)}
    for source in (file(TESTS), pd.read_csv(file(TESTS))):
        assert counts(read_totals(source, where=where)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "2 separate tests.*\n  where='test_id=7'"),
        ({"where": 7, "arm": "headline"}, r"differ in 'image'.*\n  arm=\['headline', 'image'\]"),
        ({"where": "test_id=9"}, "'9'.*holds '7', '8'"),
        ({"where": "tst=7"}, "where= names 'tst'"),
    ],
)
def test_tests_and_images_are_never_merged(file, options, message):
    with pytest.raises(ValueError, match=message):
        read_totals(file(TESTS), **options)


@pytest.mark.parametrize(("column", "one", "two"), [("look", "red", "tan"), ("campaign_id", 5, 8)])
def test_another_column_that_splits_a_variant_needs_a_decision(file, column, one, two):
    path = file(f"ad,{column},impressions,clicks\nA,{one},100,5\nA,{two},100,6\nB,9,50,1\n")
    with pytest.raises(ValueError, match=rf"differ in '{column}'.*\n.*\n  arm=\['ad'\]"):
        read_totals(path)
    assert counts(read_totals(path, arm="ad")) == {"A": (200, 11), "B": (50, 1)}


def test_upworthy_tests_keep_every_headline_and_image_apart(shared_data):
    frame = pd.read_csv(shared_data / "upworthy_tests.csv")
    tests = list(frame.groupby("clickability_test_id"))[::12]
    for _, test in tests:
        parts = [test.headline.str.strip(), test.eyecatcher_id.fillna("")]
        expected = test.groupby(parts, sort=False)[["impressions", "clicks"]].sum()
        assert list(counts(read_totals(test)).values()) == list(map(tuple, expected.to_numpy()))
    key, test = tests[0]
    from_file = read_totals(shared_data / "upworthy_tests.csv", where=key)
    assert counts(from_file) == counts(read_totals(test))


def test_a_log_is_summed(shared_data):
    totals = read_totals(shared_data / "headline_log.csv")
    assert counts(totals) == {"1": (3756, 40), "2": (3694, 24), "3": (3763, 38), "4": (3737, 17)}


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("asset", "uploads/2024/cat.png", "uploads/2024/dog.png"),
        ("promo", "Spring 2024", "Fall 2024"),
        ("layout", "1", "2"),
    ],
)
def test_rows_that_differ_in_more_than_a_date_are_not_merged(file, heading, first, second):
    text = (
        f"headline,{heading},impressions,clicks\nHi,{first},90,5\nHi,{second},80,3\nHo,{first},70,1"
    )
    with pytest.raises(ValueError, match=f"differ in '{heading}'"):
        read_totals(file(text))


def test_campaigns_in_a_log_are_not_pooled_unasked(file):
    path = file("ad,campaign,click\nA,spring,1\nA,fall,0\nB,spring,0\n")
    with pytest.raises(ValueError, match="differ in 'campaign'"):
        read_totals(path)
    assert counts(read_totals(path, arm="ad")) == {"A": (2, 1), "B": (1, 0)}


@pytest.mark.parametrize("heading", ["Conversion %", "Clicks (%)", "signup rate"])
def test_whole_percentages_are_not_counts(file, heading):
    path = file(f"variant,visitors,{heading}\nA,1000,5\nB,2000,3\n")
    assert read_totals(path, clicks=heading).rates.tolist() == [0.05, 0.03]


@pytest.mark.parametrize(
    "rows",
    [
        "Average,10000,372\nTotal,20000,744",
        "All ads,20000,744\nTotal,20000,744",
        "Results from 2 ads,20000,744",
    ],
)
def test_several_summary_rows(file, rows):
    assert counts(read_totals(file(f"{HEADER}A,12000,504\nB,8000,240\n{rows}\n"))) == TWO
