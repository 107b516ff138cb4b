import numpy as np
import pandas as pd
import pytest

from bandit_envs.data import read_log, read_totals
from bandit_envs.problems.resampling import grouped_by_arm


def grouped(log):
    return grouped_by_arm(log.rows.arms, log.rows.rewards)


def counts(log):
    return np.bincount(log.rows.arms)


def by_arm(log):
    groups = np.split(grouped(log), counts(log).cumsum()[:-1])
    return {label: group.tolist() for label, group in zip(log.labels, groups, strict=True)}


@pytest.mark.parametrize(
    "text",
    [
        "ARM,Reward\nB,1\nA,0\nB,0\nA,1\n",
        "impression,variant,visits,clicked\n1,B,3,yes\n2,A,9,no\n3,B,1,no\n4,A,2,yes\n",
        "colour,bought\nB,1\nA,0\nB,0\nA,1\n",
        "B,1\nA,0\nB,0\nA,1\n",
        "B,True\nA,False\nB,False\nA,True\n",
        "arm,reward\nB,1\nA,0\nB,0\nA,1\nTotal,2\n",
        "arm,reward\nB,1\nA,0\nB,0\nA,1\n,2\n",
    ],
)
def test_logs_of_clicks(file, text):
    assert by_arm(read_log(file(text))) == {"A": [0, 1], "B": [1, 0]}
    assert read_totals(file(text)).rates.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    "labels",
    [
        ("-1", "2", "10"),
        ("007", "7", "10"),
        ("1.1", "1.10"),
        ("9007199254740992", "9007199254740993"),
        ("Ad 2", "Ad 10"),
        ("NA", "None", "null"),
        ("A", "Total Recall"),
    ],
)
def test_ids_stay_as_written_and_sort_naturally(file, labels):
    text = "arm,reward\n" + "".join(f"{label},1\n{label},0\n" for label in reversed(labels))
    assert read_log(file(text)).labels == labels


@pytest.mark.parametrize(
    ("text", "rewards"),
    [
        ("arm,reward\nA,1.234\nA,-2\n", [1.234, -2]),
        ("arm;reward\nA;1.234\nA;2,5\n", [1234, 2.5]),
        ("arm;reward\nA;1.234\nA;2.5\n", [1.234, 2.5]),
        ("arm;reward;cost\nA;1.234;0,5\nA;2;1\n", [1234, 2]),
        ('arm,revenue\nA,"$1,234.50"\nA,$0\n', [1234.5, 0]),
    ],
)
def test_the_file_settles_its_decimal_mark(file, text, rewards):
    assert grouped(read_log(file(text))).tolist() == rewards


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm;reward\nA;2\nA;1.234\n", "line 3, column 2.*may be 1.234 or 1234"),
        ("arm;reward\nA;2,5\nA;3.5\n", "line 3, column 2.*'3.5'"),
        ("arm,reward\nA,1\nA,inf\n", "line 3, column 2.*finite"),
        ("arm,reward\nA,1\nA,\n", "line 3, column 2.*an empty cell"),
        ("arm,reward\nA,1\n,0\nB,1\n", "line 3, column 1.*name of an arm"),
        ("arm,click,reward\nA,1,0\n", "'click', 'reward'.*Pass reward="),
        ("experiment,arm,reward\nx,A,1\ny,A,0\n", "2 separate tests"),
    ],
)
def test_bad_logs(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_log(file(text))


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
def test_a_long_log_of_revenue(tmp_path, separator, decimal):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"item_id": rng.integers(300, size=70_000), "reward": rng.normal(size=70_000).round(3)}
    )
    path = tmp_path / "long.csv"
    frame.to_csv(path, sep=separator, decimal=decimal)
    with path.open("a") as end:
        end.write(f"\n70000{separator}299{separator}1 234{decimal}5\n")
    log = read_log(path)
    assert log.labels == tuple(map(str, range(300)))
    assert grouped(log).tolist() == [*frame.sort_values("item_id", kind="stable").reward, 1234.5]


def test_an_array_of_arms_and_rewards():
    assert by_arm(read_log([[5, 1], [7, 0], [5, 0], [9, 1]])) == {"5": [1, 0], "7": [0], "9": [1]}


def test_the_open_bandit_log(shared_data):
    log = read_log(shared_data / "open_bandit_random_men.csv")
    assert (len(log.labels), grouped(log).sum(), counts(log).min()) == (34, 46, 249)
    assert "10,000 rows, 34 arms; arm from 'item_id', reward from 'click'" in log.report


def test_ids_far_down_a_file_stay_as_written(file):
    text = "arm,click\n" + "7,1\n12,0\n" * 2000 + "007,1\n"
    assert read_log(file(text)).labels == ("007", "7", "12")


def test_a_dash_near_the_top_does_not_change_how_later_numbers_are_read(file):
    rows = "".join(f"A;{n % 999 + 1}.000;0,5\n" for n in range(999))
    log = read_log(file("arm;revenue;cost\nA;--;0,5\n" + rows * 300))
    assert log.rows.rewards[-1] == 999_000


def test_a_thousands_point_far_down_a_column_of_whole_numbers(file):
    text = "arm;reward;cost\n" + "".join(f"A;{n % 1000};0,5\n" for n in range(2000))
    assert grouped(read_log(file(text + "A;1.000;0,5\n")))[-2:].tolist() == [999, 1000]


def test_numbers_among_text_owe_nothing_to_its_decimal_mark():
    frame = pd.DataFrame({"arm": "A", "reward": [1.234, "2,5", 3]})
    assert grouped(read_log(frame)).tolist() == [1.234, 2.5, 3]


def test_a_log_of_several_blocks_keeps_each_arms_order():
    arms = np.random.default_rng(0).integers(3, size=300_000)
    log = read_log(pd.DataFrame({"arm": arms, "reward": np.arange(len(arms))}))
    np.testing.assert_array_equal(grouped(log), np.argsort(arms, kind="stable"))
    np.testing.assert_array_equal(counts(log), np.bincount(arms))


def test_a_file_large_enough_for_pandas_to_split_between_cores(file):
    def rows(arm):
        return f"{arm};1.000;0,5;{'x' * 50}\r\n" * 50_000

    text = "Report\r\narm;reward;cost;note\r\n" + rows("7") + "\r\n" + rows("007")
    log = read_log(file(text + "Total;100.000.000\r\n", "utf-8-sig"))
    assert (log.labels, counts(log).tolist()) == (("007", "7"), [50_000, 50_000])
    assert set(grouped(log)) == {1000}
    with pytest.raises(ValueError, match="line 100004, column 2"):
        read_log(file(text + "7;oops\r\n"))
    with pytest.raises(ValueError, match="line 100004, column 5"):
        read_log(file(text + "7;1;2;3;4\r\n"))
