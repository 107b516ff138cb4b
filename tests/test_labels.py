from hypothesis import given
from hypothesis import strategies as st

from bandit_envs.look.labels import shortened

START = "Ten things that nobody ever told you about buying a house in "


def test_a_label_keeps_the_words_in_which_it_differs():
    labels = [
        f"{START}Rome, and what to do next",
        f"{START}Oslo, and what to do next",
        "Short\none",
    ]
    assert shortened(labels, 30) == [
        "Ten…a house in Rome, and what…",
        "Ten…a house in Oslo, and what…",
        "Short one",
    ]


@given(st.lists(st.text("ab ", max_size=60), max_size=8), st.integers(12, 40))
def test_labels_fit_and_stay_apart(endings, width):
    short = shortened([START + each for each in endings], width)
    assert len(set(short)) == len(endings)
    assert all(len(each.partition(" #")[0]) <= width for each in short)
