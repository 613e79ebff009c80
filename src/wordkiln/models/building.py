"""From a counted corpus to the words that a model takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordkiln.corpus import EncodedCorpus
from wordkiln.errors import UsageError, VocabularyError
from wordkiln.method.census import Census, TrimRule, by_falling_count, count_with_pruning, effective_min_count
from wordkiln.method.config import Config
from wordkiln.method.sampling import keep_probabilities
from wordkiln.method.vocabulary import NEW, Vocabulary, Word, keep_parts
from wordkiln.models.parameters import Parameters
from wordkiln.models.record import Record
from wordkiln.models.state import ModelState
from wordkiln.training.task import CountedCorpus


class Selection(NamedTuple):
    """The words of a census that get a vector."""

    census: Census
    candidates: np.ndarray
    """Those that counting has not pruned."""
    chosen: np.ndarray
    min_count: int
    """As `max_final_vocab` has raised it."""

    @classmethod
    def of(
        cls, source: CountedCorpus | Mapping[Word, int], config: Config, trim_rule: TrimRule | None
    ) -> "Selection":
        census, candidates = census_of(source, config, trim_rule)
        least = effective_min_count(census.counts[candidates], config.min_count, config.max_final_vocab)
        return cls(census, candidates, census.passing(candidates, least, trim_rule), least)

    def sorted(self) -> "Selection":
        return self._replace(chosen=self.chosen[by_falling_count(self.census.counts[self.chosen])])

    def vocabulary(self, config: Config, model_sample: float) -> Vocabulary:
        """The chances of being kept follow this corpus alone, since it is the one that will be thinned out.

        They are for `config.sample`, which may be one call's own, and hold until `model_sample` changes.
        """
        counts = self.census.counts[self.chosen]
        return Vocabulary(
            self.census.words(self.chosen), counts, keep_parts(counts, config.sample), model_sample
        )

    def rows(self) -> np.ndarray:
        """The row in `vocabulary` of each word of the census."""
        rows = np.full(len(self.census.counts), NEW, np.int32)
        rows[self.chosen] = np.arange(len(self.chosen))
        return rows

    def counts_of(self, known: Vocabulary) -> np.ndarray:
        """A word that the model knows is counted, however rare it is here."""
        rows, counts = known.rows_of(self.census.words(self.candidates)), np.zeros(len(known), np.int64)
        counts[rows[rows != NEW]] = self.census.counts[self.candidates[rows != NEW]]
        return counts

    def refuse_if_empty(self, has_trim_rule: bool) -> None:
        if not len(self.chosen):
            counts = self.census.counts
            raise VocabularyError(
                f"No word is left for the vocabulary: the corpus has {int(counts.sum()):,} words, "
                f"{len(self.candidates):,} distinct, none seen over {counts.max(initial=0):,} times, "
                f"and min_count is {self.min_count}{' with a trim_rule' if has_trim_rule else ''}."
            )

    def report(self, sample: float) -> dict[str, int]:
        """What gensim's `prepare_vocab` returns."""
        counts = self.census.counts[self.chosen]
        keep = keep_probabilities(counts, sample)
        return {
            "drop_unique": len(self.candidates) - len(counts),
            "retain_total": int(counts.sum()),
            "downsample_unique": int((keep < 1).sum()),
            "downsample_total": int(keep @ counts),
            "num_retained_words": len(counts),
        }


@dataclass(frozen=True)
class Builder:
    """One call that gives a model its vocabulary or, with `update`, adds to it."""

    parameters: Parameters
    state: ModelState
    record: Record
    config: Config
    """With this call's own `min_count` and `sample`."""
    update: bool
    trim_rule: TrimRule | None

    def __post_init__(self) -> None:
        if self.update and not len(self.state.wv):
            raise VocabularyError(
                "update=True needs a vocabulary to add to. Call build_vocab() without it first."
            )

    def select(self, source: CountedCorpus | Mapping[Word, int]) -> Selection:
        return Selection.of(source, self.config, self.trim_rule)

    def adopt_corpus(self, corpus: CountedCorpus) -> Selection:
        if not len(corpus.counts) and not self.update:
            raise VocabularyError(
                f"The corpus has no words: {max(len(corpus), corpus.empty_rows):,} empty rows."
            )
        selection = self.adopt(corpus)
        self.record.corpus_count, self.record.corpus_total_words = len(corpus), int(corpus.counts.sum())
        self.record.empty_rows = corpus.empty_rows
        return selection

    def adopt(self, source: CountedCorpus | Mapping[Word, int]) -> Selection:
        selection, own = self.select(source), self.parameters.config()
        if self.update:
            more_counts = selection.counts_of(self.state.current().vocabulary)
            self.state.grow(selection.vocabulary(self.config, own.sample), more_counts, own)
        else:
            selection.refuse_if_empty(self.trim_rule is not None)
            selection = selection.sorted() if self.config.sorted_vocab else selection
            self.parameters.fit_epochs(int(selection.census.counts.sum()))
            self.state.start(selection.vocabulary(self.config, own.sample), own)
        self.record.effective_min_count = selection.min_count
        return selection


def census_of(
    source: CountedCorpus | Mapping[Word, int], config: Config, trim_rule: TrimRule | None
) -> tuple[Census, np.ndarray]:
    """The counts, and which words `max_vocab_size` leaves."""
    if isinstance(source, Mapping):
        return Census.of(source), np.arange(len(source))
    census = Census(source.counts, source.words)
    if config.max_vocab_size is None or len(source.counts) <= config.max_vocab_size:
        return census, np.arange(len(source.counts))
    corpus = on_this_machine(source, "max_vocab_size")
    return count_with_pruning(census, corpus.ids, corpus.offsets, config.max_vocab_size, trim_rule)


def on_this_machine(corpus: CountedCorpus, feature: str) -> EncodedCorpus:
    if not isinstance(corpus, EncodedCorpus):
        raise UsageError(f"{feature} needs the corpus on this machine, and cannot be used with a cluster.")
    return corpus
