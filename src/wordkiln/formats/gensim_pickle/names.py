"""The only names that a pickle may mention, and what each stands for. None is ever imported or called."""

import enum


class Name(enum.Enum):
    MODEL = "a Word2Vec model"
    VECTORS = "KeyedVectors"
    PHRASES = "Phrases"
    FROZEN_PHRASES = "FrozenPhrases"
    PART = "a part of a model"
    DEFAULT_SCORER = "original_scorer"
    NPMI_SCORER = "npmi_scorer"
    ARRAY = "an array"
    BUFFER_ARRAY = "an array from a buffer"
    DTYPE = "a NumPy type"
    SCALAR = "a NumPy scalar"
    BYTES = "bytes"
    SET = "a set"
    MAPPING = "a dictionary"
    NEW_OBJECT = "a new object"
    UNUSED = "something that wordkiln has no use for"


_NAMES_BY_MODULE = {
    "gensim.models.word2vec": {
        Name.MODEL: "Word2Vec",
        Name.PART: "Vocab Word2VecTrainables Word2VecVocab",
    },
    "gensim.models.keyedvectors": {
        Name.VECTORS: "KeyedVectors Word2VecKeyedVectors EuclideanKeyedVectors",
        Name.PART: "Vocab CompatVocab",
    },
    "gensim.models.phrases": {
        Name.PHRASES: "Phrases",
        Name.FROZEN_PHRASES: "FrozenPhrases Phraser",
        Name.DEFAULT_SCORER: "original_scorer",
        Name.NPMI_SCORER: "npmi_scorer",
    },
    "gensim.utils": {Name.UNUSED: "call_on_class_only"},
    "numpy": {Name.DTYPE: "dtype", Name.UNUSED: "ndarray memmap"},
    "numpy.core.memmap": {Name.UNUSED: "memmap"},
    "numpy.core.multiarray": {Name.ARRAY: "_reconstruct", Name.SCALAR: "scalar"},
    "numpy.core.numeric": {Name.BUFFER_ARRAY: "_frombuffer"},
    "numpy.random": {Name.UNUSED: "__RandomState_ctor"},
    "numpy.random._pickle": {Name.UNUSED: "__randomstate_ctor __generator_ctor __bit_generator_ctor"},
    "numpy.random._mt19937": {Name.UNUSED: "MT19937"},
    "numpy.random._pcg64": {Name.UNUSED: "PCG64"},
    "numpy.random.bit_generator": {Name.UNUSED: "SeedSequence __pyx_unpickle_SeedSequence"},
    "builtins": {Name.BYTES: "bytes", Name.SET: "set frozenset", Name.UNUSED: "hash int long object"},
    "_codecs": {Name.BYTES: "encode"},
    "collections": {Name.MAPPING: "defaultdict Counter OrderedDict"},
    "copyreg": {Name.NEW_OBJECT: "_reconstructor"},
}
_ALLOWED = {
    (module, name): meaning
    for module, meanings in _NAMES_BY_MODULE.items()
    for meaning, names in meanings.items()
    for name in names.split()
}
_MODULES_OF_PYTHON_2 = {"__builtin__": "builtins", "copy_reg": "copyreg"}


def look_up(module: str, name: str) -> Name | None:
    module = _MODULES_OF_PYTHON_2.get(module, module).replace("numpy._core.", "numpy.core.")
    return _ALLOWED.get((module, name))


def advice_on(module: str, name: str) -> str:
    """How to get at the vectors in a file that is refused for this name."""
    if module.startswith("gensim.") and name.startswith("FastText"):
        return (
            "Write it with gensim's save_facebook_model(), and open that file with load_facebook_model() or "
            "any command."
        )
    return (
        "It opens gensim's Word2Vec, KeyedVectors and Phrases, without subclasses, callbacks or functions of "
        "your own. If you trust the file, load it with gensim, and remove that part or save model.wv alone."
    )
