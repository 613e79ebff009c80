"""One call of gensim's `train`: for each epoch, the choice between the engine and gensim."""

import logging
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from wordkiln.accel import support
from wordkiln.accel.reading import Reader, Text
from wordkiln.accel.support import Unsupported
from wordkiln.errors import WordkilnError

if TYPE_CHECKING:
    from wordkiln.accel.values import Values

logger = logging.getLogger(__package__)

_OPTIONS = {"cur_epoch", "total_examples", "total_words", "queue_factor", "report_delay", "callbacks"}

_last_said: tuple[weakref.ref[Any], str] | None = None


class Run:
    """The corpus and the values are made once, unless a callback may have changed them."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._text: Text | None = None
        self._values: Values | None = None

    def epoch(
        self, by_gensim: Callable[[Any], Any], model: Any, source: Any, options: dict[str, Any], is_file: bool
    ) -> Any:
        """`by_gensim` trains the epoch on the source that it is given."""
        started, name = time.monotonic(), type(model).__name__
        if options.get("callbacks"):
            self._text = self._values = None
        try:
            support.check_model(model)
            if options.keys() - _OPTIONS:
                raise Unsupported("it passes arguments of its own to an epoch")
            if not (options.get("total_examples") or options.get("total_words")):
                raise Unsupported("its corpus is said to be empty")
            source, corpus = self._open(model, source, options.get("total_words"), is_file)
            if corpus is None:
                _say(logging.INFO, model, f"gensim trains this {name}, since it is quicker for so few words.")
            else:
                self._values = self._values or _values_of(model, is_file)
        except (Unsupported, WordkilnError) as error:
            reason, corpus = str(error).rstrip("."), None
            _say(logging.WARNING, model, f"gensim trains this {name} at its own speed: {reason}.")
        if corpus is None or self._values is None:
            return by_gensim(source)

        from wordkiln.accel.epoch import GensimEpoch

        _say(logging.INFO, model, f"wordkiln trains this {name}.")
        return GensimEpoch(
            model,
            self._values,
            number=options.get("cur_epoch", 0),
            total_examples=options.get("total_examples") or 0,
            total_words=options.get("total_words") or 0,
            report_delay=options.get("report_delay", 1.0),
            is_corpus_file=is_file,
            started=started,
        ).train(corpus)

    def _open(
        self, model: Any, source: Any, total_words: Any, is_file: bool
    ) -> tuple[Any, Text | Iterator[Text] | None]:
        corpus: Text | Iterator[Text] | None = self._text
        if corpus is None and is_file:
            corpus = self._reader.open_corpus_file(source, model, support.least_tokens(model), total_words)
        elif corpus is None:
            source, corpus = self._reader.open(source, model, support.least_tokens(model))
        self._text = corpus if isinstance(corpus, Text) else None
        return source, corpus


def _values_of(model: Any, is_file: bool) -> "Values":
    """Only from here on is Numba needed."""
    from wordkiln.accel.values import Values

    if support.has_subwords(model):
        from wordkiln.accel import subwords

        values = subwords.values_of(model)
    else:
        values = Values.of(model, inputs="vectors", locks=model.wv.vectors_lockf)
    # gensim's threads train far-apart parts of a corpus_file at once.
    return replace(values, config=replace(values.config, shuffle=is_file and model.workers > 1))


def _say(level: int, model: Any, message: str) -> None:
    """Once for a model, however many epochs and calls it trains for."""
    global _last_said
    said, _last_said = _last_said, (weakref.ref(model), message)
    if not (said and said[0]() is model and said[1] == message):
        logger.log(level, "%s", message)
