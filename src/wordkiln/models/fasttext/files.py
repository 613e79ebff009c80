"""Whole models to and from fastText's .bin files."""

from wordkiln._core.checks import whole_number
from wordkiln.errors import DivergenceError, UsageError
from wordkiln.formats import compression, fasttext
from wordkiln.models.fasttext.model import FastText
from wordkiln.vectors.subwords import write_fasttext

_MOST_IN_HEADER = 2**31 - 1


def load_facebook_model(path: compression.Source, encoding: str = "utf-8") -> FastText:
    """Read a fastText .bin file as a model to train on. For queries, see `load_facebook_vectors`.

    The outputs of hierarchical softmax start afresh, since the file does not hold the tree they belong to.
    """
    return FastText.load_fasttext_format(path, encoding)


def save_facebook_model(
    model: FastText,
    path: compression.Source,
    encoding: str | None = None,
    lr_update_rate: int = 100,
    word_ngrams: int = 1,
) -> None:
    """Write a .bin file, from which fastText and gensim get the model's vectors for seen and unseen words.

    It has a row for every bucket, so it takes `4 * bucket * vector_size` bytes or more.

    Args:
        path: A path, compressed as its suffix asks, or an open binary file.
        encoding: It must be that in which the n-grams were cut: UTF-8, unless they came from another file.
        lr_update_rate, word_ngrams: These are only recorded in the file.
    """
    if not isinstance(model, FastText):
        raise UsageError(f"save_facebook_model() takes a FastText model, not {type(model).__name__}.")
    if model._state.has_diverged:
        raise DivergenceError("This model's training diverged, so it is not saved.")
    config, (_, weights, _) = model.config, model._state.for_saving()
    arguments = fasttext.Arguments(
        negative=config.negative,
        loss=fasttext.Loss.NEGATIVE_SAMPLING if config.negative else fasttext.Loss.HIERARCHICAL_SOFTMAX,
        architecture=fasttext.Architecture.SKIP_GRAM if config.sg else fasttext.Architecture.CBOW,
        lr_update_rate=whole_number("lr_update_rate", lr_update_rate, 1, _MOST_IN_HEADER),
        word_ngrams=whole_number("word_ngrams", word_ngrams, 0, _MOST_IN_HEADER),
        **{name: min(getattr(config, name), _MOST_IN_HEADER) for name in fasttext.PLAIN_ARGUMENTS},
    )
    outputs = weights.matrices.get("syn1neg") if config.negative else None
    write_fasttext(
        model.wv, path, arguments, encoding=encoding, tokens=model.corpus_total_words, outputs=outputs
    )
