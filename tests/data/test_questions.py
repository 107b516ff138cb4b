"""A table that could be read in several ways gets a question, and each answer can be pasted."""

import pickle
import shlex

import pandas as pd
import pytest

from bandit_envs.data import Question, read_totals
from bandit_envs.experiments import advise  # which the pasted calls need

LONG = "".join(f"{'AB'[n % 2]},{n % 5 + 1},{int(n % 3 == 0)}\n" for n in range(24))
#: For each table, the clicks and impressions of the first variant under each answer.
ANSWERS = {
    "look,tone,impressions,clicks\nred,Hi,90,5\ntan,Yo,80,6\n": [(5, 90), (5, 90)],
    "ad,ad,impressions,clicks\nred,Hi,90,5\ntan,Yo,80,6\n": [(5, 90), (5, 90)],
    "ad,seen,hit,cost\nA,90,5,7\nB,80,6,9\n": [(5, 90)],
    "ad,impressions,ctr\nA,1000,0.8\nB,1000,0.3\n": [(8, 1000), (800, 1000)],
    "ad,shop,impressions,clicks\nA,x,90,5\nB,x,9,1\nA,y,10,1\nB,y,9,2\n": [(6, 100), (5, 90)],
    "ad,day,views,clicks\nA,1,100,5\nA,2,200,9\nA,3,300,15\n": [(15, 300), (29, 600)],
    "ad,users,conversions\nA,90,5\nB,80,6\nMixed,9,4\n": [(5, 90), (5, 90)],
    "user,ad,event\n1,A,view\n1,A,like\n2,A,view\n2,A,share\n1,A,share\n": [(1, 2), (2, 2)],
    "ad,views,clicks\n" + LONG: [(4, 12), (4, 34)],
    "date,ad,assigned,converted\n1,A,900,90\n1,B,100,15\n": [(90, 900)],
    "ad,customers,page views,conversions\nA,90,400,5\nB,80,100,6\n": [(5, 90), (5, 400)],
    "campaign,saw_banner,converted\nx,0,0\nx,1,1\ny,1,1\ny,0,1\n": [(1, 2), (1, 2)],
    "user_id,treatment,churn\n5,0,1\n7,1,0\n9,0,0\n": [(1, 2)],
    "was_mailed,came_back\n0,1\n1,1\n0,0\n1,1\n": [(2, 4), (0, 1), (1, 2)],
}


@pytest.mark.parametrize("text", ANSWERS)
def test_each_answer_can_be_pasted_into_python(file, text):
    with pytest.raises(Question) as asked:
        advise(file(text))
    answers = [eval(line.strip()) for line in str(asked.value).splitlines()[1:]]
    assert [(each.clicks[0], each.impressions[0]) for each in answers] == ANSWERS[text]
    assert str(pickle.loads(pickle.dumps(asked.value))) == str(asked.value)


def test_only_advise_offers_to_take_every_test():
    table = pd.DataFrame({"test": [7, 8], "ad": "A", "impressions": 90, "clicks": 5})
    with pytest.raises(Question, match=r"advise\(data, finished=True, by='test'\)$"):
        advise(table, finished=True)
    with pytest.raises(Question, match=r"where='test=8'$"):
        read_totals(table)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "start",
    [("advise",), ("compare", "ThumbnailBandit-v0", "--agent", "random", "--runs", 2, "--data")],
)
def test_each_answer_can_be_pasted_into_a_shell(file, command, start):
    rows = "".join(
        f"{site},{test},{ad},90,5\n" for site in "xy" for test in ("it's $5", 8) for ad in "AB"
    )
    path = file("site,test id,ad,impressions,clicks\n" + rows, name="my file.csv")
    given = ["--where", "site=x"] if start == ("advise",) else ["--set", "where=site=x"]
    program, *words = shlex.split(command(*start, path, *given).stderr.splitlines()[1])
    done = command(*words)
    assert (program, done.returncode) == ("bandit-envs", 0)
    assert "2 rows, 2 arms" in done.stderr
    assert 'is not "it\'s $5"' in done.stderr


