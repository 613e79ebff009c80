"""What every kind of model does. `Word2Vec` and its kin add only a signature."""

import contextlib
import dataclasses
import functools
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, Self

import numpy as np

from wordkiln._core import gensim_names
from wordkiln._core.checks import StrPath, optional_whole_number
from wordkiln._core.machine import available_cores
from wordkiln.corpus import Corpus, name_of
from wordkiln.corpus.encoded import Source
from wordkiln.documents import Reading, known_tokens
from wordkiln.errors import DivergenceError, TrainingError, UsageError, VocabularyError
from wordkiln.formats.gensim_pickle import is_pickle
from wordkiln.method.census import TrimRule
from wordkiln.method.config import Config
from wordkiln.method.huffman import Tree
from wordkiln.method.vocabulary import NEW, Vocabulary, Word
from wordkiln.method.weights import Weights, matrix_bytes
from wordkiln.models import arguments, from_gensim, likelihood, resuming, storage
from wordkiln.models.arguments import accepts, class_only, one_source
from wordkiln.models.building import Selection, census_of, on_this_machine
from wordkiln.models.fitting import Fitting, TrainingCorpus
from wordkiln.models.holdout import training_part
from wordkiln.models.parameters import Parameters
from wordkiln.models.recommend import DECAY, Exclusion, Predictor, predict_output_word, recommend
from wordkiln.models.record import Record
from wordkiln.models.state import ModelState
from wordkiln.phrases import FrozenPhrases, Phrases
from wordkiln.progress import SILENT, Bar, Progress
from wordkiln.training.backend import Backend
from wordkiln.training.checkpoint import Checkpoint
from wordkiln.training.task import CountedCorpus
from wordkiln.training.threads.backend import ThreadBackend
from wordkiln.vectors import KeyedVectors
from wordkiln.vectors.matching import matching_rows

if TYPE_CHECKING:
    from distributed import Client

# What a Python string, its count and its place in two indexes take, roughly.
BYTES_PER_WORD = 150


