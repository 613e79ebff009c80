"""Workers and clients that die, and clusters that cannot do the work."""

import gc
import os
import socket
import subprocess
import sys
import threading
import time

import dask
import numpy as np
import pytest
from cluster.rig import Watcher, die_at_exchange, local_client
from corpora import topic_purity, topic_sentences, write_lines

from wordkiln import Word2Vec, WordkilnError
from wordkiln.training.cluster import ClusterError, connect, crew, rounds
from wordkiln.training.cluster.member import Share
from wordkiln.training.cluster.post import Post

TOKENS, EPOCHS = 48_000, 3
SMALL = {"vector_size": 17, "compute_loss": True, "epochs": EPOCHS, "sample": 0}


@pytest.fixture
def corpus(tmp_path):
    return write_lines(tmp_path / "topics.txt", topic_sentences(4000))


@pytest.fixture(scope="module")
def processes():
    with local_client(3, processes=True) as client:
        yield client


def members(client):
    return sum(client.run(lambda dask_worker: len(dask_worker.state.actors)).values())


def await_release(client):
    deadline = time.monotonic() + 20
    while members(client):
        assert time.monotonic() < deadline, "the workers still hold the corpus"
        gc.collect()
        time.sleep(0.05)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_worker_killed_in_the_middle_of_an_epoch_has_its_work_redone_once(processes, corpus, monkeypatch):
    unbroken, counter, losses = Word2Vec(corpus, client=processes, **SMALL), Watcher(), []
    monkeypatch.setattr(crew.logger, "warning", lambda _, worker: losses.append((worker, counter.trained)))
    victim = min(processes.nthreads())
    # One exchange loads the weights, and each epoch has four.
    processes.run(die_at_exchange, 7, workers=[victim])
    model = Word2Vec(client=processes, progress=counter, **SMALL)
    model.build_vocab(corpus)
    assert model.train(corpus, total_words=TOKENS, epochs=EPOCHS) == (EPOCHS * TOKENS, EPOCHS * TOKENS)
    [(lost, trained_by_then)] = losses
    assert lost == victim and TOKENS < trained_by_then < 2 * TOKENS
    assert counter.trained == EPOCHS * TOKENS
    assert model.losses[0] == unbroken.losses[0]
    assert model.losses[-1] < 1.05 * unbroken.losses[-1]
    assert topic_purity(model.wv) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_file_that_workers_cannot_see_is_named(processes, corpus, monkeypatch):
    processes.wait_for_workers(3)
    monkeypatch.chdir(corpus.parent)
    # This path leads each process to its own working folder.
    with pytest.raises(FileNotFoundError, match=r"cannot see /proc/self/cwd/topics.txt.*shared storage"):
        Word2Vec("/proc/self/cwd/topics.txt", client=processes, **SMALL)


async def only_on_the_client():
    """Worker processes cannot import this module."""


def test_a_worker_without_the_package_is_named(processes, corpus, monkeypatch):
    monkeypatch.setattr(crew, "_obey", only_on_the_client)
    with pytest.raises(ClusterError, match="lacks a package"):
        Word2Vec(corpus, client=processes)


KILLED_CLIENT = """
import psutil, sys
from wordkiln.cli import main
from wordkiln.training.checkpoint import Checkpoint
save = Checkpoint.save
Checkpoint.save = lambda *arguments: (save(*arguments), psutil.Process().kill())
main()
"""


def test_the_command_goes_on_from_its_checkpoint_after_it_is_killed(processes, corpus, tmp_path):
    processes.wait_for_workers(3)
    flags = ["train", corpus, "-o", tmp_path / "model.kiln", "--scheduler", processes.scheduler.address]
    flags += [
        "--checkpoint",
        tmp_path / "run",
        "--vector-size=17",
        "--compute-loss",
        "--epochs=3",
        "--sample=0",
    ]
    assert subprocess.run([sys.executable, "-c", KILLED_CLIENT, *flags], capture_output=True).returncode
    assert os.listdir(tmp_path / "run") and not (tmp_path / "model.kiln").exists()
    await_release(processes)
    subprocess.run([sys.executable, "-c", "from wordkiln.cli import main; main()", *flags], check=True)
    unbroken = Word2Vec(corpus, client=processes, **SMALL)
    assert np.array_equal(Word2Vec.load(tmp_path / "model.kiln").wv.vectors, unbroken.wv.vectors)


def close_worker(client, worker):
    client.sync(worker.close)


