"""A corpus whose tokens lie on the workers. The client has only its words and their counts."""

import warnings
from typing import Any

import numpy as np
import xxhash

from wordkiln.corpus import limits
from wordkiln.errors import CorpusError
from wordkiln.formats.words import PackedWords, Word
from wordkiln.training.cluster.crew import Crew
from wordkiln.training.cluster.pieces import Summary, cut

# Several, so that each worker has a mix of the corpus and a dead one's share can be spread.
PIECES_PER_WORKER = 4


class ClusterText:
    def __init__(self, crew: Crew, source: Any) -> None:
        self.crew = crew
        crew.persist(crew.hire)
        workers = len(crew.threads)
        self._pieces = cut(source, PIECES_PER_WORKER * workers if workers > 1 else 1)
        if len(self._pieces) < workers:
            warnings.warn(
                f"Only {len(self._pieces)} of {workers} workers can be used, since the corpus has no more "
                "parts. A CSV or compressed file, or a single line, goes to one worker whole.",
                stacklevel=2,
            )
        self._holders: dict[int, tuple[str, str]] = {}
        """The address and the key of the member that has each piece."""
        self._fingerprints: dict[int, str] = {}
        self.tokens = [1] * len(self._pieces)
        """Of each piece."""
        summaries: dict[int, Summary] = {}
        crew.persist(lambda: summaries.update(self.deal()))
        ordered = [summaries[piece.number] for piece in self._pieces]
        self.tokens = [int(summary.counts.sum()) for summary in ordered]
        self._words, self.ids = _joined([summary.words for summary in ordered])
        self.counts = np.zeros(len(self._words), np.int64)
        for ids, summary in zip(self.ids, ordered, strict=True):
            self.counts[ids] += summary.counts
        self.empty_rows = sum(summary.empty_rows for summary in ordered)
        self.longest_sentence = max(summary.longest for summary in ordered)
        self._sentences = sum(summary.sentences for summary in ordered)

    def __len__(self) -> int:
        return self._sentences

    def words(self, indices: np.ndarray | None = None) -> list[Word]:
        return self._words.take(slice(None) if indices is None else indices)

    def holdings(self) -> dict[str, list[int]]:
        """The pieces of each worker, without empty ones."""
        held: dict[str, list[int]] = {}
        for number, (address, _) in sorted(self._holders.items()):
            if self.tokens[number]:
                held.setdefault(address, []).append(number)
        return held

    def deal(self) -> dict[int, Summary]:
        """Have every piece that no living worker holds read by the worker with the least to do."""
        crew = self.crew
        self._holders = {number: holder for number, holder in self._holders.items() if crew.has(*holder)}
        orphans = [piece for piece in self._pieces if piece.number not in self._holders]
        if not orphans:
            return {}
        crew.hire()
        held = self.holdings()
        loads = {address: sum(self.tokens[n] for n in held.get(address, ())) for address in crew.threads}
        shares: dict[str, list[Any]] = {}
        for piece in orphans:
            address = min(loads, key=lambda address: loads[address] / crew.threads[address])
            loads[address] += self.tokens[piece.number]
            shares.setdefault(address, []).append(piece)
        answers = crew.call("read", {address: (pieces,) for address, pieces in shares.items()})
        for address, summaries in answers.items():
            for number, summary in summaries.items():
                if self._fingerprints.setdefault(number, summary.fingerprint) != summary.fingerprint:
                    path = next(iter(self._pieces[number].file_sizes))
                    raise CorpusError(
                        f"{path} has changed since training began, and a worker needs it again."
                    )
                self._holders[number] = address, crew.key(address)
        return {number: summary for summaries in answers.values() for number, summary in summaries.items()}

    def fingerprint(self) -> str:
        """The same on any number of workers."""
        firsts = np.cumsum([0, *self.tokens]).tolist()

        def checksums() -> list[tuple[int, int]]:
            self.deal()
            places = {
                address: ({number: (self.ids[number], firsts[number]) for number in numbers},)
                for address, numbers in self.holdings().items()
            }
            return [pair for pairs in self.crew.call("checksums", places).values() for pair in pairs]

        sums = [sum(column) % 2**64 for column in zip(*self.crew.persist(checksums), strict=True)]
        digest = xxhash.xxh3_128(f"{firsts[-1]} {len(self)} {sums};".encode())
        digest.update(self._words.text)
        digest.update(self._words.bounds.data)
        return digest.hexdigest()


def _joined(vocabularies: list[PackedWords]) -> tuple[PackedWords, list[np.ndarray]]:
    """All distinct words in order of first appearance, and the ids among them of each vocabulary's words."""
    if not any(map(len, vocabularies)):
        return PackedWords.of([]), [np.zeros(0, np.int32) for _ in vocabularies]
    import pyarrow as pa

    kind = pa.large_binary()
    arrays = [
        pa.Array.from_buffers(kind, len(words), [None, pa.py_buffer(words.bounds), pa.py_buffer(words.text)])
        for words in vocabularies
    ]
    encoded = pa.chunked_array(arrays).dictionary_encode()
    distinct = encoded.chunks[-1].dictionary
    limits.check_distinct_words(len(distinct))
    _, bounds, text = distinct.buffers()
    bounds = np.frombuffer(bounds, np.int64, len(distinct) + 1).copy()
    ids = np.concatenate([np.from_dlpack(chunk.indices) for chunk in encoded.chunks])
    cuts = np.cumsum([len(words) for words in vocabularies])[:-1]
    return PackedWords(text.to_pybytes()[: bounds[-1]], bounds), np.split(ids, cuts)