class Model(Record):
    """Parameters, a vocabulary, weights, the vectors published from them, and how text is read."""

    _config_class: ClassVar[type[Config]] = Config
    _state_class: ClassVar[type[ModelState]] = ModelState

    def _construct(self, given: Mapping[str, Any]) -> None:
        """`given` has the constructor's arguments that the user gave."""
        self._parameters = Parameters(self._config_class, given)
        arguments.check_constructor(given)
        super().__init__(comment=given.get("comment"))
        self._state = self._state_class(self._new_vectors())
        self._busy = threading.Lock()
        self.batch_words: int = given.get("batch_words", 10_000)
        self.raw_vocab: dict[Word, int] = {}
        self.client: Client | None = given.get("client")
        self.progress = given.get("progress", False)
        phrases, self.phrase_settings = arguments.checked_phrases(given.get("phrases"))
        self.reading = Reading(phrases=phrases)
        self._trim_rule: TrimRule | None = given.get("trim_rule")
        self._callbacks = arguments.checked_callbacks(given.get("callbacks"))
        if given.get("sentences") is not None or given.get("corpus_file") is not None:
            with self._showing_progress():
                self._build_and_train(one_source(given.get("sentences"), given.get("corpus_file")), given)
            self._trim_rule, self._callbacks = None, ()

    def _build_and_train(self, source: Source, given: Mapping[str, Any]) -> None:
        checkpoint = self._open_checkpoint(given.get("checkpoint"))
        if (pretrained := given.get("pretrained")) is not None:
            pretrained = arguments.checked_pretrained(pretrained, self.vector_size)
        counted = self._read_first(source)
        rows = self._build(counted, self.config, update=False).rows()
        if pretrained is not None:
            self.seed_vectors(pretrained, given.get("freeze", False))
        with self._one_at_a_time():
            self._fit(TrainingCorpus(source, self._read, counted, rows), {}, self._callbacks, checkpoint)

    def __getattr__(self, name: str) -> Any:
        """Each parameter is an attribute, as in gensim."""
        if "_parameters" in vars(self) and name in self._parameters.values:
            value = self._parameters.values[name]
            return available_cores() if name == "workers" and value in (None, -1) else value
        raise gensim_names.missing_model_attribute(self, name)

    __getitem__ = __contains__ = gensim_names.refuse_lookup
    __iter__ = None  # Or Python would take the model for a sequence.

    def __setattr__(self, name: str, value: Any) -> None:
        if "_parameters" in vars(self) and name in self._parameters.values:
            self._parameters.set(name, value)
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._parameters.values]

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"{name}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    def __getstate__(self) -> dict[str, Any]:
        # Connections, progress bars and users' functions belong to this process.
        local = {"client": None, "_progress": SILENT, "_trim_rule": None, "_callbacks": (), "_busy": None}
        return vars(self) | local

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _busy=threading.Lock())

    @property
    def config(self) -> Config:
        """The parameters, checked."""
        return self._parameters.config()

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters as they stand, unchecked. `workers` is None for all cores."""
        return dict(self._parameters.values)

    @property
    def wv(self) -> KeyedVectors:
        """The word vectors. Training follows if words are added, reordered, removed, edited or locked."""
        return self._state.wv

    @wv.setter
    def wv(self, vectors: KeyedVectors) -> None:
        self._state.wv = vectors

    @property
    def vocabulary(self) -> Vocabulary:
        return self._state.current().vocabulary

    @property
    def weights(self) -> Weights:
        """The matrices that training changes. `weights["vectors"]` has the inputs, with nothing added."""
        return self._state.current().weights

    @property
    def tree(self) -> Tree | None:
        """The Huffman tree of hierarchical softmax."""
        return self.vocabulary.tree

    @property
    def syn1(self) -> np.ndarray | None:
        """The outputs of hierarchical softmax: a row for each node of the tree."""
        return self._state.matrix("syn1")

    @syn1.setter
    def syn1(self, matrix: np.ndarray | None) -> None:
        self._state.set_matrix("syn1", matrix)

    @property
    def syn1neg(self) -> np.ndarray | None:
        """The outputs of negative sampling: a row for each word."""
        return self._state.matrix("syn1neg")

    @syn1neg.setter
    def syn1neg(self, matrix: np.ndarray | None) -> None:
        self._state.set_matrix("syn1neg", matrix)

    @property
    def lifecycle_events(self) -> list[dict[str, Any]] | None:
        """Notes that are saved with the model and with its vectors."""
        return self.wv.lifecycle_events

    @lifecycle_events.setter
    def lifecycle_events(self, events: list[dict[str, Any]] | None) -> None:
        self.wv.lifecycle_events = events

    def add_lifecycle_event(self, event_name: str, log_level: int | None = None, **event: Any) -> None:
        """Append a note, of JSON values, to `lifecycle_events`."""
        self.wv.add_lifecycle_event(event_name, log_level, **event)

    @property
    def progress(self) -> Progress:
        """Where reading and training report. Set it to True for a live bar."""
        return self._progress

    @progress.setter
    def progress(self, progress: Progress | bool | None) -> None:
        self._progress = Bar() if progress is True else progress or SILENT

    @property
    def reading(self) -> Reading:
        """The tokenizer, letter case and phrases that turn text into this model's words."""
        return self._reading

    @reading.setter
    def reading(self, reading: Reading) -> None:
        self._reading = self.wv.reading = reading

    @property
    def phrases(self) -> FrozenPhrases | Phrases | None:
        """The phrases that are joined in all the text that the model is given."""
        return self.reading.phrases

    @phrases.setter
    def phrases(self, phrases: FrozenPhrases | Phrases | None) -> None:
        self.reading = dataclasses.replace(self.reading, phrases=phrases)

    @accepts(sentences="corpus_iterable")
    def build_vocab(
        self,
        corpus_iterable: Source | None = None,
        corpus_file: StrPath | Corpus | None = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
    ) -> None:
        """Count a corpus and start the weights afresh or, with `update`, add its words to the model's.

        `trim_rule`, `min_count` and `sample` hold for this call. `keep_raw_vocab` leaves every word's count
        in `raw_vocab`.
        """
        config = self._building_config(update, min_count=min_count, sample=sample)
        source = one_source(corpus_iterable, corpus_file)
        with self._showing_progress():
            counted = self._read(source, self.progress) if update else self._read_first(source)
        selection = self._build(counted, config, update, trim_rule)
        self.raw_vocab = selection.census.as_dict() if keep_raw_vocab else {}

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Word, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """As `build_vocab`, from a mapping of words to counts."""
        selection = self._adopt(dict(word_freq), self._building_config(update), update, trim_rule)
        self.corpus_count, self.corpus_total_words = corpus_count or 0, int(selection.census.counts.sum())
        self.raw_vocab = dict(word_freq) if keep_raw_vocab else {}

    def seed_vectors(self, pretrained: KeyedVectors | StrPath, freeze: bool = False) -> int:
        """Copy in the vectors of the words that `pretrained` has; returns how many. `freeze` locks them."""
        pretrained = arguments.checked_pretrained(pretrained, self.vector_size)
        theirs = matching_rows(self._state.fitted(self.config).vocabulary.keys, pretrained)
        shared = np.flatnonzero(theirs != NEW)
        if not len(shared):
            raise VocabularyError("The pretrained vectors have none of the model's words.")
        self._state.import_vectors(shared, pretrained.vectors[theirs[shared]])
        if freeze:
            self.wv.vectors_lockf = np.where(theirs != NEW, 0, self.wv.vectors_lockf).astype(np.float32)
        return len(shared)

    @accepts(sentences="corpus_iterable")
    def train(
        self,
        corpus_iterable: Source | None = None,
        corpus_file: StrPath | Corpus | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool | None = None,
        callbacks: Iterable[object] = (),
        *,
        checkpoint: StrPath | None = None,
    ) -> tuple[int, int]:
        """Train on a corpus; returns how many tokens were trained after subsampling, and how many were read.

        Args:
            corpus_iterable, corpus_file: The corpus, as for the constructor. Unknown words are skipped.
            total_examples, total_words: One is required, as in gensim. The learning rate follows the
                corpus's real length, whatever they say.
            epochs: Required; usually `model.epochs`.
            start_alpha, end_alpha, compute_loss: `alpha`, `min_alpha` and `compute_loss` for this call.
            callbacks: See `CallbackAny2Vec`.
            checkpoint: A folder to save progress in. The same call goes on from there.
        """
        source = one_source(corpus_iterable, corpus_file)
        overrides = {"alpha": start_alpha, "min_alpha": end_alpha, "compute_loss": compute_loss}
        config = self._parameters.config(epochs=epochs, **overrides)
        if not len(self.wv):
            raise VocabularyError("The model has no vocabulary yet. Call build_vocab() first.")
        arguments.check_train(epochs, total_examples, total_words, word_count)
        callbacks = arguments.checked_callbacks(callbacks) or self._callbacks
        with self._one_at_a_time(), self._showing_progress():
            if config.epochs != self.epochs:
                self._parameters.set("epochs", config.epochs)
            saver = self._open_checkpoint(checkpoint)
            return self._fit(TrainingCorpus(source, self._read), overrides, callbacks, saver)

    def score(
        self,
        sentences: Source,
        total_sentences: int | None = None,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """The log-probability of each sentence or row, up to `total_sentences`. Unknown words are skipped."""
        limit = optional_whole_number("total_sentences", total_sentences)
        config, vocabulary, weights = self._for_prediction()
        workers = self._parameters.workers
        corpus = self.reading.encode(sentences, workers=workers, keep_empty=True)
        rows, offsets = known_tokens(corpus, vocabulary.rows_of(corpus.words()))
        offsets = offsets if limit is None else offsets[: limit + 1]
        return likelihood.score_sentences(rows[: offsets[-1]], offsets, config, vocabulary, weights, workers)

    def predict_output_word(
        self, context_words_list: Iterable[Word], topn: int = 10
    ) -> list[tuple[Word, float]] | None:
        """The most probable words given the context, with their probabilities; None if no word is known."""
        is_text = isinstance(context_words_list, str)
        words = context_words_list if is_text else self.reading.tokens(context_words_list)
        return predict_output_word(self.predictor(), words, topn)

    def recommend(
        self,
        contexts: Iterable[Iterable[Word]],
        topn: int = 10,
        exclude: Exclusion = True,
        among: Iterable[Word] | None = None,
        decay: float = DECAY,
    ) -> list[list[tuple[Word, float]]]:
        """For each context, the `topn` keys that the model predicts beside it, with their scores.

        A score is a log-probability, up to a constant. A context with no known key gets an empty list.

        Args:
            contexts: Lists of keys, such as the items of each session so far.
            exclude: A context's own keys are left out unless this is False. A list of keys, or one list for
                each context, leaves those out too.
            among: Choose only among these keys.
            decay: Each key of a context weighs this much of the next. 1 suits baskets, which have no order.
        """
        return recommend(self.predictor(), contexts, topn, exclude, among, decay)

    def predictor(self) -> Predictor:
        """The parts of the model that predict, as plain values."""
        return likelihood.predictor(*self._for_prediction())

    def save(
        self,
        fname_or_handle: StrPath | BinaryIO,
        separately: object = None,
        sep_limit: int = 0,
        ignore: Iterable[str] = (),
        pickle_protocol: int | None = None,
    ) -> None:
        """Write one file, atomically, with everything needed to train on. This works during training too.

        The options that lay out gensim's pickles change nothing.
        """
        if ignore:
            raise UsageError("A model is saved whole. To keep only the vectors, call model.wv.save().")
        self._write(fname_or_handle)

    @class_only
    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        """Read a model that wordkiln or gensim saved. No code from the file is run.

        With `mmap="r"` its matrices are views of the file, which is never changed.
        """
        read = from_gensim.read if is_pickle(fname) else storage.read
        contents = read(fname, mmap)
        model = object.__new__(storage.class_for(contents, cls))
        model._construct({})
        model._parameters.restore(contents.metadata)
        model._state, model.reading = model._state_class(contents.wv, contents.values), contents.reading
        model._restore_facts(contents.metadata)
        model.interruption = resuming.interruption_of(contents, model._config_class)
        return model

    # gensim's lower steps of `build_vocab`, and its old names.

    def scan_vocab(
        self,
        corpus_iterable: Source | None = None,
        corpus_file: StrPath | Corpus | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Count a corpus into `raw_vocab`; returns its numbers of words and sentences."""
        source = one_source(corpus_iterable, corpus_file)
        counted = self._read(source, self.progress) if len(self.wv) else self._read_first(source)
        self.raw_vocab = census_of(counted, self.config, trim_rule)[0].as_dict()
        return int(counted.counts.sum()), len(counted)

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
        config = self._building_config(update, min_count=min_count, sample=sample)
        if dry_run:
            return Selection.of(self.raw_vocab, config, trim_rule or self._trim_rule).report(config.sample)
        selection = self._adopt(self.raw_vocab, config, update, trim_rule)
        self.raw_vocab = self.raw_vocab if keep_raw_vocab else {}
        return selection.report(config.sample)

    def prepare_weights(self, update: bool = False) -> None:
        """Start the weights afresh or, with `update`, give new words theirs."""
        if update:
            self._state.fitted(self.config)
        else:
            self._state.restart(self.config)

    def init_weights(self) -> None:
        """Start the weights afresh."""
        self.prepare_weights()

    def reset_from(self, other_model: "Model") -> None:
        """Take a copy of another model's vocabulary, and start the weights afresh."""
        vocabulary = dataclasses.replace(other_model.vocabulary, tree=None)
        self.wv, self.reading = self._new_vectors(), other_model.reading
        self._state.start(vocabulary, self.config)
        self.wv.expandos = {name: column.copy() for name, column in other_model.wv.expandos.items()}
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        self._parameters.fit_epochs(self.corpus_total_words)

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Bytes that each part of the model takes, roughly."""
        words = vocab_size or len(self.wv)
        parts = (report or {}) | {"vocab": BYTES_PER_WORD * words} | matrix_bytes(self.config, words)
        return parts | {"total": sum(parts.values())}

    def init_sims(self, replace: bool = False) -> None:
        """gensim 3's name for `wv.fill_norms` and, with `replace`, `wv.unit_normalize_all`."""
        self.wv.init_sims(replace)

    @property
    def layer1_size(self) -> int:
        """gensim's other name for `vector_size`."""
        return int(self.vector_size)

    @property
    def iter(self) -> int:
        """The name that `epochs` had in gensim 3."""
        return int(self.epochs)

    # The steps that the methods above share.

    def _new_vectors(self) -> KeyedVectors:
        return KeyedVectors(self.vector_size)

    def _backend(self) -> Backend:
        if self.client is None:
            return ThreadBackend()
        from wordkiln.training.cluster import ClusterBackend

        return ClusterBackend(self.client)

    def _read_first(self, source: Source) -> CountedCorpus:
        """The corpus that a vocabulary starts from sets how all later text is read."""
        reading, workers = (
            dataclasses.replace(Reading.of(source), phrases=self.phrases),
            self._parameters.workers,
        )
        counted = self._backend().read(source, workers, self.progress)
        if reading.phrases is None and self.phrase_settings is not None and len(counted.counts):
            local = on_this_machine(counted, "phrases")
            learnt = Phrases(local, progress=self.progress, workers=workers, **self.phrase_settings)
            reading, self.phrase_settings = dataclasses.replace(reading, phrases=learnt.freeze()), None
        self.reading, self.corpus_name = reading, name_of(source)
        return self._to_train_on(counted, self.progress)

    def _read(self, source: Source, progress: Progress) -> CountedCorpus:
        counted = self._backend().read(self.reading.apply(source), self._parameters.workers, progress)
        return self._to_train_on(counted, progress)

    def _to_train_on(self, counted: CountedCorpus, progress: Progress) -> CountedCorpus:
        """With the phrases joined, and without the held-out sentences."""
        if self.phrases is not None:
            local = on_this_machine(counted, "phrases")
            counted = self.reading.join(local, progress=progress, workers=self._parameters.workers)
        if self.holdout:
            counted = training_part(on_this_machine(counted, "holdout"), self.holdout)
        return counted

    def _building_config(self, update: bool, **overrides: Any) -> Config:
        if update and not len(self.wv):
            raise VocabularyError(
                "update=True needs a vocabulary to add to. Call build_vocab() without it first."
            )
        return self._parameters.config(**overrides)

    def _build(
        self, counted: CountedCorpus, config: Config, update: bool, trim_rule: TrimRule | None = None
    ) -> Selection:
        if not len(counted.counts) and not update:
            empty_rows = max(len(counted), counted.empty_rows)
            raise VocabularyError(f"The corpus has no words: {empty_rows:,} empty rows.")
        selection = self._adopt(counted, config, update, trim_rule)
        self.corpus_count, self.corpus_total_words = len(counted), int(counted.counts.sum())
        self.empty_rows = counted.empty_rows
        return selection

    def _adopt(
        self,
        source: CountedCorpus | Mapping[Word, int],
        config: Config,
        update: bool,
        trim_rule: TrimRule | None,
    ) -> Selection:
        trim_rule = trim_rule or self._trim_rule
        selection, own = Selection.of(source, config, trim_rule), self.config
        if update:
            self._state.grow(
                selection.vocabulary(config, own.sample), selection.counts_of(self.vocabulary), own
            )
        else:
            selection.refuse_if_empty(trim_rule is not None)
            selection = selection.sorted() if config.sorted_vocab else selection
            self._parameters.fit_epochs(int(selection.census.counts.sum()))
            self._state.start(selection.vocabulary(config, own.sample), self.config)
            self.wv.reading = self.reading
        self.effective_min_count = selection.min_count
        return selection

    def _open_checkpoint(self, folder: StrPath | None) -> Checkpoint | None:
        if folder is None:
            return None
        return resuming.open_checkpoint(folder, self._parameters, self._state, self._write, self.interruption)

    def _fit(
        self,
        corpus: TrainingCorpus,
        overrides: dict[str, Any],
        callbacks: tuple[object, ...],
        checkpoint: Checkpoint | None,
    ) -> tuple[int, int]:
        config = functools.partial(self._parameters.config, epochs=self.epochs, **overrides)
        workers, backend = self._parameters.workers, self._backend()
        return Fitting(self, self._state, corpus, config, workers, backend, callbacks, checkpoint).run()

    @contextlib.contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise TrainingError(
                "This model is being trained already. Wait for that call of train() to return."
            )
        try:
            yield
        finally:
            self._busy.release()

    def _showing_progress(self) -> contextlib.AbstractContextManager[object]:
        return self.progress if isinstance(self.progress, Bar) else contextlib.nullcontext()

    def _for_prediction(self) -> tuple[Config, Vocabulary, Weights]:
        if self.syn1 is None and self.syn1neg is None:
            raise TrainingError(
                "This needs the output weights of a trained model, and there are only vectors."
            )
        config = self._parameters.config(
            alpha=1, min_alpha=0
        )  # The rates play no part, and may have run out.
        vocabulary, weights, _ = self._state.fitted(config)
        return config, vocabulary, weights

    def _write(self, path: StrPath | BinaryIO, checkpoint: dict[str, Any] | None = None) -> None:
        if self._state.has_diverged:
            raise DivergenceError("This model's training diverged, so it is not saved.")
        metadata = (
            self._facts() | self._parameters.stored() | ({"checkpoint": checkpoint} if checkpoint else {})
        )
        storage.write(path, storage.Contents(self.wv, self._state.for_saving(), self.reading, metadata))
