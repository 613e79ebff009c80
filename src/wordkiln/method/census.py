"""Which of the counted words get a vector, and in what order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln.errors import ParameterError

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2
TrimRule = Callable[[Any, int, int], int]


@dataclass(frozen=True)
class Census:
    """Distinct words in order of first appearance. Only those that are asked for become Python objects."""

    counts: np.ndarray
    words: Callable[[np.ndarray], list[Any]]

    @classmethod
    def of(cls, frequencies: Mapping[Any, int]) -> "Census":
        words, counts = list(frequencies), np.array(list(frequencies.values()))
        if counts.dtype.kind not in "iuf" or not ((counts >= 0) & (counts < 2**62) & (counts % 1 == 0)).all():
            raise ParameterError("Word frequencies must be whole numbers, 0 or more.")
        return cls(counts.astype(np.int64), lambda chosen: [words[index] for index in chosen.tolist()])

    def as_dict(self) -> dict[Any, int]:
        seen = np.flatnonzero(self.counts)
        return dict(zip(self.words(seen), self.counts[seen].tolist(), strict=True))

    def passing(self, candidates: np.ndarray, min_count: int, trim_rule: TrimRule | None) -> np.ndarray:
        """Those of `candidates` that the rule keeps or, where it has no view, that reach `min_count`."""
        counts = self.counts[candidates]
        kept = counts >= min_count
        if trim_rule is not None:
            for index, (word, count) in enumerate(zip(self.words(candidates), counts.tolist(), strict=True)):
                verdict = trim_rule(word, count, min_count)
                kept[index] = verdict == RULE_KEEP or (verdict != RULE_DISCARD and kept[index])
        return candidates[kept]


def effective_min_count(counts: np.ndarray, min_count: int, most_words: int | None) -> int:
    """The least count, from `min_count` up, that leaves at most `most_words`."""
    if most_words is None or most_words >= len(counts):
        return min_count
    return max(min_count, int(np.sort(counts)[-most_words - 1]) + 1)


def by_falling_count(counts: np.ndarray) -> np.ndarray:
    """Ties come in reverse order."""
    return np.argsort(counts, kind="stable")[::-1]


def count_with_pruning(
    census: Census, ids: np.ndarray, offsets: np.ndarray, most_words: int, trim_rule: TrimRule | None
) -> tuple[Census, np.ndarray]:
    """Count as gensim's `max_vocab_size` does, and say which words are left.

    After each sentence that leaves too many words, those under a threshold are forgotten and it rises by one.
    """
    pruned = Census(np.zeros_like(census.counts), census.words)
    sentence, threshold, alive = 0, 1, 0
    while sentence < len(offsets) - 1:
        # So few tokens cannot pass the limit, and are counted in one go.
        safe = offsets[sentence] + min(most_words - alive, 2**20)
        following = max(sentence + 1, int(np.searchsorted(offsets, safe, side="right")) - 1)
        seen, times = np.unique(ids[offsets[sentence] : offsets[following]], return_counts=True)
        alive += int(np.count_nonzero(pruned.counts[seen] == 0))
        pruned.counts[seen] += times
        sentence = following
        if alive > most_words:
            kept = pruned.passing(np.flatnonzero(pruned.counts), threshold, trim_rule)
            counts = pruned.counts[kept]
            pruned.counts[:] = 0
            pruned.counts[kept], alive, threshold = counts, len(kept), threshold + 1
    return pruned, np.flatnonzero(pruned.counts)
