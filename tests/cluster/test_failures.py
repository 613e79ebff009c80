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
from cluster.rig import Watcher, die_at_exchange, local_client, wait_until
from corpora import topic_purity, topic_sentences, write_lines

from wordkiln import Word2Vec, WordkilnError
from wordkiln.training import checkpoint
from wordkiln.training.cluster import ClusterError, connect, coordinator, lease, rounds, transport
from wordkiln.training.cluster.exchange import Exchange
from wordkiln.training.cluster.transport import Host
from wordkiln.training.cluster.worker import WorkerSession

TOKENS, EPOCHS = 48_000, 3
SMALL = {"vector_size": 17, "compute_loss": True, "epochs": EPOCHS, "sample": 0}


@pytest.fixture
def corpus(tmp_path):
    return write_lines(tmp_path / "topics.txt", topic_sentences(4000))


@pytest.fixture(scope="module")
def processes():
    with local_client(3, processes=True) as client:
        yield client


@pytest.fixture
def no_automatic_collections():
    """As in a program that now only waits."""
    gc.disable()
    yield
    gc.enable()


def await_release(client):
    wait_until(lambda: not any(client.run(lambda dask_worker: len(dask_worker.state.tasks)).values()))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.usefixtures("no_automatic_collections")
def test_a_worker_killed_in_the_middle_of_an_epoch_has_its_work_redone_once(processes, corpus, monkeypatch):
    unbroken, counter, losses = Word2Vec(corpus, client=processes, **SMALL), Watcher(), []
    monkeypatch.setattr(
        coordinator.logger, "warning", lambda _, worker: losses.append((worker, counter.trained))
    )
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
    await_release(processes)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_file_that_workers_cannot_see_is_named(processes, corpus, monkeypatch):
    processes.wait_for_workers(3)
    monkeypatch.chdir(corpus.parent)
    # This path leads each process to its own working folder.
    with pytest.raises(FileNotFoundError, match=r"cannot see /proc/self/cwd/topics.txt.*shared storage"):
        Word2Vec("/proc/self/cwd/topics.txt", client=processes, **SMALL)


def test_a_worker_without_the_package_is_named(processes, corpus, monkeypatch):
    monkeypatch.setitem(sys.modules, "only_on_the_client", lease)
    monkeypatch.setattr(lease.dispatch, "__module__", "only_on_the_client")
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
    all_reduce = Exchange.all_reduce

    def vectors_after_loss_at(number):
        def dying(exchange, *arguments):
            if (exchange.rank, exchange.count) == (1, number):
                close_worker(client, exchange.host._worker)
            return all_reduce(exchange, *arguments)

        monkeypatch.setattr(Exchange, "all_reduce", dying)
        with local_client(2) as client:
            return Word2Vec(corpus, client=client, **SMALL).wv.vectors

    # One exchange loads the weights, and each step has four.
    first_round, last_round, next_step = map(vectors_after_loss_at, (5, 8, 9))
    assert np.array_equal(first_round, last_round) and not np.array_equal(last_round, next_step)


def test_a_step_that_a_survivor_finished_is_not_done_again(corpus, monkeypatch):
    train, steps = WorkerSession.train, []
    with local_client(2) as client:

        def dying_before_it_reports(session, epoch, step):
            result = train(session, epoch, step)
            if session._exchange.rank == 0:
                steps.append(step)
            elif session._steps_done == 2:
                time.sleep(0.2)
                close_worker(client, session._exchange.host._worker)
            return result

        monkeypatch.setattr(WorkerSession, "train", dying_before_it_reports)
        model = Word2Vec(client=client, **SMALL)
        model.build_vocab(corpus)
        assert model.train(corpus, total_words=TOKENS, epochs=EPOCHS) == (EPOCHS * TOKENS, EPOCHS * TOKENS)
        assert len(client.nthreads()) == 1
    assert steps == [0, 1] * EPOCHS


def break_links(monkeypatch, is_broken):
    """From the seventh exchange on, two workers cannot talk if `is_broken` says so of their addresses."""
    send, can_reach, has_begun = Host.send, Host.can_reach, threading.Event()

    async def faulty_send(host, address, key, session, number, *more):
        if number >= 6:
            has_begun.set()
        if has_begun.is_set() and is_broken({host.address, address}):
            raise OSError("timed out")
        return await send(host, address, key, session, number, *more)

    async def faulty_can_reach(host, address, seconds):
        return not is_broken({host.address, address}) and await can_reach(host, address, seconds)

    monkeypatch.setattr(Host, "send", faulty_send)
    monkeypatch.setattr(Host, "can_reach", faulty_can_reach)


@pytest.mark.parametrize("fault", ["one link", "both of a worker's links", "a moment", "all links"])
def test_broken_links_cost_as_few_workers_as_they_must(corpus, monkeypatch, caplog, fault):
    with local_client(3) as client:
        first, second, _ = sorted(client.nthreads())
        once = [True]
        is_broken, left_out = {
            "one link": (lambda link: link == {first, second}, [first]),
            "both of a worker's links": (lambda link: second in link, [second]),
            "a moment": (lambda link: once and once.pop(), []),
            "all links": (lambda link: True, None),
        }[fault]
        break_links(monkeypatch, is_broken)
        model = Word2Vec(client=client, **SMALL)
        model.build_vocab(corpus)
        if left_out is None:
            with pytest.raises(ClusterError, match="must reach each other"):
                model.train(corpus, total_words=TOKENS, epochs=EPOCHS)
            return
        assert model.train(corpus, total_words=TOKENS, epochs=EPOCHS) == (EPOCHS * TOKENS, EPOCHS * TOKENS)
    [warning] = [record for record in caplog.records if record.name == coordinator.logger.name]
    assert list(warning.args) == left_out
    assert topic_purity(model.wv) == 1


@pytest.mark.parametrize("first_on_cluster", [False, True])
def test_a_checkpoint_moves_between_a_cluster_and_one_machine(
    corpus, tmp_path, monkeypatch, first_on_cluster
):
    monkeypatch.setattr(checkpoint, "INTERVAL_SECONDS", 0)
    counter, settings = Watcher(), SMALL | {"checkpoint": tmp_path / "run", "workers": 1}
    with local_client(2) as client:
        first, second = (client, None) if first_on_cluster else (None, client)
        with pytest.raises(ZeroDivisionError):
            Word2Vec(corpus, client=first, progress=Watcher(2 * TOKENS, lambda: 1 / 0), **settings)
        model = Word2Vec(corpus, client=second, progress=counter, **settings)
    assert counter.trained == TOKENS
    assert topic_purity(model.wv) == 1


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
    monkeypatch.setattr(transport, "CONNECT_SECONDS", 0.2)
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
    monkeypatch.setattr(coordinator, "WORKERS_SECONDS", 0.2)
    with local_client(0) as client, pytest.raises(ClusterError, match="no workers"):
        Word2Vec(corpus, client=client)


def test_an_address_is_not_a_client(corpus):
    with pytest.raises(TypeError, match=r"must be a distributed\.Client"):
        Word2Vec(corpus, client="scheduler")
