"""Random walks on a graph, as sentences of its nodes."""

from wordkiln.corpus.walks.walks import Walks

__all__ = ["Walks"]
