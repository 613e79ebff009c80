"""An interruption loses nothing."""

import _thread
import random
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from corpora import MODES, topic_sentences, write_lines

from wordkiln import Corpus, Word2Vec, WordkilnError
from wordkiln.formats import container
from wordkiln.progress import Progress
from wordkiln.training import checkpoint

CORPUS = Corpus(topic_sentences(4000))
SMALL = {"vector_size": 17, "compute_loss": True, "workers": 1, "epochs": 3}


class Crash(Exception):
    pass


class CrashAfter(Progress):
    def __init__(self, tokens):
        self.tokens, self.trained, self.is_training = tokens, 0, False

    def start(self, stage, total, unit):
        self.is_training = stage == "Training"

    def advance(self, amount):
        self.trained += amount * self.is_training
        if self.trained > self.tokens:
            raise Crash


@pytest.mark.parametrize("parameters", [*MODES.values(), {"shuffle": True, "add_outputs": True}], ids=str)
@pytest.mark.parametrize(("interval", "left"), [(0, 76_000), (1000, 96_000)])
def test_a_resumed_run_ends_with_the_same_bits(parameters, interval, left, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "INTERVAL_SECONDS", interval)
    unbroken, counter = Word2Vec(CORPUS, **SMALL, **parameters), CrashAfter(10**9)
    with pytest.raises(Crash):
        Word2Vec(CORPUS, checkpoint=tmp_path, progress=CrashAfter(75_000), **SMALL, **parameters)
    for _ in "resumed", "already finished":
        model = Word2Vec(CORPUS, checkpoint=tmp_path, progress=counter, **SMALL, **parameters)
        assert np.array_equal(model.wv.vectors, unbroken.wv.vectors)
        assert model.losses == pytest.approx(unbroken.losses, rel=1e-12)
        assert abs(counter.trained - left) <= (2000 if "shuffle" in parameters else 0)


def test_another_run_is_refused_by_name_and_its_checkpoint_is_kept(tmp_path):
    model = Word2Vec(CORPUS, checkpoint=tmp_path, **SMALL)
    before = (tmp_path / checkpoint.FILE_NAME).read_bytes()
    with pytest.raises(WordkilnError, match="window was 5 and is now 3"):
        Word2Vec(CORPUS, checkpoint=tmp_path, window=3, **SMALL)
    with pytest.raises(WordkilnError, match="another corpus"):
        Word2Vec(list(CORPUS)[::-1], checkpoint=tmp_path, **SMALL)
    with pytest.raises(WordkilnError, match="other weights"):
        model.train(CORPUS, total_examples=1, epochs=3, checkpoint=tmp_path)
    assert (tmp_path / checkpoint.FILE_NAME).read_bytes() == before
    assert np.array_equal(Word2Vec.load(tmp_path / checkpoint.FILE_NAME).wv.vectors, model.wv.vectors)