@pytest.mark.parametrize("bucket", ["$multiple", "(not set)", "__multiple__", "Unassigned"])
def test_a_platforms_leftover_bucket_is_no_variant(counts_in, bucket):
    counts, report = counts_in(f"variant,users,conversions\nA,90,5\n{bucket},9,4\nB,80,6\n")
    assert counts == {"A": (5, 90), "B": (6, 80)}
    assert f"set aside 1 row of {bucket!r}" in report
    assert counts_in(f"variant,click\nA,1\n{bucket},1\nB,0\n")[0] == {"A": (1, 1), "B": (0, 1)}


@pytest.mark.parametrize(
    "text",
    [
        "old,new\n1,0\n0,1\n0,1\n",
        "user_id;old;new\n17;yes;no\n23;no;yes\n29;no;yes\n",
        "old,new\n1,0\n0,1\n0,1\n1,2\n",
    ],
)
def test_a_column_for_each_variant(counts_in, text):
    assert counts_in(text, **{"wide": True} if "1,2" in text else {})[0] == {
        "old": (1, 3),
        "new": (2, 3),
    }


def test_columns_of_unequal_length_and_of_amounts(file, counts_in):
    assert counts_in("A,B\n1,0\n0,1\n0,\n1,\n")[0] == {"A": (2, 4), "B": (1, 2)}
    assert advise(file("A,B\n1.5,0\n2,7\n0,\n"), wide=True).clicks.tolist() == [3.5, 7]


@pytest.mark.parametrize(
    "header",
    [
        "date,control_visitors,control_conversions,variant_visitors,variant_conversions",
        "Day,Impressions A,Clicks A,Impressions B,Clicks B",
        "day,n_old,conv_old,n_new_page,conv_new_page",
    ],
)
def test_variants_side_by_side_are_named(counts_in, header):
    with pytest.raises(ValueError, match=r"side by side.*a row for each variant"):
        counts_in(f"{header}\n1,900,50,800,60\n2,900,40,800,70\n")


@pytest.mark.parametrize(
    "header",
    ["group,converted,n", "Variant,Outcome,Users", "ad,clicked,freq", "group,converted,size"],
)
@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("Yes", "No"), ("Bought", "Left")])
def test_counts_by_outcome_are_named(counts_in, header, yes, no):
    with pytest.raises(ValueError, match=r"a row for each outcome.*Pivot"):
        counts_in(f"{header}\nA,{yes},31\nA,{no},969\nB,{yes},58\nB,{no},942\n")


@pytest.mark.parametrize("outcome", ["Converted", "Conversions", "purchased", "clicks"])
@pytest.mark.parametrize("views", ["Page Views", "sessions", "visits"])
def test_a_visitors_views_are_not_impressions(counts_in, outcome, views):
    text = f"User ID,Group,{views},{outcome}\n7,A,4,1\n9,A,2,0\n12,B,30,1\n"
    assert counts_in(text)[0] == {"A": (1, 2), "B": (1, 1)}


def test_failures_are_not_offered_as_the_impressions(counts_in):
    for header in ("variant,failures,successes", "group,False,True", "group,0,1"):
        with pytest.raises(ValueError, match=r"counts the failures.*\.$"):
            counts_in(f"{header}\nA,4500,500\nB,4400,600\n")


@pytest.mark.parametrize("total", ["Clicks", "Total clicks", "Click rate"])
def test_people_click_once(counts_in, total):
    assert counts_in(f"Subject,Delivered,{total},Unique Clicks\nA,900,70,40\n")[0] == {
        "A": (40, 900)
    }
    assert counts_in("Ad,Impressions,Clicks,Unique Clicks\nA,900,70,40\n")[0] == {"A": (70, 900)}
