"""The methods that take the place of some of those of gensim's Word2Vec and FastText.

gensim's own `build_vocab` and `train` still run, with their checks, callbacks and log. Only the count of the
corpus, the tables and the inside of an epoch are replaced. Each hook is given gensim's method first.
"""

import contextlib
import functools
import logging
import sys
from collections import defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from types import ModuleType
from typing import Any

import numpy as np

from wordkiln.accel import support
from wordkiln.accel.reading import Reader, Text
from wordkiln.accel.run import Run
from wordkiln.errors import WordkilnError
from wordkiln.method import gensim_tree

logger = logging.getLogger(__package__)

Method = Callable[..., Any]

_originals: list[tuple[type, str, Method]] = []
_reader = Reader()
_run: ContextVar[Run | None] = ContextVar("run", default=None)


def replace(fasttext: ModuleType) -> None:
    version = sys.modules["gensim"].__version__
    if ".".join(version.split(".")[:2]) not in support.KNOWN_VERSIONS:
        known = " and ".join(support.KNOWN_VERSIONS)
        logger.warning("gensim %s is not accelerated: wordkiln knows only its versions %s.", version, known)
    elif not _originals:
        for name, hook in _WORD2VEC_HOOKS.items():
            _replace(fasttext.Word2Vec, name, hook)
        _replace(fasttext.FastTextKeyedVectors, "adjust_vectors", _compose_vectors)


def restore() -> None:
    while _originals:
        setattr(*_originals.pop())
    _reader.forget()


def _replace(owner: type, name: str, hook: Method) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def method(*arguments: Any, **options: Any) -> Any:
        return hook(original, *arguments, **options)

    _originals.append((owner, name, original))
    setattr(owner, name, method)


def _construct(by_gensim: Method, model: Any, *arguments: Any, **options: Any) -> None:
    """Only a callback or a subclass's method could change a list between its count and its epochs."""
    is_sealed = not options.get("callbacks") and len(arguments) <= 1 and support.is_plain(model)
    with _reader.unchanging() if is_sealed else contextlib.nullcontext():
        by_gensim(model, *arguments, **options)


def _count(by_gensim: Method, model: Any, sentences: Any, progress_per: int, trim_rule: Any) -> Any:
    """Returns the numbers of words and of sentences."""
    if model.max_vocab_size:
        logger.info("gensim counts the words, since max_vocab_size is set.")
        return by_gensim(model, sentences, progress_per, trim_rule)
    try:
        sentences, corpus = _reader.open(sentences, model, support.LEAST_TOKENS)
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


def _plain_counts(model: Any) -> np.ndarray | None:
    """None where they are few or odd, and gensim's own method is to deal with them."""
    counts = np.asarray(model.wv.expandos.get("count", ()))
    return (
        counts if len(counts) == len(model.wv) > 1 and counts.dtype.kind == "i" and counts.min() > 0 else None
    )


def _make_tree(by_gensim: Method, model: Any) -> None:
    if (counts := _plain_counts(model)) is None:
        by_gensim(model)
    else:
        model.wv.expandos["code"], model.wv.expandos["point"] = gensim_tree.paths_of(
            gensim_tree.build(counts)
        )


def _make_noise_table(by_gensim: Method, model: Any, domain: int = 2**31 - 1) -> None:
    if (counts := _plain_counts(model)) is None:
        by_gensim(model, domain)
    else:
        running = np.cumsum(counts ** float(model.ns_exponent))
        model.cum_table = np.rint(running / running[-1] * domain).astype(np.uint32)


def _compose_vectors(by_gensim: Method, wv: Any) -> None:
    from wordkiln.method.subwords import MAX_NGRAM_LENGTH, Hashing, NgramTable

    is_plain = wv.bucket and wv.max_n <= MAX_NGRAM_LENGTH and wv.vectors_vocab.dtype == np.float32
    if is_plain and "</s>" not in wv.key_to_index and len(wv.vectors_vocab) == len(wv):
        table = NgramTable(Hashing(wv.min_n, wv.max_n, wv.bucket), wv.vectors_ngrams)
        wv.vectors = table.compose(list(map(table.hashing.spell, wv.index_to_key)), wv.vectors_vocab)
    else:
        by_gensim(wv)


def _train(by_gensim: Method, model: Any, *arguments: Any, **options: Any) -> Any:
    token = _run.set(Run(_reader))
    try:
        return by_gensim(model, *arguments, **options)
    finally:
        _run.reset(token)


def _epoch(by_gensim: Method, model: Any, source: Any, *arguments: Any, **options: Any) -> Any:
    def fall_back(source: Any) -> Any:
        return by_gensim(model, source, *arguments, **options)

    run, is_file = _run.get() or Run(_reader), by_gensim.__name__.endswith("corpusfile")
    return run.epoch(fall_back, model, source, options | ({"more": arguments} if arguments else {}), is_file)


_WORD2VEC_HOOKS: dict[str, Method] = {
    "__init__": _construct,
    "_scan_vocab": _count,
    "create_binary_tree": _make_tree,
    "make_cum_table": _make_noise_table,
    "train": _train,
    "_train_epoch": _epoch,
    "_train_epoch_corpusfile": _epoch,
}
