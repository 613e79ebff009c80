"""How training gains from a second thread, and from AVX-512 where the processor has it."""

import json

from llvmlite.binding import get_host_cpu_features

from benchmarks.harness import Row, run_python
from benchmarks.trainers import MODES
from wordkiln import Corpus

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}

# Takes turns between the settings, so that all meet the same noise. "apart" is two models at once.
EPOCHS = """
import json, statistics, sys, time, wordkiln
from concurrent.futures import ThreadPoolExecutor
corpus, mode, settings = wordkiln.Corpus(sys.argv[1]).encoded(), json.loads(sys.argv[2]), sys.argv[3:]
def train(workers, **more):
    wordkiln.Word2Vec(corpus, workers=workers, **mode, **more)
def seconds(setting):
    start = time.perf_counter()
    if setting == "apart":
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(train, [1, 1]))
        return (time.perf_counter() - start) / 2
    train(int(setting))
    return time.perf_counter() - start
train(2, sample=1e-9)
print(json.dumps([statistics.median(times) for times in zip(*(map(seconds, settings) for _ in range(3)))]))
"""


def run(data, scratch):
    corpus, rows = scratch / "wiki.corpus", []
    Corpus(data / "wiki-en.txt").encoded().save(corpus)
    for mode in list(MODES)[::2]:
        arguments = EPOCHS, corpus, json.dumps(MODES[mode] | {"epochs": 1})
        one, apart, two, eight = run_python(*arguments, 1, "apart", 2, 8).result
        rows += [
            Row(f"{mode}: 2 threads", two, one, "s", "1 thread"),
            Row("the hardware's limit: two unrelated runs at once, per run", apart, one, "s", "1 thread"),
            Row("`workers=8`", eight, two, "s", "`workers=2`"),
        ]
        if get_host_cpu_features().get("avx512f"):
            narrow = run_python(*arguments, 2, **AVX2).result[0]
            rows.append(Row("compiled for AVX2 only", narrow, two, "s", "AVX-512"))
    return rows
