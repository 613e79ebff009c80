"""From counted words to a model that is ready to train."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from wordkiln.corpus import EncodedCorpus
from wordkiln.errors import ParameterError, UsageError, VocabularyError
from wordkiln.formats.atomic import StrPath
from wordkiln.method import vocabulary
from wordkiln.method.config import Config
from wordkiln.method.sampling import keep_probabilities
from wordkiln.method.vocabulary import Census, TrimRule
from wordkiln.method.weights import OUTPUTS, check_fits, fill_at_random, with_rows
from wordkiln.models.arguments import accepts, one_source
from wordkiln.models.stored import StoredModel
from wordkiln.vectors import KeyedVectors, open_vectors

if TYPE_CHECKING:
    from wordkiln.training.backend import Text

# wv's attribute "sample_int" is the chance that subsampling keeps a word, in these parts.
SAMPLE_PARTS = 2**32 - 1


class VocabularyBuilder(StoredModel):
    @accepts(sentences="corpus_iterable")
    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
    ) -> None:
        """Count a corpus and start the weights afresh or, with `update`, add its words to the model's."""
        config = self._checked_config(update, min_count=min_count, sample=sample)
        source = one_source(corpus_iterable, corpus_file)
        self._build(self._read(source, config), config, update, trim_rule, keep_raw_vocab)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """As `build_vocab`, from a mapping of words to counts."""
        census = Census.of(word_freq)
        self._adopt(census, np.arange(len(word_freq)), self._checked_config(update), update, trim_rule)
        self.corpus_count, self.corpus_total_words = corpus_count or 0, int(census.counts.sum())
        self.raw_vocab = dict(word_freq) if keep_raw_vocab else {}

    def scan_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Count a corpus into `raw_vocab`; returns its numbers of words and sentences."""
        text = self._read(one_source(corpus_iterable, corpus_file), self.config)
        self.raw_vocab = self._census(text, self.config, trim_rule)[0].as_dict()
        return int(text.counts.sum()), len(text)

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Make the vocabulary and its weights from `raw_vocab`, or with `dry_run` only report on them."""
        config = self._checked_config(update, min_count=min_count, sample=sample)
        census, everything = Census.of(self.raw_vocab), np.arange(len(self.raw_vocab))
        counts = census.counts[self._choose(census, everything, config, trim_rule)[0]]
        keep = keep_probabilities(counts, config.sample)
        if not dry_run:
            self._adopt(census, everything, config, update, trim_rule)
            self.raw_vocab = self.raw_vocab if keep_raw_vocab else {}
        return {
            "drop_unique": len(everything) - len(counts),
            "retain_total": int(counts.sum()),
            "downsample_unique": int((keep < 1).sum()),
            "downsample_total": int(keep @ counts),
            "num_retained_words": len(counts),
        }

    def prepare_weights(self, update: bool = False) -> None:
        """Start the weights afresh or, with `update`, give new words theirs."""
        config = self.config
        if not update:
            vectors = np.empty((len(self.wv), config.vector_size), np.float32)
            fill_at_random(vectors, config.seed)
            self.wv.vectors, self.wv.vector_size, self.tree = vectors, config.vector_size, None
            self.outputs_added, self._output_keys, self._has_diverged, self._unfinished_run = (
                None,
                [],
                False,
                None,
            )
            for name in OUTPUTS:
                setattr(self, name, None)
        self._fit_outputs(config)

    def init_weights(self) -> None:
        self.prepare_weights(update=False)

    def reset_from(self, other_model: StoredModel) -> None:
        """Take a copy of another model's vocabulary, and start the weights afresh."""
        self.wv = KeyedVectors(self.vector_size)
        self.wv.index_to_key = list(other_model.wv.index_to_key)
        self.wv.expandos = {name: column.copy() for name, column in other_model.wv.expandos.items()}
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        self.phrases, self.built_with_sample = other_model.phrases, other_model.built_with_sample
        self.prepare_weights()

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Bytes that each part of the model takes, roughly."""
        words = vocab_size or len(self.wv)
        matrices = ["vectors", *["syn1"] * bool(self.hs), *["syn1neg"] * bool(self.negative)]
        parts = (
            (report or {}) | {"vocab": 150 * words} | dict.fromkeys(matrices, 4 * words * self.vector_size)
        )
        return parts | {"total": sum(parts.values())}

    def seed_vectors(self, pretrained: KeyedVectors | StrPath, freeze: bool = False) -> int:
        """Copy in the vectors of the words that `pretrained` has; returns how many. `freeze` locks them."""
        pretrained = self._pretrained(pretrained)
        self._fit_outputs(self.config)
        theirs = np.array([pretrained.key_to_index.get(key, -1) for key in self.wv.index_to_key])
        shared = np.flatnonzero(theirs >= 0)
        if not len(shared):
            raise VocabularyError("The pretrained vectors have none of the model's words.")
        vectors = np.require(self.wv.vectors, requirements="W")
        vectors[shared] = pretrained.vectors[theirs[shared]]
        self.wv.vectors = vectors
        if self.outputs_added is not None:
            self.outputs_added = self.outputs_added & (theirs[: len(self.outputs_added)] < 0)
        if freeze:
            self.wv.vectors_lockf = np.where(theirs >= 0, 0, self.wv.vectors_lockf).astype(np.float32)
        return len(shared)

    def _pretrained(self, pretrained: KeyedVectors | StrPath) -> KeyedVectors:
        vectors = open_vectors(pretrained) if isinstance(pretrained, str | os.PathLike) else pretrained
        if not hasattr(vectors, "key_to_index"):
            raise UsageError(
                f"pretrained must be a path or KeyedVectors, such as model.wv, not {vectors!r:.60}."
            )
        if vectors.vector_size != self.vector_size:
            raise ParameterError(
                f"Pretrained vectors of size {vectors.vector_size} do not fit vector_size={self.vector_size}."
            )
        return vectors

    def _checked_config(self, update: bool, **overrides: Any) -> Config:
        if update and not len(self.wv):
            raise VocabularyError(
                "update=True needs a vocabulary to add to. Call build_vocab() without it first."
            )
        return self._config_with(**overrides)

    def _read(self, source: Any, config: Config) -> "Text":
        """The corpus, with the model's phrases joined. It learns them from its first corpus."""
        text = self._backend().read(source, config.workers, self.progress)
        if self.phrases is None and self.phrase_settings is not None and len(text.counts):
            from wordkiln.phrases import Phrases

            self.phrases = Phrases(_local(text, "phrases"), **self.phrase_settings).freeze()
        return text if self.phrases is None else self.phrases.join(_local(text, "phrases"))

    def _census(self, text: "Text", config: Config, trim_rule: TrimRule | None) -> tuple[Census, np.ndarray]:
        census = Census(text.counts, text.words)
        if config.max_vocab_size is None or len(text.counts) <= config.max_vocab_size:
            return census, np.arange(len(text.counts))
        corpus = _local(text, "max_vocab_size")
        return vocabulary.count_with_pruning(
            census, corpus.ids, corpus.offsets, config.max_vocab_size, trim_rule
        )

    def _build(
        self, text: "Text", config: Config, update: bool, trim_rule: TrimRule | None, keep_raw_vocab: bool
    ) -> np.ndarray:
        """Returns which of the text's words the vocabulary took, in its order."""
        census, candidates = self._census(text, config, trim_rule)
        if not len(text.counts) and not update:
            raise VocabularyError(f"The corpus has no words: {max(len(text), text.empty_rows):,} empty rows.")
        chosen = self._adopt(census, candidates, config, update, trim_rule)
        self.corpus_count, self.corpus_total_words = len(text), int(text.counts.sum())
        self.empty_rows = text.empty_rows
        self.raw_vocab = census.as_dict() if keep_raw_vocab else {}
        return chosen

    def _choose(
        self, census: Census, candidates: np.ndarray, config: Config, trim_rule: TrimRule | None
    ) -> tuple[np.ndarray, int]:
        least = vocabulary.effective_min_count(
            census.counts[candidates], config.min_count, config.max_final_vocab
        )
        return census.passing(candidates, least, trim_rule or self._default_trim_rule), least

    def _adopt(
        self, census: Census, candidates: np.ndarray, config: Config, update: bool, trim_rule: TrimRule | None
    ) -> np.ndarray:
        chosen, least = self._choose(census, candidates, config, trim_rule)
        if not len(chosen) and not update:
            raise VocabularyError(
                f"No word is left for the vocabulary: the corpus has {int(census.counts.sum()):,} words, "
                f"{len(candidates):,} distinct, none seen over {census.counts.max(initial=0):,} times, "
                f"and min_count is {least}{' with a trim_rule' * bool(trim_rule)}."
            )
        if config.sorted_vocab and not update:
            chosen = chosen[vocabulary.by_falling_count(census.counts[chosen])]
        words, counts = census.words(chosen), census.counts[chosen]
        known = self.wv.key_to_index if update else {}
        new_words = [word for word in words if word not in known] if update else words
        check_fits(len(known) + len(new_words), config.vector_size, 1 + config.hs + bool(config.negative))
        rows: Any = slice(None)
        if update:
            self._fit_outputs(config)
            vectors = np.empty((len(new_words), config.vector_size), np.float32)
            fill_at_random(vectors, [config.seed, len(known)])
            self.wv.add_vectors(new_words, vectors)
            rows = self._rows_of(words)
            # A word that the model knows is counted however rare it is in the new corpus.
            seen = self._rows_of(census.words(candidates))
            self._counts()[seen[seen >= 0]] += census.counts[candidates[seen >= 0]]
        else:
            self.wv.replace(words, with_rows(None, len(words), config.vector_size), counts)
        # From this corpus's counts alone, since it is this corpus that will be thinned out.
        self.wv.allocate_vecattrs(["sample_int"], [np.uint32])
        self.wv.expandos["sample_int"][rows] = np.ceil(
            keep_probabilities(counts, config.sample) * SAMPLE_PARTS
        )
        self.effective_min_count, self.built_with_sample = least, self.sample
        self.prepare_weights(update)
        return chosen


def _local(text: "Text", feature: str) -> EncodedCorpus:
    if not isinstance(text, EncodedCorpus):
        raise UsageError(f"{feature} needs the corpus on this machine, and cannot be used with a cluster.")
    return text
