"""Two Dask worker processes of one thread, against one. Reading is left out."""

import statistics

from benchmarks.cluster_rig import local_client
from benchmarks.harness import Row
from wordkiln import Word2Vec


def run(data, scratch):
    with local_client(2, processes=True) as two, local_client(1, processes=True) as one:
        # The first turn fills each process's compile cache.
        _, *turns = (
            [
                Word2Vec(
                    data / "wiki-en.txt", client=client, sg=1, epochs=epochs, adaptive=False
                ).total_train_time
                for client in (two, one)
            ]
            for epochs in (1, 5, 5, 5)
        )
    times = map(statistics.median, zip(*turns, strict=True))
    return [Row("skip-gram, negative sampling: two workers", *times, against="one worker")]
