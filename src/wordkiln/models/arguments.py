"""Old names, presets and misspelt names among a method's arguments."""

import difflib
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from wordkiln.errors import UsageError
from wordkiln.method.config import completed

Method = TypeVar("Method", bound=Callable[..., Any])


def accepts(**old_names: str) -> Callable[[Method], Method]:
    """Take gensim 3's names too, and fill the arguments that were not given from `preset`."""

    def decorate(method: Method) -> Method:
        names = list(inspect.signature(method).parameters)
        most_positional = method.__code__.co_argcount

        @functools.wraps(method)
        def resolved(*arguments: Any, **keywords: Any) -> Any:
            if len(arguments) > most_positional:
                raise UsageError(
                    f"{method.__name__}() takes {most_positional - 1} positional arguments at most."
                )
            given = dict(zip(names, arguments, strict=False))
            for spelling, value in keywords.items():
                name = old_names.get(spelling, spelling)
                if name not in names:
                    hint = "".join(f" Did you mean {n}?" for n in difflib.get_close_matches(name, names, 1))
                    raise UsageError(f"{spelling} is not a parameter.{hint}")
                if name in given:
                    raise UsageError(f"{name} is given twice{f', once as {spelling}' * (spelling != name)}.")
                given[name] = value
            return method(**completed(given))

        return cast(Method, resolved)

    return decorate


def one_source(sentences: Any, corpus_file: Any) -> Any:
    """The corpus, from whichever of the two arguments has it."""
    from wordkiln.corpus import Corpus

    if (sentences is None) == (corpus_file is None):
        raise UsageError("Give the corpus either as sentences or as corpus_file.")
    if corpus_file is None:
        return sentences
    return corpus_file if isinstance(corpus_file, Corpus) else Corpus(corpus_file)
