"""Fast word2vec with gensim's API."""

from typing import TYPE_CHECKING

from wordkiln._core.gensim_names import explain_imports
from wordkiln._core.lazy import lazy_names
from wordkiln._core.version import VERSION
from wordkiln.errors import WordkilnError

if TYPE_CHECKING:
    from wordkiln import models, utils
    from wordkiln.corpus import Corpus, LineSentence, Walks
    from wordkiln.models.fasttext import FastText
    from wordkiln.models.word2vec import Word2Vec
    from wordkiln.vectors import KeyedVectors

__version__ = VERSION
__all__ = [
    "Corpus",
    "FastText",
    "KeyedVectors",
    "LineSentence",
    "Walks",
    "Word2Vec",
    "WordkilnError",
    "models",
    "utils",
]

__getattr__ = lazy_names(
    __name__,
    {
        "Corpus": "corpus",
        "FastText": "models.fasttext",
        "KeyedVectors": "vectors",
        "LineSentence": "corpus",
        "Walks": "corpus",
        "Word2Vec": "models.word2vec",
    },
)

explain_imports()
