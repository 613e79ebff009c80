"""What to write in place of the names that gensim 3's `KeyedVectors` had."""

from typing import NoReturn, TypeVar

from wordkiln.errors import MissingNameError

Class = TypeVar("Class", bound=type)

_NORMED = "Use wv.get_normed_vectors(), or wv.get_vector(word, norm=True) for one word."
_KEYS = "Use wv.index_to_key."

ADVICE = {
    "vocab": "Use the dict wv.key_to_index or the list wv.index_to_key. For wv.vocab[word].index write "
    'wv.key_to_index[word], and for wv.vocab[word].count write wv.get_vecattr(word, "count").',
    "syn0": "Use wv.vectors.",
    "syn0norm": _NORMED,
    "vectors_norm": _NORMED,
    "index2entity": _KEYS,
    "entities": _KEYS,
    "add": "Use wv.add_vectors(keys, weights).",
    "accuracy": "Use wv.evaluate_word_analogies(path).",
    "get_keras_embedding": "Use index, matrix = wv.embedding_matrix(), and give the matrix to the layer.",
    "similarity_matrix": "For a matrix of cosines use wv.most_similar_batch(words, topn=None, among=words).",
}


class _OldName:
    """A name of gensim 3's. Reading it raises an error that says what to write."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise MissingNameError(f"wv.{self._name} is gensim 3's, and gone. {ADVICE[self._name]}")


def explain_old_names(cls: Class) -> Class:
    """A class decorator. A `__getattr__` would do the same, but slow down every other attribute."""
    for name in ADVICE:
        setattr(cls, name, _OldName(name))
    return cls
