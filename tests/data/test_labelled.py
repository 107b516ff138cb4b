import numpy as np
import pandas as pd
import pytest

from bandit_envs.data import read_labelled


def test_numbers_stay_and_text_becomes_one_hot(file):
    text = (
        "Patient ID;Weight;Smoker;Region;Dose\n"
        "p1;70,5;yes;NA;10\np2;82;no;EU;2\np3;64,25;no;NA;10\n"
    )
    table = read_labelled(file(text), label="dose")
    assert table.feature_names == ("Weight", "Smoker", "Region=EU", "Region=NA")
    assert table.features.tolist() == [[70.5, 1, 0, 1], [82, 0, 1, 0], [64.25, 0, 0, 1]]
    assert (table.labels, table.classes.tolist()) == (("2", "10"), [1, 0, 1])
    assert (table.features.dtype, table.classes.dtype) == (np.float32, np.int32)
    assert "set aside 1 index column ('Patient ID')" in table.report


def test_a_file_with_no_header_names_its_label_by_place(file):
    table = read_labelled(file("5.1,3.5,setosa\n7.0,3.2,other\n4.9,3.0,setosa\n"), label="3")
    assert (table.features.shape, table.classes.tolist()) == ((3, 2), [1, 0, 1])


def test_a_table_of_words_alone(file):
    table = read_labelled(file("class,cap,odour\np,x,foul\ne,b,none\ne,x,none\n"))
    assert table.feature_names == ("cap=b", "cap=x", "odour=foul", "odour=none")


def test_numbered_features_and_many_categories(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 200)).round(2))
    frame = frame.assign(town=[f"t{row % 100}" for row in range(600)], y=[0, 1] * 300)
    frame.to_csv(tmp_path / "wide.csv", index=False)
    features = read_labelled(tmp_path / "wide.csv").features
    np.testing.assert_array_equal(features[:, :200], frame.iloc[:, :200].astype(np.float32))
    np.testing.assert_array_equal(features[:, 200:], np.tile(np.eye(100), (6, 1)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n5,2,3\n4,5,6\n", "Pass label=.*'a', 'b', 'c'"),
        ("a,label\n1,x\noops,y\n3,x\n", r"line 3, column 1 \('a'\).*'oops'"),
        ("a,label\nNA,x\nNA,y\n", "no feature column"),
        ("a,label\n1,x\n1e60,y\n", "line 3, column 1.*finite"),
        ("a,label\n1,x\n2,x\n", "only one class"),
        ("a,label\n1,0.1\n2,0.2\n3,0.3\n4,0.4\n", "'label' has 4 different values.*label="),
        ("who,label\nAl,x\nBo,y\nCy,x\nDi,y\n", "'who' has 4 different values.*ids"),
        ("label\nx\ny\n", "no feature column"),
    ],
)
def test_bad_tables(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_labelled(file(text))


@pytest.mark.parametrize("gap", ["", "?", "NA", "NaN"])
def test_gaps_are_filled_or_set_aside_and_counted(file, gap):
    text = f"a,b,c,label\n1,{gap},oak,x\n{gap},{gap},elm,y\n3,2,oak,x\n8,{gap},,y\n5,1,elm,{gap}\n"
    table = read_labelled(file(text))
    assert table.feature_names == ("a", "c=blank", "c=elm", "c=oak")
    assert (table.features[:, 0].tolist(), table.labels) == ([1, 3, 3, 8], ("x", "y"))
    for note in (
        "1 row with no label",
        "1 nearly empty column ('b')",
        "1 gap in 'a'",
        "1 gap in 'c'",
    ):
        assert note in table.report


@pytest.mark.parametrize("labels", [("+", "-"), ("EMEA", "NA"), ("hard", "none"), ("alt", "null")])
def test_classes_that_look_like_gaps(file, labels):
    assert read_labelled(file("a,label\n1,{}\n2,{}\n".format(*labels))).labels == labels


def test_a_footnote_is_no_class(file):
    table = read_labelled(file("class,a,b\noak,1,x\nelm,2,y\nSource: our survey\n"))
    assert (table.labels, "1 row with no features" in table.report) == (("elm", "oak"), True)


def test_grades_that_mix_numbers_and_words(file):
    table = read_labelled(file("doors,label\n" + "2,x\n3,y\n4,x\n5more,y\n" * 5))
    assert table.feature_names == ("doors=2", "doors=3", "doors=4", "doors=5more")


@pytest.mark.parametrize("several", ["4; 8", "1 or 2", "3;4;8", "4|8", "10 - 19"])
def test_a_column_of_codes_is_a_category(several):
    codes = [str(row % 12) for row in range(60)] + [several]
    table = read_labelled(pd.DataFrame({"reason": codes, "label": np.arange(61) % 2}))
    assert f"reason={several}" in table.feature_names
    assert table.features.shape == (61, 13)
