"""The public class."""

import json
import time
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from wordkiln.corpus import LineSentence, PathLineSentences, Text8Corpus, encode
from wordkiln.errors import ParameterError, TrainingError, UsageError
from wordkiln.formats.atomic import StrPath
from wordkiln.method.config import PARAMETERS, Config
from wordkiln.method.search import best
from wordkiln.method.vocabulary import TrimRule
from wordkiln.models import likelihood
from wordkiln.models.arguments import accepts, one_source
from wordkiln.models.building import VocabularyBuilder
from wordkiln.models.run import ModelRun, checked_callbacks
from wordkiln.progress import SILENT, Progress
from wordkiln.training import driver
from wordkiln.training.checkpoint import Checkpoint
from wordkiln.vectors import KeyedVectors

__all__ = ["KeyedVectors", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]

# Scripts check that this is not -1, which means that gensim was built without its compiled code.
FAST_VERSION = 1
# A default for `batch_words` and `max_sentence_length`. Training has no such limit here.
MAX_WORDS_IN_BATCH = 10_000


class Word2Vec(VocabularyBuilder):
    """Trains word vectors, which end up in `wv`. docs/reference.md describes every parameter."""

    @accepts(size="vector_size", iter="epochs")
    def __init__(
        self,
        sentences: Any = None,
        corpus_file: Any = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int = 1,
        workers: int | None = None,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int | None = None,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Any = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10000,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        comment: Any = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        average_error: bool = False,
        shuffle: bool = False,
        add_outputs: bool = False,
        preset: str | None = None,
        phrases: Any = False,
        pretrained: KeyedVectors | StrPath | None = None,
        freeze: bool = False,
        checkpoint: StrPath | None = None,
        client: Any = None,
        progress: Progress = SILENT,
    ) -> None:
        arguments = locals()
        super().__init__(Config(**{name: arguments[name] for name in PARAMETERS}))
        self.comment, self.client, self.progress = comment, client, progress
        self.batch_words = batch_words
        callbacks = checked_callbacks(callbacks)
        try:
            json.dumps(comment)
        except (TypeError, ValueError) as error:
            raise UsageError(f"comment must be text, or another JSON value, to be saved: {error}.") from error
        if null_word:
            raise ParameterError(
                "null_word is not supported. wv.embedding_matrix() reserves rows for padding."
            )
        if trim_rule is not None and not callable(trim_rule):
            raise UsageError(f"trim_rule must be a function of (word, count, min_count), not {trim_rule!r}.")
        if freeze and pretrained is None:
            raise ParameterError("freeze keeps pretrained vectors as they are, and needs pretrained too.")
        self._set_phrases(phrases)
        if sentences is None and corpus_file is None:
            if checkpoint is not None or pretrained is not None:
                raise UsageError(
                    "Without a corpus, give checkpoint to train(), and pretrained to seed_vectors()."
                )
            self._default_trim_rule, self._default_callbacks = trim_rule, callbacks
            return

        source, config = one_source(sentences, corpus_file), self.config
        saver = Checkpoint(checkpoint, self._write) if checkpoint is not None else None
        pretrained = pretrained if pretrained is None else self._pretrained(pretrained)
        text = self._read(source, config)
        rows = np.full(len(text.counts), -1, np.int32)
        chosen = self._build(text, config, False, trim_rule, False)
        rows[chosen] = np.arange(len(chosen))
        if pretrained is not None:
            self.seed_vectors(pretrained, freeze)
        self._train(ModelRun(self, source, {}, callbacks, (text, rows)), saver)

    def _set_phrases(self, phrases: Any) -> None:
        if phrases is False or phrases is None:
            return
        from wordkiln.phrases import FrozenPhrases, Phrases

        if phrases is True or isinstance(phrases, Mapping):
            self.phrase_settings = {} if phrases is True else dict(phrases)
            Phrases(**self.phrase_settings)  # Refuses bad settings before anything is read.
            if "connector_words" in self.phrase_settings:
                self.phrase_settings["connector_words"] = sorted(self.phrase_settings["connector_words"])
        elif isinstance(phrases, Phrases | FrozenPhrases):
            self.phrases = phrases.freeze() if isinstance(phrases, Phrases) else phrases
        else:
            raise UsageError(f"phrases must be True, a dict of settings or a Phrases, not {phrases!r}.")

    @accepts(sentences="corpus_iterable")
    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool | None = None,
        callbacks: Iterable[Any] = (),
        *,
        checkpoint: StrPath | None = None,
    ) -> tuple[int, int]:
        """Train on a corpus; returns how many tokens were trained after subsampling, and how many were read.

        The rate follows the corpus's real length, whatever `total_examples` or `total_words` says.
        """
        source = one_source(corpus_iterable, corpus_file)
        overrides = {
            "epochs": epochs,
            "alpha": start_alpha,
            "min_alpha": end_alpha,
            "compute_loss": compute_loss,
        }
        self._fit_outputs(self._config_with(**overrides))
        if epochs is None or (total_examples is None and total_words is None):
            raise ParameterError(
                "train() needs epochs, and total_examples or total_words. "
                "The usual values are epochs=model.epochs, total_examples=model.corpus_count."
            )
        if word_count:
            raise ParameterError("word_count must be 0. To go on at a lower rate, give start_alpha.")
        run = ModelRun(self, source, overrides, checked_callbacks(callbacks) or self._default_callbacks)
        self.epochs = run.config.epochs
        return self._train(run, Checkpoint(checkpoint, self._write) if checkpoint is not None else None)

    def _train(self, run: ModelRun, checkpoint: Checkpoint | None) -> tuple[int, int]:
        start = time.monotonic()
        self.losses, self.running_training_loss = (), 0.0
        run.notify("on_train_begin")
        run.text()  # A corpus that cannot be read leaves the model untouched.
        with self._training():
            epochs = driver.train(run, self._backend(), checkpoint, self.progress)
        run.record_losses(epochs)
        self.train_count += 1
        self.total_train_time += time.monotonic() - start
        run.notify("on_train_end")
        kept, tokens = sum(tally.kept for tally in epochs), sum(tally.tokens for tally in epochs)
        if not kept:
            warnings.warn(
                "Nothing was trained: no word of the corpus is in the vocabulary and survived subsampling.",
                stacklevel=4,
            )
        return kept, tokens

    def get_latest_training_loss(self) -> float:
        """The loss summed over the epochs of the latest training so far; `losses` has each epoch's."""
        return self.running_training_loss

    def score(
        self,
        sentences: Any,
        total_sentences: int | None = None,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """The log-probability of each sentence, up to `total_sentences`. Unknown words are skipped."""
        config = self._language_config()
        text = encode(sentences, workers=config.workers)
        text = text if self.phrases is None else self.phrases.join(text)
        offsets = text.offsets[: None if total_sentences is None else int(total_sentences) + 1]
        rows = self._rows_of(text.words())[text.ids[: offsets[-1]]]
        offsets = offsets - np.searchsorted(np.flatnonzero(rows < 0), offsets)
        outputs, tree = (self.syn1, self.tree) if config.hs else (self.syn1neg, None)
        assert outputs is not None
        vectors = np.asarray(self._input_vectors(), np.float32)
        scores = likelihood.score_sentences(rows[rows >= 0], offsets, vectors, outputs, tree, config)
        return scores.astype(np.float32)

    def predict_output_word(
        self, context_words_list: Iterable[Any], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """The most probable words given the context, with their probabilities; None if no word is known."""
        config = self._language_config()
        if isinstance(context_words_list, str):
            raise UsageError(f"The context is a list of words: write {context_words_list.split()!r}.")
        known = [self.wv.get_index(word) for word in context_words_list if word in self.wv]
        if not known:
            return None
        x = self._input_vectors(known).sum(axis=0) / (len(known) if config.cbow_mean else 1)
        if config.negative:
            assert self.syn1neg is not None
            logs = likelihood.flat_log_probabilities(x, self.syn1neg)
        else:
            assert self.syn1 is not None and self.tree is not None
            logs = likelihood.tree_log_probabilities(x, self.syn1, self.tree)
        return [(self.wv.index_to_key[row], float(np.exp(logs[row]))) for row in best(logs, topn)]

    def _language_config(self) -> Config:
        if self.syn1 is None and self.syn1neg is None:
            raise TrainingError(
                "This needs the output weights of a trained model, and there are only vectors."
            )
        config = self._config_with(alpha=1, min_alpha=0)  # The rates play no part, and may have run out.
        self._fit_outputs(config)
        return config

    def init_sims(self, replace: bool = False) -> None:
        """gensim 3's name for `wv.fill_norms` and, with `replace`, `wv.unit_normalize_all`."""
        self.wv.init_sims(replace)
