"""Which of gensim's models the engine can train as gensim would."""

from typing import Any

KNOWN_VERSIONS = ("4.3", "4.4")
"""Those that install on Python 3.11 and later, and whose private methods were read."""

# With fewer tokens than these, gensim has finished an epoch before the engine has set one up.
LEAST_TOKENS = 2000
TOKENS_PER_WORD = 1

# The engine does the work of these, and so would pass over a changed one.
_TRAINING_HOOKS = (
    *("_do_train_job", "_do_train_epoch", "_worker_loop", "_worker_loop_corpusfile", "_job_producer"),
    *("_get_next_alpha", "_get_thread_working_mem", "_raw_word_count", "_log_epoch_progress"),
    *("_train_epoch", "_train_epoch_corpusfile"),
)
_HOMES = ("gensim.models.word2vec", "gensim.models.fasttext", "wordkiln.accel.hooks")


class Unsupported(Exception):
    """The job is left to gensim; the message says why. Users never see this as an error."""


def least_tokens(model: Any) -> int:
    """The smallest epoch that the engine takes. Its tables grow with the words, their paths and n-grams."""
    tables = 1 + (2 if model.hs else 0) + (3 if has_subwords(model) else 0)
    return LEAST_TOKENS + TOKENS_PER_WORD * len(model.wv) * tables


def has_subwords(model: Any) -> bool:
    return _home(model, "_do_train_job") == "gensim.models.fasttext"


def is_plain(model: Any) -> bool:
    """Whether it is of one of gensim's own classes."""
    return type(model).__module__.startswith("gensim.")


def check_model(model: Any) -> None:
    for name in _TRAINING_HOOKS:
        home = _home(model, name)
        if home == "gensim.models.doc2vec":
            raise Unsupported("the engine has no Doc2Vec")
        if home not in _HOMES:
            raise Unsupported(f"it overrides {name}")
    if model.workers < 1:
        raise Unsupported(f"workers is {model.workers}, with which gensim trains nothing")


def _home(model: Any, method: str) -> str | None:
    """The module that defines it. A wrapper would have copied the `__module__` of what it wraps."""
    return getattr(getattr(model, method), "__globals__", {}).get("__name__")
