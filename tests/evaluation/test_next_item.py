import math

import pytest

from wordkiln.errors import ParameterError
from wordkiln.evaluation.next_item import evaluate_next_item

KNOWN = "abcd"
SESSIONS = ["ab", "abd", "aba", "bb", "ax", "xa", "c", ""]


def alphabetical(contexts, topn):
    return [[(key, 0.0) for key in KNOWN if key not in context][:topn] for context in contexts]


def test_from_the_last_item():
    # a → b is first, b → d third and b → a first; b → b is a repeat, and x is unknown.
    report = evaluate_next_item(alphabetical, KNOWN, SESSIONS, topn=2)
    assert (report.questions, report.covered, report.repeats) == (5, 3, 1)
    assert (report.hit_rate, report.mrr, report.coverage) == (2 / 5, 2 / 5, 3 / 5)


def test_from_the_whole_session():
    # Now d is second, and "aba" is a repeat too.
    report = evaluate_next_item(alphabetical, KNOWN, SESSIONS, topn=2, context="whole session")
    assert (report.questions, report.covered, report.repeats) == (4, 2, 2)
    assert (report.hit_rate, report.mrr) == (2 / 4, 1.5 / 4)


def test_no_questions_give_no_score():
    assert math.isnan(evaluate_next_item(alphabetical, KNOWN, ["a"]).hit_rate)


def test_an_unknown_context_is_refused():
    with pytest.raises(ParameterError, match="whole session"):
        evaluate_next_item(alphabetical, KNOWN, SESSIONS, context="all")
