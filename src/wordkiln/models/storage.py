"""The model file. docs/formats.md lists what it holds."""

import dataclasses
import pkgutil
from typing import Any, BinaryIO, NamedTuple, TypeVar

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln._core.version import VERSION
from wordkiln.documents import Reading
from wordkiln.errors import NotAModelError
from wordkiln.formats import container
from wordkiln.method.huffman import Tree
from wordkiln.method.publishing import Publication, row_checksums
from wordkiln.method.vocabulary import Vocabulary
from wordkiln.method.weights import INPUTS, MATRICES, Weights
from wordkiln.models.state import Values
from wordkiln.vectors import KeyedVectors
from wordkiln.vectors.files import subclass_for

ModelType = TypeVar("ModelType")

# "wv.vectors" is what `KeyedVectors.load` gives. The inputs are stored only where they differ from that.
TENSOR_NAMES = {name: name for name in MATRICES} | {INPUTS: "inputs"}
EXTRAS = "extras."
# The rule that trained every model of version 1.
VERSION_1_PARAMETERS = {
    "adaptive": False,
    "position_weights": False,
    "balance_outputs": False,
    "holdout": 0.0,
}


@dataclasses.dataclass
class Contents:
    wv: KeyedVectors
    values: Values
    reading: Reading
    metadata: dict[str, Any]
    """JSON values: "parameters", the model's facts and, in a checkpoint, "checkpoint"."""
    version: int = container.MODEL_VERSION


class _Stored(NamedTuple):
    tensors: dict[str, np.ndarray]
    metadata: dict[str, Any]


def write(path: StrPath | BinaryIO, contents: Contents) -> None:
    (vocabulary, weights, publication), reading = contents.values, contents.reading.stored()
    tensors = contents.wv.to_tensors() | reading.tensors | {"passes": weights.passes}
    for name, array in weights.extras.items():
        if array is not tensors.get(f"wv.{name}"):  # What the vectors share is stored once.
            tensors[EXTRAS + name] = array
    for name, matrix in weights.matrices.items():
        if name != INPUTS or publication:
            tensors[TENSOR_NAMES[name]] = matrix
    if publication:
        tensors["is_as_set"] = publication.is_as_set
    if vocabulary.tree:
        tensors |= {"tree.words": vocabulary.tree.word_links, "tree.nodes": vocabulary.tree.node_links}
    metadata = contents.metadata | reading.metadata | {"wordkiln": VERSION, "extras": list(weights.extras)}
    metadata |= {"built_with_sample": vocabulary.sample, "lifecycle_events": contents.wv.lifecycle_events}
    container.write(path, "model", container.MODEL_VERSION, tensors, metadata)


def read(path: StrPath, mmap: str | None) -> Contents:
    if (kind := container.kind_of(path)) not in (None, "model"):
        raise NotAModelError(f"{path} is a wordkiln {kind} file. Only a model can be trained on.")
    stored = container.read(path, {"model": container.MODEL_VERSION}, mmap=container.is_mapped(mmap))
    tensors, metadata = stored.tensors, stored.metadata
    if stored.version == 1:
        tensors, metadata = _from_version_1(tensors, metadata)
    vectors_class: type[KeyedVectors] = subclass_for(tensors) or KeyedVectors
    wv = vectors_class.from_tensors(tensors)
    wv.lifecycle_events = metadata["lifecycle_events"]

    tree = Tree(tensors["tree.words"], tensors["tree.nodes"]) if "tree.words" in tensors else None
    counts = np.array(wv.expandos.get("count", np.zeros(len(wv))), np.int64)
    keep_parts = np.array(wv.expandos.get("sample_int", np.zeros(len(wv))), np.uint32)
    vocabulary = Vocabulary(list(wv.index_to_key), counts, keep_parts, metadata["built_with_sample"], tree)
    matrices = {name: tensors[tensor] for name, tensor in TENSOR_NAMES.items() if tensor in tensors}
    extras = {
        name: tensors[EXTRAS + name if EXTRAS + name in tensors else f"wv.{name}"]
        for name in metadata.get("extras", ())
    }
    publication = None
    if INPUTS in matrices:
        publication = Publication(row_checksums(tensors["wv.vectors"]), np.array(tensors["is_as_set"]))
    weights = Weights({INPUTS: tensors["wv.vectors"]} | matrices, np.array(tensors["passes"]), extras)
    values = Values(vocabulary, weights, publication)
    return Contents(wv, values, Reading.load(metadata, tensors), metadata, stored.version)


def class_for(contents: Contents, asked: type[ModelType]) -> type[ModelType]:
    """As in gensim, `Word2Vec.load` gives a `FastText` from the file of one."""
    if "min_n" not in contents.metadata["parameters"]:
        return asked
    with_subwords = pkgutil.resolve_name("wordkiln.models.fasttext:FastText")
    return asked if issubclass(asked, with_subwords) else with_subwords


def _from_version_1(tensors: dict[str, np.ndarray], metadata: dict[str, Any]) -> _Stored:
    """Version 1 kept no inputs beside the vectors, only a mask of the rows that had their outputs added.

    Where a script had added or removed words, it saved the mask, the tree and the outputs as they were.
    """
    vectors = tensors["wv.vectors"]
    tensors = tensors | {"passes": np.full(len(vectors), np.inf, np.float32)}
    if "outputs_added" in tensors and len(tensors["outputs_added"]) <= len(vectors):
        is_sum = np.pad(tensors["outputs_added"], (0, len(vectors) - len(tensors["outputs_added"])))
        inputs = np.array(vectors)
        inputs[is_sum] -= tensors["syn1neg"][np.flatnonzero(is_sum)]
        is_locked = np.resize(tensors["wv.lockf"] == 0, len(vectors))
        tensors |= {"inputs": inputs, "is_as_set": ~is_sum & is_locked}
    if "tree.words" in tensors:
        tree = Tree(tensors.pop("tree.words"), tensors.pop("tree.nodes"))
        if len(tree.word_links) <= len(vectors):  # Or else it is not known which words were kept.
            counts = np.asarray(tensors.get("wv.numbers.count", np.zeros(len(vectors))), np.int64)
            tree = tree.grown(counts)
            tensors |= {"tree.words": tree.word_links, "tree.nodes": tree.node_links}
    metadata = metadata | {"parameters": metadata["parameters"] | VERSION_1_PARAMETERS}
    if state := metadata.get("checkpoint"):
        parameters = state["parameters"] | VERSION_1_PARAMETERS
        metadata["checkpoint"] = state | {"parameters": parameters, "supplies_defaults": True}
    return _Stored(tensors, metadata)
