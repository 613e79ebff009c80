"""Checks of the arguments of a model's methods, made before anything is read."""

import difflib
import functools
import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

from wordkiln._core.checks import StrPath
from wordkiln.corpus import Corpus
from wordkiln.corpus.encoded import Source
from wordkiln.errors import LoadOnModelError, ParameterError, UsageError
from wordkiln.models.callbacks import EVENTS
from wordkiln.phrases import FrozenPhrases, Phrases
from wordkiln.vectors import KeyedVectors, open_vectors

if TYPE_CHECKING:
    from wordkiln.models.base import Model

Method = TypeVar("Method", bound=Callable[..., Any])
PhrasesArgument = bool | Mapping[str, Any] | Phrases | FrozenPhrases | None


def accepts(**old_names: str) -> Callable[[Method], Method]:
    """Take gensim 3's names too, and answer a misspelt name with the right one."""

    def decorate(method: Method) -> Method:
        @functools.wraps(method)
        def call(self: "Model", *arguments: Any, **keywords: Any) -> Any:
            return method(self, **_by_name(method, old_names, arguments, keywords))

        return cast(Method, call)

    return decorate


def constructor(**old_names: str) -> Callable[[Method], Method]:
    """Make an `__init__` of a signature with no body.

    The model gets only the arguments that were given, since a preset or a checkpoint may supply the others.
    """

    def decorate(signature: Method) -> Method:
        @functools.wraps(signature)
        def call(self: "Model", *arguments: Any, **keywords: Any) -> None:
            self._construct(_by_name(signature, old_names, arguments, keywords))

        return cast(Method, call)

    return decorate


def _by_name(
    method: Callable[..., Any],
    old_names: dict[str, str],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> dict[str, Any]:
    _, *names = _parameter_names(method)
    most_positional = method.__code__.co_argcount - 1
    if len(arguments) > most_positional:
        raise UsageError(f"{method.__name__}() takes {most_positional} positional arguments at most.")
    given = dict(zip(names, arguments, strict=False))
    for spelling, value in keywords.items():
        name = old_names.get(spelling, spelling)
        if name not in names:
            hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, names, 1))
            raise UsageError(f"{spelling} is not a parameter.{hint}")
        if name in given:
            raise UsageError(f"{name} is given twice{f', once as {spelling}' if spelling != name else ''}.")
        given[name] = value
    return given


@functools.cache
def _parameter_names(method: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(method).parameters)


def class_only(method: Method) -> Method:
    """`model.load(path)` looks as if it filled `model`, and would silently leave it as it is."""

    class Guard:
        def __get__(self, model: "Model | None", owner: type) -> Any:
            bound = method.__get__(None, owner)
            return bound if model is None else functools.wraps(bound)(functools.partial(refuse, owner))

    def refuse(owner: type, *_: Any, **__: Any) -> None:
        raise LoadOnModelError(
            f"load() makes a new model and leaves this one as it is. Write {owner.__name__}.load(path)."
        )

    return cast(Method, Guard())


def one_source(sentences: Source | None, corpus_file: StrPath | Corpus | None) -> Source:
    """The corpus, from whichever of the two arguments has it."""
    if sentences is not None and corpus_file is None:
        return sentences
    if sentences is not None or corpus_file is None:
        raise UsageError("Give the corpus either as sentences or as corpus_file.")
    return corpus_file if isinstance(corpus_file, Corpus) else Corpus(corpus_file)


def checked_callbacks(callbacks: Iterable[object] | None) -> tuple[object, ...]:
    if not isinstance(callbacks or (), Iterable):
        raise UsageError("callbacks must be a list. Write callbacks=[callback].")
    checked = tuple(callbacks or ())
    for callback in checked:
        if isinstance(callback, type) or not any(hasattr(callback, event) for event in EVENTS):
            raise UsageError(f"A callback is an object with one of {', '.join(EVENTS)}, not {callback!r}.")
    return checked


def check_constructor(given: Mapping[str, Any]) -> None:
    """Those arguments that are not parameters of training."""
    try:
        json.dumps(given.get("comment"))
    except (TypeError, ValueError) as error:
        raise UsageError(f"comment must be text, or another JSON value, to be saved: {error}.") from error
    if given.get("null_word"):
        raise ParameterError("null_word is not supported. wv.embedding_matrix() reserves rows for padding.")
    if (trim_rule := given.get("trim_rule")) is not None and not callable(trim_rule):
        raise UsageError(f"trim_rule must be a function of (word, count, min_count), not {trim_rule!r}.")
    if given.get("freeze") and given.get("pretrained") is None:
        raise ParameterError("freeze keeps pretrained vectors as they are, and needs pretrained too.")
    has_corpus = given.get("sentences") is not None or given.get("corpus_file") is not None
    if not has_corpus and (given.get("checkpoint") is not None or given.get("pretrained") is not None):
        raise UsageError("Without a corpus, give checkpoint to train(), and pretrained to seed_vectors().")


def check_train(
    epochs: int | None, total_examples: int | None, total_words: int | None, word_count: int
) -> None:
    if epochs is None or (total_examples is None and total_words is None):
        raise ParameterError(
            "train() needs epochs, and total_examples or total_words. "
            "The usual values are epochs=model.epochs, total_examples=model.corpus_count."
        )
    if word_count:
        raise ParameterError("word_count must be 0. To go on at a lower rate, give start_alpha.")


def checked_phrases(phrases: PhrasesArgument) -> tuple[FrozenPhrases | None, dict[str, Any] | None]:
    """Either phrases to join, or the settings to learn them with, or neither."""
    if phrases is False or phrases is None:
        return None, None
    if isinstance(phrases, Phrases | FrozenPhrases):
        return phrases.freeze() if isinstance(phrases, Phrases) else phrases, None
    if phrases is not True and not isinstance(phrases, Mapping):
        raise UsageError(f"phrases must be True, a dict of settings or a Phrases, not {phrases!r}.")
    settings = {} if phrases is True else dict(phrases)
    Phrases(**settings)  # Refuses bad settings.
    if "connector_words" in settings:
        settings["connector_words"] = sorted(settings["connector_words"])  # A set is no JSON value.
    return None, settings


def checked_pretrained(pretrained: KeyedVectors | StrPath, size: int) -> KeyedVectors:
    vectors = open_vectors(pretrained) if isinstance(pretrained, str | os.PathLike) else pretrained
    if not hasattr(vectors, "key_to_index"):
        raise UsageError(f"pretrained must be a path or KeyedVectors, such as model.wv, not {vectors!r:.60}.")
    if vectors.vector_size != size:
        raise ParameterError(
            f"Pretrained vectors of size {vectors.vector_size} do not fit vector_size={size}."
        )
    return vectors
