"""How often the last item of a session is recommended, given the items before it."""

import math
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from wordkiln._core.checks import check_choice, whole_number

Context = Literal["last item", "whole session"]
CONTEXTS: tuple[Context, ...] = "last item", "whole session"
Recommender = Callable[[list[tuple[Any, ...]], int, bool], list[list[tuple[Any, float]]]]
"""From contexts, `topn` and `exclude` to (key, score) pairs for each context."""


@dataclass(frozen=True)
class NextItemReport:
    context: Context
    topn: int
    hit_rate: float
    """The share of questions whose answer is among the `topn`. NaN without questions."""
    mrr: float
    """The mean of 1 / the answer's rank, which is 0 beyond `topn`."""
    questions: int
    covered: int
    """Questions whose answer, and some of whose context, are known. The others count as misses."""
    repeats: int
    """Sessions that ask no question, because they end with the same item twice."""

    @property
    def coverage(self) -> float:
        return self.covered / max(1, self.questions)


def evaluate_next_item(
    recommend: Recommender,
    known: Container[Any],
    sessions: Iterable[Sequence[Any]],
    topn: int = 10,
    context: Context = "last item",
) -> NextItemReport:
    """Each session of two items or more asks for its last one, unless that repeats the one before.

    The item before is never offered. Earlier ones may be, so that both contexts get the same questions.

        evaluate_next_item(model.recommend, model.wv, Corpus("later_sessions.txt"))

    Args:
        recommend: A model's `recommend`, or any function like it.
        known: The keys that it knows.
        sessions: Lists of keys that were not trained on.
        topn: How many recommendations count.
        context: "last item" gives only the item before the answer, and "whole session" all before it.
    """
    topn = whole_number("topn", topn, 1)
    check_choice("context", context, CONTEXTS)
    first = -2 if context == "last item" else 0
    asked = [(tuple(session[first:-1]), session[-1]) for session in sessions if len(session) > 1]
    questions = [(before, answer) for before, answer in asked if answer != before[-1]]
    covered = [
        (before, answer)
        for before, answer in questions
        if answer in known and any(key in known for key in before)
    ]
    contexts = list(dict.fromkeys(before for before, _ in covered))
    offers = {
        before: [key for key, _ in pairs if key != before[-1]][:topn]
        for before, pairs in zip(contexts, recommend(contexts, topn + 1, False), strict=True)
    }
    ranks = [offers[before].index(answer) + 1 for before, answer in covered if answer in offers[before]]
    total = len(questions) or math.nan
    return NextItemReport(
        context,
        topn,
        hit_rate=len(ranks) / total,
        mrr=sum(1 / rank for rank in ranks) / total,
        questions=len(questions),
        covered=len(covered),
        repeats=len(asked) - len(questions),
    )
