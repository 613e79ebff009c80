"""Questions of the form "a is to b as c is to d"."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from wordkiln.errors import ParameterError
from wordkiln.evaluation.lexicon import Lexicon
from wordkiln.evaluation.question_files import Section, read_analogies
from wordkiln.formats.compression import Source

_MULTIPLIES = {"most_similar": False, "3CosAdd": False, "most_similar_cosmul": True, "3CosMul": True}
_MOST_WORDS = 4096  # Distinct question words at a time, which bounds memory.
_CANDIDATES = 1024  # Words of the vocabulary at a time, and
_QUESTIONS = 64  # questions at a time: their scores stay in the cache.


def evaluate_word_analogies(
    keys: Sequence[Hashable],
    vectors: np.ndarray,
    analogies: Source,
    restrict_vocab: int | None = 300000,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
    similarity_function: str = "most_similar",
) -> tuple[float, list[dict[str, Any]]]:
    """The accuracy, and the `correct` and `incorrect` questions of each section and then of all.

    Questions with an unknown word are left out, or count as wrong with `dummy4unknown`.
    """
    if similarity_function not in _MULTIPLIES:
        raise ParameterError(
            f"similarity_function must be one of {', '.join(_MULTIPLIES)}, not {similarity_function!r}."
        )
    lexicon = Lexicon(keys, vectors, restrict_vocab, case_insensitive)
    sections = grade(lexicon, read_analogies(analogies), dummy4unknown, _MULTIPLIES[similarity_function])
    correct, incorrect = ([q for s in sections for q in s[mark]] for mark in ("correct", "incorrect"))
    total = {"section": "Total accuracy", "correct": correct, "incorrect": incorrect}
    return len(correct) / max(1, len(correct) + len(incorrect)), [*sections, total]


def grade(
    lexicon: Lexicon, sections: list[Section], dummy4unknown: bool = False, multiply: bool = False
) -> list[dict[str, Any]]:
    graded: list[dict[str, Any]] = [{"section": s.name, "correct": [], "incorrect": []} for s in sections]
    homes = [home for home, section in zip(graded, sections, strict=True) for _ in section.questions]
    questions = [tuple(map(lexicon.fold, q)) for section in sections for q in section.questions]
    rows = lexicon.find(questions, 4)
    known = rows.min(axis=1) >= 0
    right = np.zeros(len(rows), bool)
    if known.any():
        right[known] = _answers_are_right(lexicon, rows[known], multiply)
    for home, question, is_known, is_right in zip(
        homes, questions, known.tolist(), right.tolist(), strict=True
    ):
        if is_known or dummy4unknown:
            home["correct" if is_right else "incorrect"].append(question)
    return graded


def _answers_are_right(lexicon: Lexicon, questions: np.ndarray, multiply: bool) -> np.ndarray:
    """For each (a, b, c, d) of rows, whether d scores best of all words but a, b and c.

    A score is made of three similarities, and questions share few words, so each similarity is computed once.
    """
    words, places = np.unique(questions, return_inverse=True)
    if len(words) > _MOST_WORDS:
        return np.concatenate(
            [_answers_are_right(lexicon, half, multiply) for half in np.array_split(questions, 2)]
        )
    a, b, c, _ = places.reshape(-1, 4).T
    _, first_use, pair = np.unique(a * len(words) + b, return_index=True, return_inverse=True)
    directions = lexicon.directions(words)
    combine = np.multiply if multiply else np.add

    def tables(candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How each candidate relates to each distinct (a, b), and to each word."""
        similar = directions @ lexicon.directions(candidates).T
        if not multiply:
            relations = similar[b[first_use]]
            return np.subtract(relations, similar[a[first_use]], out=relations), similar
        similar = (1 + similar) / 2
        return similar[b[first_use]] / (similar[a[first_use]] + 1e-6), similar

    def scores(relations: np.ndarray, similar: np.ndarray, batch: np.ndarray) -> np.ndarray:
        result = relations[pair[batch]]
        return combine(result, similar[c[batch]], out=result)

    # The questions' own words compete first: only among them is a candidate ever barred or right.
    is_own = np.isin(lexicon.first_form, words)
    own, others = np.flatnonzero(is_own), np.flatnonzero(~is_own)
    forms = lexicon.first_form[own]
    right = np.zeros(len(questions), bool)
    best = np.empty(len(questions), np.float32)
    relations, similar = tables(own)
    is_form = words[:, None] == forms
    for batch in _pieces(np.arange(len(questions)), _QUESTIONS):
        contest = scores(relations, similar, batch)
        contest[is_form[a[batch]] | is_form[b[batch]] | is_form[c[batch]]] = -np.inf
        best[batch] = contest.max(axis=1)
        right[batch] = (forms[contest.argmax(axis=1)] == questions[batch, 3]) & (best[batch] > -np.inf)

    # The other words can only spoil a right answer, and a question that is lost needs no more work.
    for candidates in _pieces(others, _CANDIDATES):
        relations, similar = tables(candidates)
        ceiling = combine(relations.max(axis=1)[pair], similar.max(axis=1)[c])
        for batch in _pieces(np.flatnonzero(right & (ceiling > best)), _QUESTIONS):
            right[batch] = scores(relations, similar, batch).max(axis=1) <= best[batch]
    return right


def _pieces(items: np.ndarray, size: int) -> list[np.ndarray]:
    return [items[start : start + size] for start in range(0, len(items), size)]
