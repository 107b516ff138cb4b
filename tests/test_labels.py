from hypothesis import given
from hypothesis import strategies as st

from bandit_envs.look.labels import shortened

START = "Ten things that nobody ever told you about buying a house in "


def test_a_label_keeps_the_words_in_which_it_differs():
    labels = [f"{START}{city} this {time}" for city in ("Rome", "Oslo") for time in ("May", "June")]
    assert shortened([*labels, "Short\none"], 30) == [
        "Ten things that…Rome…May",
        "Ten things that…Rome…June",
        "Ten things that…Oslo…May",
        "Ten things that…Oslo…June",
        "Short one",
    ]
    agents = [f"EpsilonGreedy(epsilon={e}, initial_value=0, ties=first)" for e in (0.1, 0.05)]
    assert shortened(agents, 38) == ["EpsilonGreedy(epsilon=0.1,…", "EpsilonGreedy(epsilon=0.05,…"]


@given(st.lists(st.text("ab ", max_size=60), max_size=8), st.integers(12, 40))
def test_labels_fit_and_stay_apart(endings, width):
    short = shortened([START + each for each in endings], width)
    assert len(set(short)) == len(endings)
    assert all(len(each.partition(" #")[0]) <= width for each in short)
