"""`Walks`: DeepWalk's and node2vec's sentences."""

import math
import numbers
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from wordkiln._core.checks import StrPath, check_choice, whole_number
from wordkiln._core.parallel import map_in_order
from wordkiln.corpus.encoded import Encodable, EncodedCorpus
from wordkiln.corpus.encoding.builder import CorpusBuilder
from wordkiln.corpus.options import FileFormat, Options, UnicodeErrors
from wordkiln.corpus.readers.paths import find_files, names_files
from wordkiln.errors import ParameterError, UsageError
from wordkiln.progress import SILENT, Progress

if TYPE_CHECKING:
    from wordkiln.corpus.walks.reading import NamedGraph

STEPS_IN_A_JOB = 2**18
LONGEST_WALK = 10_000_000


class Walks(Encodable):
    """Random walks on a graph, to train on as sentences: DeepWalk, or node2vec where `p` or `q` is not 1.

    They are drawn once, when first used; iterating yields lists of nodes.

        Word2Vec(Walks("edges.tsv", q=0.5), sg=1, window=10, epochs=1)

    Args:
        edges: A file, folder or glob with an edge on each line, a data frame, or any iterable of pairs.
        count: Walks from each node.
        length: Nodes in each walk. A walk ends early at a node that no edge leaves.
        p: A step straight back is 1/p times as likely as a step to a neighbour of the node just left.
        q: A step further away is 1/q times as likely.
        directed: Follow each edge only from its source to its target.
        weight: The column of weights, by name or by number from 0; True is the column "weight", or else the
            third. Without it, all edges are equally likely.
        seed: The same seed and edges give the same walks, on any number of threads.
        source: The column of the edges' sources, where the table does not make it plain.
        target: That of their targets.
        header: Whether a text file's first row names its columns. By default its cells tell.
        nrows: Read only so many rows of each file.
        encoding: Of the files.
        format: As for `Corpus`. By default each file's name tells.
        unicode_errors: "replace" or "ignore" reads past bytes that are not in `encoding`.
    """

    def __init__(
        self,
        edges: StrPath | Iterable[Any],
        count: int = 10,
        length: int = 80,
        p: float = 1,
        q: float = 1,
        *,
        directed: bool = False,
        weight: str | int | bool | None = None,
        seed: int = 1,
        source: str | int | None = None,
        target: str | int | None = None,
        header: bool | None = None,
        nrows: int | None = None,
        encoding: str = "utf-8",
        format: FileFormat | None = None,
        unicode_errors: UnicodeErrors = "strict",
    ) -> None:
        self.count = whole_number("count", count, 1)
        self.length = whole_number("length", length, 2, LONGEST_WALK)
        self.p, self.q = _positive("p", p), _positive("q", q)
        self.seed = whole_number("seed", seed)
        check_choice("directed", directed, (True, False))
        check_choice("header", header, (True, False, None))
        self.directed = bool(directed)
        for name, column in (("source", source), ("target", target), ("weight", weight)):
            if not isinstance(column, str | numbers.Integral | None):
                raise ParameterError(
                    f"{name} must be the name or the number of a column, not {column!r:.60}."
                )
        if (source is None) != (target is None) or (source is not None and source == target):
            raise ParameterError("source and target name two different columns: give both, or neither.")
        if hasattr(type(edges), "add_edge"):
            raise UsageError(
                "Give the graph's edges: graph.edges, or graph.edges(data='weight') and weight=True."
            )
        if isinstance(edges, np.ndarray) and edges.ndim == 2 and edges.shape[1] > max(len(edges), 3):
            raise UsageError(f"Each row is an edge, and this array has shape {edges.shape}. Give edges.T.")
        self._columns = source, target, weight, header
        self._options = Options(nrows=nrows, encoding=encoding, format=format, unicode_errors=unicode_errors)
        self._paths: list[str] = []
        self._edges: Any = edges
        if names_files(edges):
            patterns: Any = edges if isinstance(edges, list | tuple) else [edges]
            self._edges = find_files(patterns)
            self._paths = [part.path for part in self._edges]
        elif isinstance(edges, Iterator):  # So that a reading that fails loses none of them.
            self._edges = list(edges)
        self._encoded: EncodedCorpus | None = None

    def __repr__(self) -> str:
        return f"<Walks: {self.count} of {self.length} nodes from each node, p={self.p:g}, q={self.q:g}>"

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.encoded())

    def __len__(self) -> int:
        return len(self.encoded())

    def __bool__(self) -> bool:
        return True

    @property
    def paths(self) -> list[str]:
        """The files of edges."""
        return self._paths

    def reads(self, path: StrPath) -> bool:
        """Whether `path` is one of the edge files, so that writing to it would destroy them."""
        paths = filter(os.path.exists, self._paths)
        return os.path.exists(path) and any(os.path.samefile(path, each) for each in paths)

    def encoded(self, *, progress: Progress = SILENT, workers: int | None = None) -> EncodedCorpus:
        """The walks as ids."""
        if self._encoded is None:
            from wordkiln.corpus.readers.edges import EdgeColumns
            from wordkiln.corpus.walks.reading import read_graph

            columns = EdgeColumns(*self._columns)
            graph = read_graph(self._edges, columns, self._options, self.directed, progress, workers)
            self._encoded = self._draw(graph, progress, workers)
        return self._encoded

    def _draw(self, named: "NamedGraph", progress: Progress, workers: int | None) -> EncodedCorpus:
        from wordkiln.corpus.walks.steps import Biases, draw_walks, number_and_count

        nodes, biases = len(named.names), Biases.of(self.p, self.q)
        generator = np.random.default_rng(self.seed)
        seed = int(generator.integers(2**63))

        def draw(origins: np.ndarray, first_walk: int) -> tuple[np.ndarray, np.ndarray]:
            visited, ends = np.empty(len(origins) * self.length, np.int32), np.empty(len(origins), np.int64)
            draw_walks(named.graph, biases, origins, self.length, seed, first_walk, visited, ends)
            return visited[: ends[-1]], ends

        ids, counts, known = np.full(nodes, -1, np.int32), np.zeros(nodes, np.int64), 0
        progress.start("Walking", nodes * self.count * self.length, "words")
        with CorpusBuilder() as builder, map_in_order(draw, self._jobs(nodes, generator), workers) as drawn:
            for visited, ends in drawn:
                known = number_and_count(visited, ids, counts, known)
                builder.add(visited, ends)
                progress.advance(len(ends) * self.length)
            builder.empty_rows = named.empty_rows
            by_id = np.argsort(ids)
            return builder.finish(named.names.reordered(by_id), counts[by_id])

    def _jobs(self, nodes: int, generator: np.random.Generator) -> Iterator[tuple[np.ndarray, int]]:
        """Where each job's walks start, and the first one's number. Each round has every node, shuffled."""
        walks = max(1, STEPS_IN_A_JOB // self.length)
        rounds = max(1, walks // nodes)
        for first_round in range(0, self.count, rounds):
            shape = min(rounds, self.count - first_round), nodes
            origins = generator.permuted(np.broadcast_to(np.arange(nodes), shape), axis=1).ravel()
            for start in range(0, len(origins), walks):
                yield origins[start : start + walks], first_round * nodes + start


def _positive(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise ParameterError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)
