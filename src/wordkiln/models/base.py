"""What every kind of model does. `Word2Vec` and its kin add only a signature."""

import contextlib
import copy
import dataclasses
import functools
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, Self

import numpy as np

from wordkiln._core import gensim_names
from wordkiln._core.checks import StrPath, optional_whole_number
from wordkiln._core.machine import available_cores
from wordkiln.corpus import Corpus
from wordkiln.corpus.encoded import Source
from wordkiln.documents import Reading, known_tokens
from wordkiln.errors import DivergenceError, TrainingError, UsageError, VocabularyError
from wordkiln.method.census import TrimRule
from wordkiln.method.config import Config
from wordkiln.method.huffman import Tree
from wordkiln.method.vocabulary import NEW, Vocabulary, Word
from wordkiln.method.weights import Weights
from wordkiln.models import arguments, compat, resuming, storage
from wordkiln.models.arguments import accepts, class_only, one_source
from wordkiln.models.building import Builder
from wordkiln.models.corpora import CorpusReader, TrainingCorpus
from wordkiln.models.fitting import Fitting
from wordkiln.models.parameters import Parameters, parameter_names
from wordkiln.models.recommend import DECAY, Exclusion, Predictor, predict_output_word, recommend
from wordkiln.models.record import Record
from wordkiln.models.state import ModelState
from wordkiln.phrases import FrozenPhrases, Phrases
from wordkiln.progress import SILENT, Bar, Progress
from wordkiln.training.backend import Backend
from wordkiln.training.checkpoint import Checkpoint
from wordkiln.vectors import KeyedVectors
from wordkiln.vectors.matching import matching_rows

if TYPE_CHECKING:
    from distributed import Client


