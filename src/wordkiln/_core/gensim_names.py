"""What to write in place of each of gensim's names that wordkiln lacks."""

import sys
from collections.abc import Callable
from typing import NoReturn

from wordkiln.errors import MissingModuleError, MissingNameError, UsageError

_ACCELERATOR = (
    "To use gensim's, keep the program's gensim imports and run it as `python -m wordkiln.accel script.py`: "
    "gensim then trains its word vectors on wordkiln's engine."
)
_ON_WV = (
    "most_similar most_similar_cosmul similar_by_word similar_by_vector similarity n_similarity doesnt_match "
    "wmdistance evaluate_word_pairs evaluate_word_analogies save_word2vec_format intersect_word2vec_format "
    "index_to_key key_to_index vectors get_vector"
)

# Each line: where the names are in gensim, the names, and what to write.
_MODULE_ADVICE = [
    (
        "",
        "downloader",
        "Download the vectors' file yourself, and open it with wordkiln.vectors.open_vectors(path).",
    ),
    (
        "",
        "test",
        "A list of lists of words will do as a small corpus.",
    ),
    ("", "corpora interfaces matutils parsing scripts topic_coherence", ""),
    ("", "similarities", "wv.most_similar() searches exactly, and needs no index."),
    (
        ".models",
        "doc2vec Doc2Vec",
        "For document vectors there is wordkiln.sklearn.Word2VecVectorizer, or wv.get_mean_vector(words).",
    ),
    (
        ".models",
        "atmodel AuthorTopicModel bm25model OkapiBM25Model coherencemodel CoherenceModel ensemblelda "
        "EnsembleLda hdpmodel HdpModel ldamodel LdaModel ldamulticore LdaMulticore ldaseqmodel LdaSeqModel "
        "logentropy_model LogEntropyModel lsimodel LsiModel nmf Nmf normmodel NormModel poincare rpmodel "
        "RpModel tfidfmodel TfidfModel translation_matrix TranslationMatrix BackMappingTranslationMatrix",
        "",
    ),
    (".models.word2vec", "BrownCorpus", "Pass nltk.corpus.brown.sents(), or any other lists of words."),
    (".models.keyedvectors", "Vocab", "Write wv.key_to_index[word] and wv.get_vecattr(word, 'count')."),
    (".utils", "open smart_open", "Corpus and LineSentence open compressed files themselves."),
    (".utils", "SaveLoad pickle unpickle chunkize grouper lemmatize", ""),
]
_MISSING = {
    f"wordkiln{module}.{name}": f"wordkiln has no counterpart of gensim{module}.{name}. {advice}"
    for module, names, advice in _MODULE_ADVICE
    for name in names.split()
}
_MODEL_ADVICE = {name: f"Write model.wv.{name}." for name in _ON_WV.split()} | {
    "vocab": "Write model.wv.key_to_index.",
    "index2word": "Write model.wv.index_to_key.",
    "syn0": "Write model.wv.vectors.",
    "accuracy": "Write model.wv.evaluate_word_analogies(path).",
    "load_word2vec_format": "Write KeyedVectors.load_word2vec_format(path).",
    "trainables": "Write model.syn1neg, model.syn1 or model.wv.vectors_lockf.",
    "delete_temporary_training_data": "Keep model.wv, and drop the model.",
    **dict.fromkeys(
        ("cum_table", "make_cum_table", "create_binary_tree", "update_weights", "seeded_vector", "random"),
        f"It is one of gensim's internals. {_ACCELERATOR}",
    ),
}


def _message(qualified_name: str) -> str:
    return f"{_MISSING[qualified_name].rstrip()} {_ACCELERATOR}"


def refuse_attribute(package: str, name: str) -> None:
    """For a package's `__getattr__`: raise if `name` is gensim's. `hasattr` stays false."""
    if f"{package}.{name}" in _MISSING:
        raise MissingNameError(_message(f"{package}.{name}"))


def missing_names(module: str) -> Callable[[str], NoReturn]:
    """A plain module's `__getattr__`. `from module import name` would drop an AttributeError's message."""

    def refuse(name: str) -> NoReturn:
        if f"{module}.{name}" in _MISSING:
            raise MissingModuleError(_message(f"{module}.{name}"))
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return refuse


def explain_imports() -> None:
    """Make `import wordkiln.downloader` and `from wordkiln.models import Doc2Vec` say what to write."""
    if _LastFinder not in sys.meta_path:
        sys.meta_path.append(_LastFinder)


class _LastFinder:
    """Python asks this for a module that nothing else has found, and for a name that a package lacks."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name in _MISSING:
            raise MissingModuleError(_message(name))


def missing_model_attribute(model: object, name: str) -> AttributeError:
    """The error for a model's `__getattr__`."""
    message = f"{type(model).__name__!r} object has no attribute {name!r}"
    if name in _MODEL_ADVICE:
        return MissingNameError(f"{message}. {_MODEL_ADVICE[name]}")
    return AttributeError(message, name=name, obj=model)


def refuse_lookup(model: object, word: object) -> NoReturn:
    """A model's `__getitem__` and `__contains__`, which gensim 3 had."""
    raise UsageError("Words are looked up in model.wv: write model.wv[word], or `word in model.wv`.")
