"""Pairs of words whose similarity people have scored."""

from collections.abc import Hashable, Sequence

import numpy as np

from wordkiln.errors import FormatError
from wordkiln.evaluation.correlation import Correlation, pearson, spearman
from wordkiln.evaluation.lexicon import Lexicon
from wordkiln.evaluation.question_files import Pair, read_pairs
from wordkiln.formats.atomic import StrPath


def evaluate_word_pairs(
    keys: Sequence[Hashable],
    vectors: np.ndarray,
    pairs: StrPath,
    delimiter: str | None = "\t",
    encoding: str = "utf8",
    restrict_vocab: int | None = 300000,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
) -> tuple[Correlation, Correlation, float]:
    """Pearson's and Spearman's correlation with people's scores, and the percentage of unknown pairs.

    Pairs with an unknown word are left out, or have similarity 0 with `dummy4unknown`.
    """
    lexicon = Lexicon(keys, vectors, restrict_vocab, case_insensitive)
    judged = read_pairs(pairs, delimiter, encoding)
    human, model = compare(lexicon, judged)
    unknown = 100 * (len(judged) - len(human)) / len(judged)
    if dummy4unknown:
        human, model = compare(lexicon, judged, dummy4unknown=True)
    if len(human) < 2:
        raise FormatError(
            f"The vocabulary covers {len(human)} of the {len(judged)} pairs in {pairs}; two are needed."
        )
    return pearson(human, model), spearman(human, model), unknown


def compare(
    lexicon: Lexicon, pairs: list[Pair], dummy4unknown: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """People's scores and the vectors' cosines."""
    rows = lexicon.find([(lexicon.fold(pair.first), lexicon.fold(pair.second)) for pair in pairs], 2)
    known = (rows >= 0).all(axis=1)
    first, second = (lexicon.directions(column, np.float64) for column in rows[known].T)
    # Rounded to float32, so that all pairs of a word with itself tie at exactly 1.
    cosines = np.zeros(len(pairs), np.float32)
    cosines[known] = np.einsum("ij,ij->i", first, second)
    counted = known | dummy4unknown
    return np.array([pair.score for pair in pairs])[counted], cosines[counted]
