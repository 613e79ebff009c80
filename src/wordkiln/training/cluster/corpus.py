"""A corpus whose tokens lie on the workers. The client has only its words and their counts."""

import warnings
from collections import defaultdict

import numpy as np

from wordkiln.corpus import limits
from wordkiln.corpus.fingerprint import PositionSums, fingerprint
from wordkiln.errors import CorpusError
from wordkiln.formats.words import PackedWords, Word
from wordkiln.training.cluster.coordinator import Coordinator
from wordkiln.training.cluster.exchange import Peer
from wordkiln.training.cluster.partitions import Partition, Summary, partition

# Several, so that each worker has a mix of the corpus and a dead one's part can be spread.
PARTITIONS_PER_WORKER = 4


class ClusterCorpus:
    def __init__(self, coordinator: Coordinator, source: object) -> None:
        self.coordinator = coordinator
        coordinator.recruit()
        workers = len(coordinator.threads)
        self._partitions = partition(source, PARTITIONS_PER_WORKER * workers if workers > 1 else 1)
        if len(self._partitions) < workers:
            warnings.warn(
                f"Only {len(self._partitions)} of {workers} workers can be used, since the corpus has no "
                "more parts. A CSV or compressed file, or a single line, goes to one worker whole.",
                stacklevel=2,
            )
        self._holders: dict[int, Peer] = {}
        self._fingerprints: dict[int, str] = {}
        self.tokens = [1] * len(self._partitions)
        """Of each partition. They count as equal until they have been read."""

        summaries = coordinator.retry(self.assign_partitions)
        ordered = [summaries[number] for number in range(len(self._partitions))]
        self.tokens = [int(summary.counts.sum()) for summary in ordered]
        self._words, self.ids = _union([summary.words for summary in ordered])
        self.counts = np.zeros(len(self._words), np.int64)
        for ids, summary in zip(self.ids, ordered, strict=True):
            self.counts[ids] += summary.counts
        self.empty_rows = sum(summary.empty_rows for summary in ordered)
        self.longest_sentence = max(summary.longest_sentence for summary in ordered)
        self._sentences = sum(summary.sentences for summary in ordered)

    def __len__(self) -> int:
        return self._sentences

    def words(self, indices: np.ndarray | None = None) -> list[Word]:
        return self._words.take(slice(None) if indices is None else indices)

    def holdings(self) -> dict[str, list[int]]:
        """The partitions of each worker, without empty ones."""
        held = defaultdict(list)
        for number, holder in sorted(self._holders.items()):
            if self.tokens[number]:
                held[holder.address].append(number)
        return dict(held)

    def assign_partitions(self) -> dict[int, Summary]:
        """Have every partition that no living worker holds read; returns the summaries of those."""
        coordinator = self.coordinator
        self._holders = {number: peer for number, peer in self._holders.items() if coordinator.has(peer)}
        unheld = [each for each in self._partitions if each.number not in self._holders]
        if not unheld:
            return {}
        coordinator.recruit()
        answers = coordinator.call(
            "read", {address: (lot,) for address, lot in self._balance(unheld).items()}
        )
        for address, summaries in answers.items():
            for number, summary in summaries.items():
                if self._fingerprints.setdefault(number, summary.fingerprint) != summary.fingerprint:
                    path = next(iter(self._partitions[number].file_sizes))
                    raise CorpusError(
                        f"{path} has changed since training began, and a worker needs it again."
                    )
                self._holders[number] = coordinator.peer(address)
        return {number: summary for summaries in answers.values() for number, summary in summaries.items()}

    def fingerprint(self) -> str:
        """The same as one machine's, on any number of workers."""
        firsts = np.cumsum([0, *self.tokens]).tolist()

        def position_sums() -> list[PositionSums]:
            self.assign_partitions()
            places = {
                address: ({number: (self.ids[number], firsts[number]) for number in numbers},)
                for address, numbers in self.holdings().items()
            }
            answers = self.coordinator.call("position_sums", places)
            return [sums for answer in answers.values() for sums in answer]

        return fingerprint(self._words, firsts[-1], len(self), self.coordinator.retry(position_sums))

    def _balance(self, partitions: list[Partition]) -> dict[str, list[Partition]]:
        """Each goes to the worker that has the fewest tokens for each thread by then."""
        threads, held = self.coordinator.threads, self.holdings()
        loads = {address: sum(self.tokens[number] for number in held.get(address, ())) for address in threads}
        assigned = defaultdict(list)
        for each in partitions:
            address = min(loads, key=lambda address: loads[address] / threads[address])
            loads[address] += self.tokens[each.number]
            assigned[address].append(each)
        return assigned


def _union(vocabularies: list[PackedWords]) -> tuple[PackedWords, list[np.ndarray]]:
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
