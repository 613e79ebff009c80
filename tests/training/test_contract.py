"""What every back end does, in every mode."""

import collections
import shutil

import numpy as np
import pytest
from cluster.rig import Watcher, local_client
from corpora import MODES, topic_purity, topic_sentences, write_lines

from wordkiln import Word2Vec, WordkilnError
from wordkiln.training import checkpoint
from wordkiln.training.threads.plan import ThreadState

SENTENCES, TOKENS, EPOCHS = 4000, 48_000, 3
SMALL = {"vector_size": 17, "compute_loss": True, "epochs": EPOCHS, "sample": 0}


@pytest.fixture(scope="module", params=["threads", "cluster"])
def backend(request):
    if request.param == "threads":
        yield {"workers": 2}
    else:
        with local_client(2) as client:
            yield {"client": client}


@pytest.fixture(params=MODES)
def settings(request, backend):
    return SMALL | MODES[request.param] | backend


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("corpus") / "topics.txt", topic_sentences(SENTENCES))


@pytest.fixture
def jobs(monkeypatch):
    """Each job trained, with its tokens. The cluster's workers run in this process, so theirs show too."""
    seen, train = [], ThreadState.train

    def recording(trainer, job):
        seen.append((job, trainer.plan.tables.ids))
        return train(trainer, job)

    monkeypatch.setattr(ThreadState, "train", recording)
    return seen


def matrices(model):
    return [matrix for matrix in (model.wv.vectors, model.syn1, model.syn1neg) if matrix is not None]


def train_again(model, corpus, **options):
    return model.train(corpus, total_examples=SENTENCES, epochs=EPOCHS, **options)


def test_it_learns_as_one_thread_does_and_leaves_plain_weights(settings, corpus):
    model = Word2Vec(corpus, **settings)
    alone = Word2Vec(corpus, **settings | {"client": None, "workers": 1})
    assert topic_purity(model.wv) == 1
    assert model.wv.index_to_key == alone.wv.index_to_key
    assert np.array_equal(model.wv.expandos["count"], alone.wv.expandos["count"])
    assert (model.corpus_count, model.corpus_total_words) == (SENTENCES, TOKENS)
    assert len(model.losses) == EPOCHS and model.losses[-1] < model.losses[0]
    assert model.losses[-1] == pytest.approx(alone.losses[-1], rel=0.05)
    for matrix, like in zip(matrices(model), matrices(alone), strict=True):
        assert matrix.dtype == np.float32 and matrix.flags.carray and matrix.shape == like.shape
        assert matrix.any()


@pytest.mark.parametrize("shuffle", [False, True])
def test_each_token_is_trained_once_an_epoch_at_a_rate_that_falls_in_a_line(settings, corpus, jobs, shuffle):
    model = Word2Vec(alpha=0.05, min_alpha=0.01, shuffle=shuffle, **settings)
    model.build_vocab(corpus)
    assert train_again(model, corpus) == (EPOCHS * TOKENS, EPOCHS * TOKENS)
    visits = collections.Counter((id(ids), at) for job, ids in jobs for at in range(job.start, job.stop))
    assert len(visits) == TOKENS and set(visits.values()) == {EPOCHS}
    rates = np.concatenate(
        [np.linspace(job.first_rate, job.last_rate, job.stop - job.start) for job, _ in jobs]
    )
    assert np.allclose(np.sort(rates), np.linspace(0.01, 0.05, len(rates)), atol=0.002)
    assert np.corrcoef(rates, np.arange(len(rates)))[0, 1] < -0.98


def test_frozen_rows_keep_their_bits(settings, corpus):
    model = Word2Vec(**settings)
    model.build_vocab(corpus)
    is_free = np.arange(len(model.wv)) % 2 == 0
    model.wv.vectors_lockf = is_free.astype(np.float32)
    before = model.wv.vectors.copy()
    train_again(model, corpus)
    assert np.array_equal((model.wv.vectors != before).any(axis=1), is_free)


def test_a_run_goes_on_from_its_checkpoint_in_the_middle_of_an_epoch(settings, corpus, tmp_path, monkeypatch):
    class Crash(Exception):
        pass

    def crash():
        raise Crash

    monkeypatch.setattr(checkpoint, "INTERVAL_SECONDS", 0)
    settings |= {"workers": 1}
    unbroken, counter = Word2Vec(corpus, **settings), Watcher()
    with pytest.raises(Crash):
        Word2Vec(corpus, checkpoint=tmp_path, progress=Watcher(1.8 * TOKENS, crash), **settings)
    resumed = Word2Vec(corpus, checkpoint=tmp_path, progress=counter, **settings)
    assert TOKENS < counter.trained < 2 * TOKENS
    assert all(map(np.array_equal, matrices(resumed), matrices(unbroken)))
    assert resumed.losses == pytest.approx(unbroken.losses, rel=1e-12)


def test_divergence_is_refused_and_not_saved(settings, corpus, tmp_path):
    with pytest.raises(WordkilnError, match="diverged"):
        Word2Vec(corpus, alpha=50, checkpoint=tmp_path, **settings)
    assert not list(tmp_path.iterdir())


def test_a_mapped_model_learns_new_words_and_keeps_the_old(settings, corpus, tmp_path):
    Word2Vec(corpus, **settings).save(tmp_path / "model.kiln")
    shutil.copy(tmp_path / "model.kiln", tmp_path / "copy.kiln")
    model = Word2Vec.load(tmp_path / "model.kiln", mmap="r")
    model.client = settings.get("client")
    train_again(model, corpus)
    more = write_lines(tmp_path / "more.txt", topic_sentences(SENTENCES, seed=1, prefix="n"))
    model.build_vocab(more, update=True)
    train_again(model, more)
    assert topic_purity(model.wv, "n") == topic_purity(model.wv, "t") == 1
    assert (tmp_path / "model.kiln").read_bytes() == (tmp_path / "copy.kiln").read_bytes()


def test_callbacks_see_and_may_change_the_current_weights(settings, corpus):
    seen = []

    class Callback:
        def on_epoch_end(self, model):
            seen.append(model.wv.vectors.copy())
            if len(seen) == 1:
                model.wv.vectors[0] = 0.25
                model.wv.vectors_lockf = (np.arange(len(model.wv)) > 0).astype(np.float32)

    model = Word2Vec(corpus, callbacks=[Callback()], **settings)
    assert len(seen) == EPOCHS and np.array_equal(seen[-1], model.wv.vectors)
    assert (seen[0][1:] != seen[1][1:]).any(axis=1).all()
    assert (model.wv.vectors[0] == 0.25).all()
