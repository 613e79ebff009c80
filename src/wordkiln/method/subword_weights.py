"""The n-gram table's place among the weights, with which it is saved and resumed."""

from wordkiln.method.subwords import NgramTable
from wordkiln.method.weights import Weights

_EXTRAS = "ngrams"


def table_of(weights: Weights) -> NgramTable | None:
    return NgramTable.from_tensors(weights.extras, _EXTRAS) if weights.extras else None


def keep_table(weights: Weights, table: NgramTable) -> None:
    tensors = table.to_tensors(_EXTRAS)
    weights.extras.update(tensors)
    for name in weights.extras.keys() - tensors.keys():
        del weights.extras[name]
