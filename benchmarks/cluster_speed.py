"""Two Dask worker processes of one thread, against one. Reading is left out."""

import statistics

from benchmarks.harness import Row
from benchmarks.trainers import MODES
from tests.cluster.rig import local_client
from wordkiln import Word2Vec


def run(data, scratch):
    corpus, rows = data / "wiki-en.txt", []
    with local_client(2, processes=True) as two, local_client(1, processes=True) as one:
        for mode in list(MODES)[2:]:
            # The first turn fills each process's compile cache.
            _, *turns = (
                [
                    Word2Vec(corpus, client=client, epochs=epochs, **MODES[mode]).total_train_time
                    for client in (two, one)
                ]
                for epochs in (1, 5, 5, 5)
            )
            times = map(statistics.median, zip(*turns, strict=True))
            rows.append(Row(f"{mode}: two workers", *times, against="one worker"))
    return rows
