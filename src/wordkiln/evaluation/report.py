"""One score for a file of either kind, with the share of it that the vocabulary covers."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wordkiln.evaluation.analogies import grade
from wordkiln.evaluation.correlation import spearman
from wordkiln.evaluation.lexicon import Lexicon
from wordkiln.evaluation.pairs import Compose, compare
from wordkiln.evaluation.question_files import read_either
from wordkiln.formats.compression import Source, name_of


@dataclass(frozen=True)
class Report:
    name: str
    measure: Literal["accuracy", "spearman"]
    score: float
    """Over the covered questions; NaN if they are too few."""
    covered: int
    questions: int
    sections: tuple["Report", ...] = ()

    @property
    def coverage(self) -> float:
        """The share of questions whose words are all known, from 0 to 1."""
        return self.covered / max(1, self.questions)


def evaluate_file(
    keys: Sequence[Hashable],
    vectors: np.ndarray,
    path: Source,
    restrict_vocab: int | None = 300000,
    *,
    case_insensitive: bool = True,
    encoding: str = "utf8",
    compose: Compose | None = None,
) -> Report:
    """Score the analogies or word pairs in `path`; its content tells which it holds.

    With `compose=wv.compose`, subword vectors are also scored on pairs with words that they have not seen.
    """
    lexicon = Lexicon(keys, vectors, restrict_vocab, case_insensitive)
    sections, pairs = read_either(path, encoding)
    if pairs:
        human, model = compare(lexicon, pairs, compose)
        return Report(name_of(path), "spearman", spearman(human, model).statistic, len(human), len(pairs))
    counts = [
        (len(marks["correct"]), len(marks["incorrect"]), len(section.questions))
        for section, marks in zip(sections, grade(lexicon, sections), strict=True)
    ]
    parts = tuple(_accuracy(s.name, *count) for s, count in zip(sections, counts, strict=True))
    right, wrong, asked = map(sum, zip(*counts, strict=True))
    return _accuracy(name_of(path), right, wrong, asked, parts)


def _accuracy(name: str, right: int, wrong: int, asked: int, sections: tuple[Report, ...] = ()) -> Report:
    covered = right + wrong
    return Report(name, "accuracy", right / covered if covered else math.nan, covered, asked, sections)
