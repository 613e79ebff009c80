"""Read a table of edges into a graph."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordkiln.corpus.encoded import EncodedCorpus
from wordkiln.corpus.encoding.batches import Batch
from wordkiln.corpus.encoding.encoder import encode_batches
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.cells import Cells, tokens_of
from wordkiln.corpus.readers.edges import EdgeColumns
from wordkiln.corpus.readers.tables import Source, read_columns
from wordkiln.corpus.walks.graph import Graph
from wordkiln.errors import CorpusError
from wordkiln.formats.words import PackedWords
from wordkiln.progress import Progress


class NamedGraph(NamedTuple):
    graph: Graph
    names: PackedWords
    empty_rows: int
    """Rows that lack one of the two ends."""


def read_graph(
    source: Source,
    columns: EdgeColumns,
    options: Options,
    directed: bool,
    progress: Progress,
    workers: int | None,
) -> NamedGraph:
    weights: list[np.ndarray] = []
    empty_rows = 0

    def batches() -> Generator[Batch, None, None]:
        """The two ends of each edge in turn, for the encoder to number."""
        nonlocal empty_rows
        for sources, targets, *weight in read_columns(source, columns, options, progress):
            ends = sources.keys(), targets.keys()
            is_whole = pc.and_(ends[0].is_valid(), ends[1].is_valid()).to_numpy(zero_copy_only=False)
            rows = np.flatnonzero(is_whole)
            empty_rows += len(is_whole) - len(rows)
            weights.extend(_weights(cells, is_whole) for cells in weight)
            in_turn = pa.concat_arrays(ends).take(np.stack((rows, rows + len(is_whole)), axis=1).ravel())
            yield tokens_of(in_turn, np.array([len(in_turn)]), sources.origin)

    nodes = encode_batches(batches(), workers, keep_empty=False, checks=False)
    if not len(nodes.ids):
        raise CorpusError("The graph has no edges: no row names two nodes.")
    if columns.doubtful_row:
        _refuse_header_as_edge(nodes, *columns.doubtful_row)
    pairs = nodes.ids.reshape(-1, 2)
    graph = Graph.of(pairs, _joined(weights), len(nodes.counts), directed=directed)
    return NamedGraph(graph, nodes.packed_words, empty_rows)


def _weights(cells: Cells, is_edge: np.ndarray) -> np.ndarray:
    weights = cells.decoded().numbers().to_numpy(zero_copy_only=False).astype(np.float64)
    is_wrong = is_edge & ~((weights >= 0) & np.isfinite(weights))
    if is_wrong.any():
        raise cells.refusal(is_wrong, "a weight: a finite number, 0 or more.")
    return weights[is_edge]


def _joined(weights: list[np.ndarray]) -> np.ndarray | None:
    """Empties the list, whose memory the graph needs."""
    joined = np.concatenate(weights) if weights else None
    weights.clear()
    return joined


def _refuse_header_as_edge(nodes: EncodedCorpus, origin: str, row: list[str]) -> None:
    """Two words that no other edge has, in a graph that otherwise hangs together, may name the columns."""
    is_lone = nodes.counts == 1
    if nodes.words([0, min(1, len(is_lone) - 1)]) == row and is_lone[:2].all():
        lone_edges = is_lone[nodes.ids].reshape(-1, 2).all(axis=1)
        if lone_edges.mean() < 0.5:
            raise CorpusError(
                f"{origin} starts with {row[0]!r} and {row[1]!r}, which no other edge has. Say header=True "
                "(--header) if they name the columns, or header=False (--no-header) if they are nodes."
            )
