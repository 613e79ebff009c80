"""Train on four Dask workers, each in a network namespace of its own, and break the network on the way.

    sudo .venv/bin/python tests/cluster/across_namespaces.py [--tokens N]

The scheduler has an idle timeout that is shorter than each stall, and the workers a memory limit that is less
than the tokens take. First the link between two workers is lost, and later another worker's cable. Every
token must still count once an epoch. It needs Linux, root and iproute2, and takes about three minutes. No
namespace has a route to the outside, and all are removed at the end, with their processes.
"""

import argparse
import contextlib
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

WORKERS = (1, 2, 3, 4)
SCHEDULER = "tcp://10.77.0.100:8786"
IDLE_SECONDS = 25
MEMORY_LIMIT = "450MB"
EPOCHS = 2
BLOCK_TOKENS, TOPICS, TOPIC_WORDS = 1_000_000, 20, 30


def run(command):
    subprocess.run(command.split(), check=True)


@contextlib.contextmanager
def namespace(name):
    run(f"ip netns add {name}")
    try:
        run(f"ip -n {name} link set lo up")
        yield name
    finally:
        for process in subprocess.check_output(["ip", "netns", "pids", name]).split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(process), signal.SIGKILL)
        run(f"ip netns delete {name}")


def write_corpus(path, tokens):
    """Sentences of 20 words, each from one topic."""
    rng = np.random.default_rng(0)
    topics = rng.integers(TOPICS, size=(BLOCK_TOKENS // 20, 1))
    words = topics * TOPIC_WORDS + rng.integers(TOPIC_WORDS, size=(len(topics), 20))
    block = "".join(" ".join(map(str, sentence)) + "\n" for sentence in words.tolist())
    with path.open("w") as file:
        for _ in range(tokens // BLOCK_TOKENS):
            file.write(block)


def build_cluster_and_train(tokens):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_corpus(folder / "corpus.txt", tokens)
        log = stack.enter_context((folder / "dask.log").open("w"))

        def start(where, arguments):
            command = ["ip", "netns", "exec", where, sys.executable, "-m", "dask", *arguments.split()]
            environment = os.environ | {"TMPDIR": str(folder)}
            return subprocess.Popen(command, stdout=log, stderr=log, env=environment)

        # The scheduler and the client share a namespace with the switch.
        hub = stack.enter_context(namespace(f"wordkiln-{os.getpid()}"))
        run(f"ip -n {hub} link add switch up type bridge")
        run(f"ip -n {hub} address add 10.77.0.100/24 dev switch")
        for number in WORKERS:
            host = stack.enter_context(namespace(f"{hub}-{number}"))
            run(f"ip -n {hub} link add port{number} type veth peer name cable netns {host}")
            run(f"ip -n {hub} link set port{number} master switch up")
            run(f"ip -n {host} address add 10.77.0.{number}/24 dev cable")
            run(f"ip -n {host} link set cable up")
            addresses = f"--host 10.77.0.{number} --dashboard-address 10.77.0.{number}:0 --no-dashboard"
            start(host, f"worker {SCHEDULER} {addresses} --nthreads 1 --memory-limit {MEMORY_LIMIT}")
        addresses = "--host 10.77.0.100 --dashboard-address 10.77.0.100:0 --no-dashboard"
        scheduler = start(hub, f"scheduler {addresses} --idle-timeout {IDLE_SECONDS}s")

        client = [sys.executable, __file__, f"--tokens={tokens}", f"--train={folder / 'corpus.txt'}"]
        try:
            subprocess.run(["ip", "netns", "exec", hub, *client], check=True)
            scheduler.wait(2 * IDLE_SECONDS + 30)
            logged = (folder / "dask.log").read_text()
            assert "closing after being idle" in logged, "the idle timeout was not in force"
            assert "memory budget" not in logged, "Dask killed a worker for its memory"
        except Exception:
            print((folder / "dask.log").read_text()[-10_000:], file=sys.stderr)
            raise
    print("No worker passed its memory limit, and the scheduler went idle only after the run.")


def train(corpus, tokens):
    from distributed import Client

    from wordkiln import Word2Vec
    from wordkiln.progress import Progress

    # Two isolated ports of a bridge reach all ports but each other.
    lose_link = [f"bridge link set dev port{number} isolated on" for number in (1, 2)]
    faults = [(0.2 * EPOCHS * tokens, lose_link), (0.6 * EPOCHS * tokens, ["ip link set port4 down"])]

    class Saboteur(Progress):
        trained, is_training = 0, False

        def start(self, stage, total, unit):
            self.is_training = stage == "Training"

        def advance(self, amount):
            if self.is_training:
                self.trained += amount
            if faults and self.trained > faults[0][0]:
                _, commands = faults.pop(0)
                logging.info("After %d tokens: %s", self.trained, "; ".join(commands))
                # A moment later, so that it comes in the middle of a step.
                threading.Timer(0.1, lambda: [run(command) for command in commands]).start()

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    with Client(SCHEDULER) as client:
        client.wait_for_workers(len(WORKERS), timeout=120)
        saboteur, start = Saboteur(), time.monotonic()
        model = Word2Vec(client=client, progress=saboteur, vector_size=16, window=2, negative=2, sample=0)
        model.build_vocab(corpus)
        counted = model.train(corpus, total_words=tokens, epochs=EPOCHS)
        assert len(client.nthreads()) == len(WORKERS) - 1, "the scheduler should have lost one worker"
    assert not faults
    assert counted == (EPOCHS * tokens, EPOCHS * tokens) and saboteur.trained == EPOCHS * tokens, counted
    for word in model.wv.index_to_key:
        [(nearest, _)] = model.wv.most_similar(word, topn=1)
        assert int(nearest) // TOPIC_WORDS == int(word) // TOPIC_WORDS, f"{nearest} is nearest to {word}"
    print(f"Trained {counted[1]:,} tokens, {EPOCHS} times {tokens:,}, in {time.monotonic() - start:.0f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tokens", type=int, default=140 * BLOCK_TOKENS, help="in whole millions")
    parser.add_argument("--train", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.train:
        train(options.train, options.tokens)
    else:
        build_cluster_and_train(options.tokens)
