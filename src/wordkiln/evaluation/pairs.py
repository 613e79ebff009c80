"""Pairs of words whose similarity people have scored."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from wordkiln.errors import FormatError
from wordkiln.evaluation.correlation import Correlation, pearson, spearman
from wordkiln.evaluation.lexicon import Lexicon
from wordkiln.evaluation.question_files import Pair, read_pairs
from wordkiln.formats.compression import Source, name_of
from wordkiln.method.search import unit

Compose = Callable[[list[str]], tuple[np.ndarray, np.ndarray]]
"""`KeyedVectors.compose`: vectors for unseen words, and whether each got one."""


def evaluate_word_pairs(
    keys: Sequence[Hashable],
    vectors: np.ndarray,
    pairs: Source,
    delimiter: str | None = "\t",
    encoding: str = "utf8",
    restrict_vocab: int | None = 300000,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
    *,
    compose: Compose | None = None,
) -> tuple[Correlation, Correlation, float]:
    """Pearson's and Spearman's correlation with people's scores, and the percentage of unknown pairs.

    Pairs with an unknown word are left out, or have similarity 0 with `dummy4unknown`.
    """
    lexicon = Lexicon(keys, vectors, restrict_vocab, case_insensitive)
    judged = read_pairs(pairs, delimiter, encoding)
    human, model = compare(lexicon, judged, compose)
    unknown = 100 * (len(judged) - len(human)) / len(judged)
    if dummy4unknown:
        human, model = compare(lexicon, judged, compose, dummy4unknown=True)
    if len(human) < 2:
        raise FormatError(
            f"The vocabulary covers {len(human)} of the {len(judged)} pairs in {name_of(pairs)}; "
            "two are needed."
        )
    return pearson(human, model), spearman(human, model), unknown


def compare(
    lexicon: Lexicon, pairs: list[Pair], compose: Compose | None = None, dummy4unknown: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """People's scores and the vectors' cosines."""
    words = list(dict.fromkeys(word for pair in pairs for word in (pair.first, pair.second)))
    rows = lexicon.find([[lexicon.fold(word)] for word in words], 1).ravel()
    found = rows >= 0
    directions = np.zeros((len(words), lexicon.vectors.shape[1]))
    directions[found] = lexicon.directions(rows[found], np.float64)
    if compose is not None:
        unseen = np.flatnonzero(~found)
        spellings = [words[place].lower() if lexicon.case_insensitive else words[place] for place in unseen]
        vectors, found[unseen] = compose(spellings)
        directions[unseen] = unit(vectors.astype(np.float64))
    places = {word: place for place, word in enumerate(words)}
    first, second = np.array([(places[pair.first], places[pair.second]) for pair in pairs]).T
    # Rounded to float32, so that all pairs of a word with itself tie at exactly 1.
    cosines = np.einsum("ij,ij->i", directions[first], directions[second]).astype(np.float32)
    counted = (found[first] & found[second]) | dummy4unknown
    return np.array([pair.score for pair in pairs])[counted], cosines[counted]
