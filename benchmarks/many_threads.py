"""Quality on more threads than this machine has cores, which tests how the threads merge their work."""

from unittest import mock

from benchmarks.quality import mean_quality, our_models, wikipedia

THREADS = (1, 8, 32)
HEADER = ["text", "rule", "1 thread", "8 threads", "32 threads"]
RULES = {"default": {}, "`adaptive=False`": {"adaptive": False}}


def run(data, scratch):
    rows = []
    with mock.patch("wordkiln._core.machine.available_cores", lambda: max(THREADS)):
        for step in 10, 1:
            corpus = wikipedia(data, scratch, step)
            for rule, parameters in RULES.items():
                models = (
                    our_models(corpus, scratch, parameters | {"workers": count}, [1]) for count in THREADS
                )
                rows.append([f"{100 // step} MB", rule, *(mean_quality(each, data) for each in models)])
    return rows
