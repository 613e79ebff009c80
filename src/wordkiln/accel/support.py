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
_HOMES = ("gensim.models.word2vec", "wordkiln.accel.hooks")


class Unsupported(Exception):
    """The job is left to gensim; the message says why. Users never see this as an error."""


def least_tokens(model: Any) -> int:
    """The smallest epoch that the engine takes. The tree's paths cost as much again as the other tables."""
    return LEAST_TOKENS + TOKENS_PER_WORD * len(model.wv) * (2 if model.hs else 1)


def is_plain(model: Any) -> bool:
    """Whether it is of one of gensim's own classes."""
    return type(model).__module__.startswith("gensim.")


def check_model(model: Any) -> None:
    for name in _TRAINING_HOOKS:
        # Not `__module__`, which a wrapper copies from what it wraps.
        home = getattr(getattr(model, name), "__globals__", {}).get("__name__")
        if home == "gensim.models.doc2vec":
            raise Unsupported("the engine has no Doc2Vec")
        if home == "gensim.models.fasttext":
            raise Unsupported("the engine does not train gensim's FastText")
        if home not in _HOMES:
            raise Unsupported(f"it overrides {name}")
    if model.workers < 1:
        raise Unsupported(f"workers is {model.workers}, with which gensim trains nothing")