def test_the_rounds_of_an_unfinished_step_leave_no_trace(corpus, monkeypatch):
    monkeypatch.setattr(rounds, "LEAST_ROUND_TOKENS", 1000)
    monkeypatch.setattr(rounds, "LEAST_BAND", 2)
    exchange = Post.exchange

    def vectors_after_loss_at(number):
        def dying(post, *arguments):
            if (post.rank, post._number) == (1, number):
                close_worker(client, post._worker)
            return exchange(post, *arguments)

        monkeypatch.setattr(Post, "exchange", dying)
        with local_client(2) as client:
            return Word2Vec(corpus, client=client, **SMALL).wv.vectors

    # One exchange loads the weights, and each step has four.
    first_round, last_round, next_step = map(vectors_after_loss_at, (5, 8, 9))
    assert np.array_equal(first_round, last_round) and not np.array_equal(last_round, next_step)


def test_a_step_that_a_survivor_finished_is_not_done_again(corpus, monkeypatch):
    train, steps = Share.train, []
    with local_client(2) as client:

        def dying_before_it_reports(share, epoch, step):
            result = train(share, epoch, step)
            if share._post.rank == 0:
                steps.append(step)
            elif share._steps_done == 2:
                time.sleep(0.2)
                close_worker(client, share._post._worker)
            return result

        monkeypatch.setattr(Share, "train", dying_before_it_reports)
        model = Word2Vec(client=client, **SMALL)
        model.build_vocab(corpus)
        assert model.train(corpus, total_words=TOKENS, epochs=EPOCHS) == (EPOCHS * TOKENS, EPOCHS * TOKENS)
        assert len(client.nthreads()) == 1
    assert steps == [0, 1] * EPOCHS


def test_a_file_that_changed_is_not_read_in_a_dead_workers_place(corpus):
    with local_client(2) as client:

        def change_and_lose():
            corpus.write_text(corpus.read_text().replace("w", "x"))
            close_worker(client, client.cluster.workers[0])

        with pytest.raises(WordkilnError, match="has changed since training began"):
            Word2Vec(corpus, client=client, progress=Watcher(0, change_and_lose), **SMALL)


def test_the_loss_of_the_last_worker_or_of_the_scheduler_is_an_error(corpus):
    with local_client(1) as client:
        watcher = Watcher(0, lambda: close_worker(client, client.cluster.workers[0]))
        with pytest.raises(ClusterError, match="Every worker"):
            Word2Vec(corpus, client=client, progress=watcher, **SMALL)
    # Closing the cluster would try to reach its scheduler for half a minute.
    with dask.config.set({"distributed.comm.timeouts.connect": "1s"}), local_client(1) as client:
        watcher = Watcher(0, lambda: client.sync(client.cluster.scheduler.close))
        with pytest.raises(ClusterError, match="connection to the scheduler"):
            Word2Vec(corpus, client=client, progress=watcher, **SMALL)


def test_ctrl_c_keeps_what_was_learnt_and_frees_the_workers(corpus):
    def interrupt():
        raise KeyboardInterrupt

    with local_client(2) as client:
        model = Word2Vec(client=client, progress=Watcher(2 * TOKENS, interrupt), **SMALL)
        model.build_vocab(corpus)
        with pytest.raises(KeyboardInterrupt):
            model.train(corpus, total_words=TOKENS, epochs=EPOCHS)
        assert topic_purity(model.wv) == 1
        await_release(client)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(crew, "CONNECT_SECONDS", 0.2)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(ClusterError, match=f"No Dask scheduler answers at {address}"), connect(address):
            pass


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1:port", "htp://127.0.0.1:0"])
def test_a_misspelt_address_is_refused_and_leaves_no_thread(address):
    before = set(threading.enumerate())
    with pytest.raises(WordkilnError, match="looks like tcp://host:8786") as refusal, connect(address):
        pass
    assert refusal.tb  # Still held, so the garbage collector cannot have closed the client.
    assert not [thread for thread in set(threading.enumerate()) - before if "IO loop" in thread.name]


def test_a_cluster_without_workers_is_an_error(corpus, monkeypatch):
    monkeypatch.setattr(crew, "WORKERS_SECONDS", 0.2)
    with local_client(0) as client, pytest.raises(ClusterError, match="no workers"):
        Word2Vec(corpus, client=client)


def test_an_address_is_not_a_client(corpus):
    with pytest.raises(TypeError, match=r"must be a distributed\.Client"):
        Word2Vec(corpus, client="scheduler")
