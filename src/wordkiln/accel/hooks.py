"""The methods that take the place of some of `gensim.models.Word2Vec`'s.

gensim's own `build_vocab` and `train` still run, with their checks, callbacks and log. Only the count of the
corpus, the building of the tree and the inside of an epoch are replaced. Each takes gensim's method first.
"""

import functools
import logging
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from wordkiln.accel import support
from wordkiln.accel.reading import Reader, Text
from wordkiln.accel.support import Unsupported
from wordkiln.errors import WordkilnError
from wordkiln.method import gensim_tree

if TYPE_CHECKING:
    from wordkiln.accel.values import Values

logger = logging.getLogger(__package__)

Method = Callable[..., Any]

LEAST_TOKENS = 2000
"""With fewer, or with few for the size of the vocabulary, gensim is done before the engine has started."""
TOKENS_PER_WORD = 1

_OPTIONS = {"cur_epoch", "total_examples", "total_words", "queue_factor", "report_delay", "callbacks"}
_originals: list[tuple[type, str, Method]] = []
_reader = Reader()


@dataclass
class _Run:
    """What the epochs of one call of `train` share."""

    corpus: Text | None = None
    values: "Values | None" = None
    last_message: str = ""

    def say(self, level: int, message: str) -> None:
        if message != self.last_message:
            logger.log(level, "%s", message)
        self.last_message = message


_run: ContextVar[_Run] = ContextVar("run")


def replace(word2vec: ModuleType) -> None:
    version = sys.modules["gensim"].__version__
    if ".".join(version.split(".")[:2]) not in support.KNOWN_VERSIONS:
        known = " and ".join(support.KNOWN_VERSIONS)
        logger.warning("gensim %s is not accelerated: wordkiln knows only its versions %s.", version, known)
    elif not _originals:
        for hook in train, _train_epoch, _train_epoch_corpusfile, _scan_vocab, create_binary_tree:
            _replace(word2vec.Word2Vec, hook)


def restore() -> None:
    while _originals:
        setattr(*_originals.pop())
    _reader.forget()


def _replace(owner: type, hook: Method) -> None:
    original = getattr(owner, hook.__name__)

    @functools.wraps(original)
    def method(*arguments: Any, **options: Any) -> Any:
        return hook(original, *arguments, **options)

    _originals.append((owner, hook.__name__, original))
    setattr(owner, hook.__name__, method)


def _scan_vocab(by_gensim: Method, model: Any, sentences: Any, progress_per: int, trim_rule: Any) -> Any:
    """Returns the numbers of words and of sentences."""
    if model.max_vocab_size:
        logger.info("gensim counts the words, since max_vocab_size is set.")
        return by_gensim(model, sentences, progress_per, trim_rule)
    try:
        sentences, corpus = _reader.open(sentences, model, LEAST_TOKENS)
    except WordkilnError as error:
        logger.warning("gensim counts the words, since the engine cannot read them. %s", error)
        corpus = None
    if corpus is None:
        return by_gensim(model, sentences, progress_per, trim_rule)
    counts: dict[Any, int] = defaultdict(int)
    tokens = rows = 0
    for text in [corpus] if isinstance(corpus, Text) else corpus:
        for word, count in zip(text.words, text.corpus.counts.tolist(), strict=True):
            counts[word] += count
        tokens, rows = tokens + len(text.corpus.ids), rows + len(text.corpus)
    model.raw_vocab = counts
    return tokens, rows


def create_binary_tree(by_gensim: Method, model: Any) -> None:
    """The very tree that gensim builds."""
    wv = model.wv
    counts = np.asarray(wv.expandos.get("count", ()))
    if len(wv) < 2 or len(counts) != len(wv) or counts.dtype.kind != "i":
        return by_gensim(model)
    wv.expandos["code"], wv.expandos["point"] = gensim_tree.paths_of(gensim_tree.build(counts))
    return None


def train(by_gensim: Method, model: Any, *arguments: Any, **options: Any) -> Any:
    token = _run.set(_Run())
    try:
        return by_gensim(model, *arguments, **options)
    finally:
        _run.reset(token)


def _train_epoch(by_gensim: Method, model: Any, data_iterable: Any, *arguments: Any, **options: Any) -> Any:
    return _epoch(by_gensim, model, data_iterable, arguments, options, is_corpus_file=False)


def _train_epoch_corpusfile(
    by_gensim: Method, model: Any, corpus_file: Any, *arguments: Any, **options: Any
) -> Any:
    return _epoch(by_gensim, model, corpus_file, arguments, options, is_corpus_file=True)


def _epoch(
    by_gensim: Method,
    model: Any,
    source: Any,
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    is_corpus_file: bool,
) -> Any:
    started, run, name = time.monotonic(), _run.get(_Run()), type(model).__name__
    corpus: Text | Iterator[Text] | None = None
    try:
        support.check_model(model)
        if arguments or options.keys() - _OPTIONS:
            raise Unsupported("it passes arguments of its own to an epoch")
        if options.get("callbacks"):  # One may have changed the model or the corpus.
            run.corpus = run.values = None
        least_tokens = LEAST_TOKENS + TOKENS_PER_WORD * len(model.wv) * (1 + bool(model.hs))
        if run.corpus:
            corpus = run.corpus
        elif is_corpus_file:
            corpus = _reader.open_corpus_file(source, model, least_tokens, options.get("total_words"))
        else:
            source, corpus = _reader.open(source, model, least_tokens)
        if corpus is None:
            run.say(logging.INFO, f"gensim trains this {name}, since it is quicker for so few words.")
        elif not (options.get("total_examples") or options.get("total_words")):
            raise Unsupported("its corpus is said to be empty")
        else:
            from wordkiln.accel.values import Values

            run.values = run.values or Values.of(model)
    except (Unsupported, WordkilnError) as reason:
        run.say(logging.WARNING, f"gensim trains this {name} at its own speed: {str(reason).rstrip('.')}.")
        corpus = None
    if corpus is None or run.values is None:
        return by_gensim(model, source, *arguments, **options)

    from wordkiln.accel.epoch import GensimEpoch

    run.say(logging.INFO, f"wordkiln trains this {name}.")
    run.corpus = corpus if isinstance(corpus, Text) else None
    return GensimEpoch(
        model,
        run.values,
        options.get("cur_epoch", 0),
        options.get("total_examples"),
        options.get("total_words"),
        options.get("report_delay", 1.0),
        is_corpus_file,
        started,
    ).train(corpus)