class Model(Record):
    """Parameters, a vocabulary, weights, the vectors published from them, and how text is read."""

    _config_class: ClassVar[type[Config]] = Config
    _state_class: ClassVar[type[ModelState]] = ModelState

    def _construct(self, given: Mapping[str, Any]) -> None:
        """`given` has the constructor's arguments that the user gave."""
        self._parameters.start(given)
        arguments.check_constructor(given)
        super().__init__(comment=given.get("comment"))
        self._state = self._state_class(self._new_vectors())
        self._busy = threading.Lock()
        self.batch_words = given.get("batch_words", self.batch_words)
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
        reader = self._reader()
        counted = reader.read_first(source)
        rows = self._builder(update=False).adopt_corpus(counted).rows()
        if pretrained is not None:
            self.seed_vectors(pretrained, given.get("freeze", False))
        with self._one_at_a_time():
            self._fit(TrainingCorpus(source, reader.read, counted, rows), {}, self._callbacks, checkpoint)

    def __getattr__(self, name: str) -> Any:
        raise gensim_names.missing_model_attribute(self, name)

    __getitem__ = __contains__ = gensim_names.refuse_lookup
    __iter__ = None  # Or Python would take the model for a sequence.

    def __setattr__(self, name: str, value: Any) -> None:
        """Each parameter is an attribute, as in gensim."""
        if name in parameter_names(self._config_class):
            self._parameters.set(name, value)
        else:
            super().__setattr__(name, value)

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"{name}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    def __getstate__(self) -> dict[str, Any]:
        # Connections, progress bars and users' functions belong to this process.
        local = {"client": None, "_progress": SILENT, "_trim_rule": None, "_callbacks": (), "_busy": None}
        return vars(self) | local

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _busy=threading.Lock())

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__setstate__(vars(self) | {"_state": copy.copy(self._state)})
        return twin

    @property
    def _parameters(self) -> Parameters:
        return Parameters(self._config_class, vars(self))

    @property
    def workers(self) -> int:
        """The most threads to use. Set it to None for all cores."""
        value = vars(self)["workers"]
        return available_cores() if value in (None, -1) else value

    @property
    def config(self) -> Config:
        """The parameters, checked."""
        return self._parameters.config()

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters as they stand, unchecked. `workers` is None for all cores."""
        return self._parameters.values

    @property
    def wv(self) -> KeyedVectors:
        """The word vectors. Training follows if words are added, reordered, removed, edited or locked."""
        return self._state.wv

    @wv.setter
    def wv(self, vectors: KeyedVectors) -> None:
        self._state.wv = compat.as_our_vectors(vectors)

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

    @syn1.deleter
    def syn1(self) -> None:
        self.syn1 = None

    @property
    def syn1neg(self) -> np.ndarray | None:
        """The outputs of negative sampling: a row for each word."""
        return self._state.matrix("syn1neg")

    @syn1neg.setter
    def syn1neg(self, matrix: np.ndarray | None) -> None:
        self._state.set_matrix("syn1neg", matrix)

    @syn1neg.deleter
    def syn1neg(self) -> None:
        self.syn1neg = None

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
        builder = self._builder(update, trim_rule, min_count=min_count, sample=sample)
        source, reader = one_source(corpus_iterable, corpus_file), self._reader()
        with self._showing_progress(), reader.undone_on_error():
            counted = reader.read(source, self.progress) if update else reader.read_first(source)
            selection = builder.adopt_corpus(counted)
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
        selection = self._builder(update, trim_rule).adopt(dict(word_freq))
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
            return self._fit(TrainingCorpus(source, self._reader().read), overrides, callbacks, saver)

    def score(
        self,
        sentences: Source,
        total_sentences: int | None = None,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """The log-probability of each sentence or row, up to `total_sentences`. Unknown words are skipped."""
        from wordkiln.models.likelihood import score_sentences

        limit = optional_whole_number("total_sentences", total_sentences)
        config, vocabulary, weights = self._for_prediction()
        workers = self._parameters.workers
        corpus = self.reading.encode(sentences, workers=workers, keep_empty=True)
        rows, offsets = known_tokens(corpus, vocabulary.rows_of(corpus.words()))
        offsets = offsets if limit is None else offsets[: limit + 1]
        return score_sentences(rows[: offsets[-1]], offsets, config, vocabulary, weights, workers)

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
        return Predictor.of(*self._for_prediction())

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
        from wordkiln.formats.gensim_pickle import is_pickle
        from wordkiln.models import from_gensim

        read = from_gensim.read if is_pickle(fname) else storage.read
        contents = read(fname, mmap)
        model = object.__new__(storage.class_for(contents, cls))
        model._construct({})
        model._parameters.restore(contents.metadata)
        model._state, model.reading = model._state_class(contents.wv, contents.values), contents.reading
        model._restore_facts(contents.metadata)
        model.interruption = resuming.interruption_of(contents, model._config_class)
        return model

    scan_vocab = compat.scan_vocab
    prepare_vocab = compat.prepare_vocab
    prepare_weights = compat.prepare_weights
    init_weights = compat.init_weights
    reset_from = compat.reset_from
    estimate_memory = compat.estimate_memory
    init_sims = compat.init_sims
    layer1_size = property(compat.layer1_size)
    iter = property(compat.iterations)

    def _new_vectors(self) -> KeyedVectors:
        return KeyedVectors(self.vector_size)

    def _backend(self) -> Backend:
        """Imported only now, since a program that loads a model and asks it needs no Numba."""
        if self.client is None:
            from wordkiln.training.threads.backend import ThreadBackend

            return ThreadBackend()
        from wordkiln.training.cluster import ClusterBackend

        return ClusterBackend(self.client)

    def _reader(self) -> CorpusReader:
        return CorpusReader(self, self._backend(), self._parameters.workers)

    def _builder(self, update: bool, trim_rule: TrimRule | None = None, **overrides: Any) -> Builder:
        config = self._parameters.config(**overrides)
        return Builder(self._parameters, self._state, self, config, update, trim_rule or self._trim_rule)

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
        config = self._parameters.config_without_rates()
        vocabulary, weights, _ = self._state.fitted(config)
        return config, vocabulary, weights

    def _write(self, path: StrPath | BinaryIO, checkpoint: dict[str, Any] | None = None) -> None:
        if self._state.has_diverged:
            raise DivergenceError("This model's training diverged, so it is not saved.")
        metadata = self._facts() | self._parameters.stored()
        if checkpoint:
            metadata["checkpoint"] = checkpoint
        storage.write(path, storage.Contents(self.wv, self._state.for_saving(), self.reading, metadata))
