"""Clusters as they are rented or shared: they shut down when idle, scale by demand, and limit memory."""

import sys
import threading
import time

import psutil
import pytest
from cluster.rig import Watcher, local_client, wait_until
from corpora import topic_purity, topic_sentences, write_lines
from distributed.core import Status

from wordkiln import Word2Vec
from wordkiln.errors import ClusterError, LimitError, VocabularyError
from wordkiln.training.cluster import connect, coordinator, lease, partitions

TOKENS, EPOCHS = 48_000, 3
SMALL = {"vector_size": 17, "compute_loss": True, "epochs": EPOCHS, "sample": 0}


@pytest.fixture
def corpus(tmp_path):
    return write_lines(tmp_path / "topics.txt", topic_sentences(4000))


def is_idle(client):
    """What the scheduler's idle timeout asks, four times in each period."""

    async def ask_twice(scheduler=client.cluster.scheduler):
        scheduler.check_idle()  # The first answer after any change is always no.
        return scheduler.check_idle() is not None

    return client.sync(ask_twice)


def test_the_cluster_is_busy_for_the_whole_run_and_idle_after_it(corpus):
    seen = []

    class Callback:
        def on_epoch_end(self, model):
            seen.append(is_idle(client))

    with local_client(2) as client:
        watcher = Watcher(0, lambda: seen.append(is_idle(client)))
        model = Word2Vec(corpus, client=client, progress=watcher, callbacks=[Callback()], **SMALL)
        assert seen == [False] * (1 + EPOCHS)
        wait_until(lambda: is_idle(client))
        assert topic_purity(model.wv) == 1


def test_the_cluster_is_let_go_between_build_vocab_and_train(corpus):
    with local_client(2) as client:
        model = Word2Vec(client=client, **SMALL)
        model.build_vocab(corpus)
        wait_until(lambda: is_idle(client))
        assert model.train(corpus, total_words=TOKENS, epochs=1) == (TOKENS, TOKENS)


def let_leases_expire(client, monkeypatch):
    time.sleep(2 * lease.WATCH_SECONDS)  # Time for leases that nothing holds to end by themselves.
    assert not is_idle(client)
    with monkeypatch.context() as patch:
        patch.setattr(lease, "EXPIRY_SECONDS", 0)
        wait_until(lambda: is_idle(client))
    wait_until(lambda: all(task.done() for task in list(client.futures.values())))


def test_a_corpus_in_a_kept_traceback_does_not_hold_the_cluster_for_ever(corpus, monkeypatch):
    with local_client(2) as client:
        with pytest.raises(VocabularyError) as kept:
            Word2Vec(corpus, client=client, min_count=TOKENS)
        let_leases_expire(client, monkeypatch)
        assert kept.match("No word is left")


def test_a_run_goes_on_after_a_callback_that_outlasts_its_leases(corpus, monkeypatch, caplog):
    class Slow:
        def on_epoch_end(self, model):
            let_leases_expire(client, monkeypatch)

    with local_client(2) as client:
        model = Word2Vec(client=client, **SMALL)
        model.build_vocab(corpus)
        assert model.train(corpus, total_words=TOKENS, epochs=2, callbacks=[Slow()]) == (2 * TOKENS,) * 2
    assert topic_purity(model.wv) == 1 and "is gone" not in caplog.text


@pytest.mark.parametrize("by_address", [False, True])
def test_an_adaptive_cluster_starts_a_worker_and_keeps_it_for_the_run(
    corpus, monkeypatch, caplog, by_address
):
    monkeypatch.setattr(coordinator, "WORKERS_SECONDS", 0.0)  # Any worker is slow to come.
    with local_client(0) as own_client, connect(own_client.scheduler.address) as other_client:
        own_client.cluster.adapt(minimum=0, maximum=2, interval="50ms", wait_count=2)
        wait_until(lambda: own_client.cluster.scheduler.counters["op"].components[0].get("adaptive_target"))
        client = other_client if by_address else own_client
        model = Word2Vec(corpus, client=client, progress=Watcher(0, lambda: time.sleep(0.5)), **SMALL)
        wait_until(lambda: not client.nthreads())
    assert topic_purity(model.wv) == 1
    assert "Waiting for the cluster" in caplog.text and "is gone" not in caplog.text


def pause(client, number):
    async def set_status():
        client.cluster.workers[number].status = Status.paused

    client.sync(set_status)
    address = client.cluster.workers[number].address
    wait_until(lambda: client.cluster.scheduler.workers[address].status == Status.paused)
    return address


def test_a_paused_worker_is_left_out_and_named(corpus, monkeypatch, caplog):
    monkeypatch.setattr(coordinator, "WORKERS_SECONDS", 1.0)
    with local_client(2) as client:
        address = pause(client, 0)
        assert topic_purity(Word2Vec(corpus, client=client, **SMALL).wv) == 1
        assert f"{address} is paused" in caplog.text
        pause(client, 1)
        with pytest.raises(ClusterError, match=r"is paused.*short of memory"):
            Word2Vec(corpus, client=client, **SMALL)


OTHER_WORK_ENDS = threading.Event()


def other_work():
    OTHER_WORK_ENDS.wait(120)


def test_a_worker_that_is_busy_with_other_work_is_not_waited_for_for_ever(corpus, monkeypatch, caplog):
    monkeypatch.setattr(coordinator, "WORKERS_SECONDS", 0.5)
    with local_client(2) as client:
        address = min(client.nthreads())
        task = client.submit(other_work, workers=[address])
        try:
            wait_until(lambda: any(each.state.executing for each in client.cluster.workers.values()))
            assert topic_purity(Word2Vec(corpus, client=client, **SMALL).wv) == 1
            assert f"{address} is busy" in caplog.text and not task.done()
        finally:
            OTHER_WORK_ENDS.set()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_workers_tokens_do_not_stay_in_its_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    corpus, resident = write_lines(tmp_path / "topics.txt", topic_sentences(4000)), []

    def measure():
        files = [each for each in psutil.Process().memory_maps() if each.path.startswith(str(tmp_path))]
        resident.append((sum(each.size for each in files), sum(each.rss for each in files)))

    with local_client(1) as client:
        Word2Vec(
            corpus, client=client, progress=Watcher(TOKENS, measure), checkpoint=tmp_path / "run", **SMALL
        )
    [(mapped, in_memory)] = resident
    assert mapped >= 4 * TOKENS and in_memory == 0


def test_a_model_that_cannot_fit_a_workers_limit_is_refused(corpus):
    with local_client(2) as client:
        client.cluster.workers[1].memory_manager.memory_limit = 10**6
        with pytest.raises(LimitError, match="memory limit"):
            Word2Vec(corpus, client=client, vector_size=1000)