def test_divergence_writes_no_checkpoint(tmp_path):
    with pytest.raises(WordkilnError, match="diverged"):
        Word2Vec(CORPUS, checkpoint=tmp_path, alpha=50, sample=0, **SMALL)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_old_model(tmp_path):
    resource = pytest.importorskip("resource")
    model, path = Word2Vec(CORPUS, **SMALL), tmp_path / "model.kiln"
    model.save(path)
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2, limits[1]))
    try:
        with pytest.raises(WordkilnError, match="too large"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


def test_ctrl_c_leaves_no_thread_and_a_usable_model():
    class Interrupt(Progress):
        once = threading.Lock()

        def advance(self, amount):
            if self.once.acquire(blocking=False):
                _thread.interrupt_main()

    corpus, model = Corpus(topic_sentences(20_000)), Word2Vec(**SMALL | {"workers": 2})
    model.build_vocab(corpus)
    threads, model.progress = threading.enumerate(), Interrupt()
    with pytest.raises(KeyboardInterrupt):
        model.train(corpus, total_examples=1, epochs=10**9)
    assert threading.enumerate() == threads
    assert model.wv.vectors.flags.c_contiguous and model.syn1neg.any()


# Forks a fresh trainer for each line that it reads, so that twenty kills do not pay for twenty start-ups.
KILLABLE = """
import os, sys, wordkiln
from wordkiln.training import checkpoint
checkpoint.INTERVAL_SECONDS = 0
corpus, folder, output = sys.argv[1:]
parameters = dict(vector_size=300, workers=1, min_count=1)
wordkiln.Word2Vec([["warm", "up"] * 500], **parameters)
for _ in sys.stdin:
    if child := os.fork():
        os.waitpid(child, 0)
        print("ended", flush=True)
        continue
    model = wordkiln.Word2Vec(**parameters)
    model.build_vocab(corpus_file=corpus)
    print(os.getpid(), flush=True)
    model.train(corpus_file=corpus, total_words=1, epochs=4, checkpoint=folder)
    while True:
        model.save(output)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")
def test_kills_at_random_moments_damage_nothing(tmp_path):
    import os
    import signal

    corpus = write_lines(tmp_path / "corpus.txt", topic_sentences(3000, topics=200))
    saved, output = tmp_path / "run" / checkpoint.FILE_NAME, tmp_path / "model.kiln"
    rng, existed, kills = random.Random(0), set(), {False: 0, True: 0}
    command = [sys.executable, "-c", KILLABLE, corpus, saved.parent, output]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        patience = 0.03
        while kills[False] + kills[True] < 20 or kills[True] < 5:
            print(file=parent.stdin, flush=True)
            child = int(parent.stdout.readline())
            time.sleep(rng.uniform(0, patience := patience * 1.1))
            os.kill(child, signal.SIGKILL)
            assert parent.stdout.readline() == "ended\n"
            existed |= {path for path in (saved, output) if path.exists()}
            for path in existed:
                container.read(path, {"model": container.MODEL_VERSION})
            kills[output in existed] += 1
    unbroken = Word2Vec(corpus_file=corpus, vector_size=300, workers=1, min_count=1, epochs=4)
    assert np.array_equal(Word2Vec.load(output).wv.vectors, unbroken.wv.vectors)


class Stop:
    def on_epoch_end(self, model):
        raise Crash


def train(model, folder, corpus=CORPUS, **options):
    return model.train(corpus, total_examples=1, epochs=3, checkpoint=folder, **options)


def lock_a_word(model):
    model.wv.vectors_lockf = np.float32(np.arange(len(model.wv)) > 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda model: model.build_vocab([["new", "words"]] * 9, update=True), "other words"),
        (lambda model: model.wv.sort_by_descending_frequency(), "another order"),
        (lambda model: model.wv.__setitem__("t0w0", np.ones(17)), "other weights"),
        (lock_a_word, "other locks"),
    ],
)
def test_a_model_that_was_changed_since_the_break_is_not_overwritten(change, cause, tmp_path):
    model = Word2Vec(sorted_vocab=0, **SMALL)
    model.build_vocab(CORPUS)
    with pytest.raises(Crash):
        train(model, tmp_path, callbacks=[Stop()])
    change(model)
    before = model.wv.vectors.copy()
    with pytest.raises(WordkilnError, match=cause):
        train(model, tmp_path)
    assert np.array_equal(model.wv.vectors, before)


def test_an_iterable_is_known_by_its_counts(tmp_path):
    class Reread:
        def __init__(self, sentences):
            self.sentences = sentences

        def __iter__(self):
            return iter(self.sentences)

    with pytest.raises(Crash):
        train(Word2Vec(CORPUS, **SMALL), tmp_path, Reread(list(CORPUS)), callbacks=[Stop()])
    model = Word2Vec(CORPUS, **SMALL)
    with pytest.raises(WordkilnError, match="another corpus"):
        train(model, tmp_path, Reread(topic_sentences(4000, seed=9)))
    train(model, tmp_path, Reread(list(CORPUS)[::-1]))
    assert model.resumed_words == 48_000


def test_a_parameter_that_the_checkpoint_lacks_is_a_difference(tmp_path):
    Word2Vec(CORPUS, checkpoint=tmp_path, **SMALL)
    stored = container.read(tmp_path / checkpoint.FILE_NAME, {"model": container.MODEL_VERSION})
    del stored.metadata["checkpoint"]["parameters"]["window"]
    container.write(tmp_path / checkpoint.FILE_NAME, *stored)
    with pytest.raises(WordkilnError, match="window was not set and is now 5"):
        Word2Vec(CORPUS, checkpoint=tmp_path, **SMALL)
