import math

import pytest

from wordkiln.errors import ParameterError
from wordkiln.evaluation.next_item import evaluate_next_item

KNOWN = "abcd"
SESSIONS = ["ab", "abd", "aba", "bb", "ax", "xa", "c", ""]


def alphabetical(contexts, topn, exclude):
    """With d first after two items, so that the context shows."""
    assert not exclude
    return [[(key, 0.0) for key in (KNOWN if len(context) == 1 else "dabc")][:topn] for context in contexts]


def test_from_the_last_item():
    # a → b is first, b → d third and b → a first; b → b is a repeat, and x is unknown.
    report = evaluate_next_item(alphabetical, KNOWN, SESSIONS, topn=2)
    assert (report.questions, report.covered, report.repeats) == (5, 3, 1)
    assert (report.hit_rate, report.mrr, report.coverage) == (2 / 5, 2 / 5, 3 / 5)


def test_from_the_whole_session():
    # The same questions, but after ab, d is first and a second.
    report = evaluate_next_item(alphabetical, KNOWN, SESSIONS, topn=2, context="whole session")
    assert (report.questions, report.covered, report.repeats) == (5, 3, 1)
    assert (report.hit_rate, report.mrr) == (3 / 5, 2.5 / 5)


def test_no_questions_give_no_score():
    assert math.isnan(evaluate_next_item(alphabetical, KNOWN, ["a"]).hit_rate)


def test_an_unknown_context_is_refused():
    with pytest.raises(ParameterError, match="whole session"):
        evaluate_next_item(alphabetical, KNOWN, SESSIONS, context="all")
