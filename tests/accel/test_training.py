"""gensim's models, trained by the engine."""

import logging
import pickletools
import subprocess
import sys
import threading

import gensim
import numpy as np
import pytest
from corpora import topic_purity, topic_sentences, write_lines
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.models.word2vec import LineSentence

import wordkiln.accel
from wordkiln.accel import reading
from wordkiln.training.threads.plan import ThreadState

SENTENCES = topic_sentences()
TOKENS = 24_000
OPTIONS = {"vector_size": 16, "workers": 1, "sample": 0}


class Stream:
    def __init__(self):
        self.threads = []

    def __iter__(self):
        for sentence in SENTENCES:
            self.threads.append(threading.get_ident())
            yield sentence


def built(**options):
    model = Word2Vec(**OPTIONS | options)
    model.build_vocab(SENTENCES)
    return model


def train(model, corpus=SENTENCES, **options):
    return model.train(corpus, **{"total_examples": len(SENTENCES), "epochs": 1} | options)


@pytest.fixture
def short_stretches(monkeypatch):
    monkeypatch.setattr(reading, "STRETCH_TOKENS", 5000)
    monkeypatch.setattr(reading, "BATCH_TOKENS", 1000)


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("hs", [0, 1])
def test_each_mode_learns_in_gensims_own_arrays(engine_only, sg, hs):
    model = built(sg=sg, hs=hs, negative=0 if hs else 5)
    vectors, outputs = model.wv.vectors, model.syn1 if hs else model.syn1neg
    assert train(model, epochs=5) == (5 * TOKENS, 5 * TOKENS)
    assert model.wv.vectors is vectors and (model.syn1 if hs else model.syn1neg) is outputs
    assert topic_purity(model.wv) == 1
    if hs:  # gensim's scorer follows gensim's tree. Within a topic a word has a chance of 1/12, else of 1/96.
        pairs = 50 if sg else 12
        assert model.score(SENTENCES[:50], 50).mean() / pairs > (-6 if sg else -3)
    else:
        assert model.predict_output_word(["t3w1", "t3w2"], 1)[0][0].startswith("t3")


def test_every_source_gives_the_same_vectors(engine_only, tmp_path):
    path = str(write_lines(tmp_path / "text", SENTENCES))
    expected = Word2Vec(SENTENCES, **OPTIONS).wv.vectors
    for source in {"corpus_file": path}, {"sentences": LineSentence(path)}, {"sentences": Stream()}:
        np.testing.assert_array_equal(Word2Vec(**source, **OPTIONS).wv.vectors, expected)
    assert not np.array_equal(Word2Vec(SENTENCES, seed=2, **OPTIONS).wv.vectors, expected)


def test_an_iterable_is_read_once_an_epoch_on_the_callers_thread(engine_only, short_stretches):
    model, stream = built(), Stream()
    assert train(model, stream, epochs=3) == (3 * TOKENS, 3 * TOKENS)
    assert stream.threads == [threading.get_ident()] * 3 * len(SENTENCES)
    assert train(model, (sentence for sentence in SENTENCES)) == (TOKENS, TOKENS)


def test_an_iterables_error_is_raised(engine_only, short_stretches):
    def failing():
        yield from SENTENCES
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        train(built(), failing())


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize(
    "totals",
    [
        {"total_examples": 20_000},
        {"total_examples": 80_000},
        {"total_examples": 5000},
        {"total_words": 240_000},
    ],
)
def test_the_rate_falls_as_in_gensim(totals, is_streamed, monkeypatch, request):
    corpus, theirs, ours = SENTENCES * 10, [], []
    options = {"total_examples": None, "epochs": 2, "start_alpha": 0.04, "end_alpha": 0.01} | totals
    with monkeypatch.context() as patch:
        patch.setattr(
            gensim.models.word2vec,
            "train_batch_cbow",
            lambda model, batch, alpha, *_: theirs.extend([alpha] * sum(map(len, batch))) or 0,
        )
        train(built(), corpus, **options)

    request.getfixturevalue("engine_only")
    monkeypatch.setattr(reading, "STRETCH_TOKENS", 70_000)
    real = ThreadState.train

    def noting(state, job):
        ours.extend(np.linspace(job.first_rate, job.last_rate, job.stop - job.start))
        return real(state, job)

    monkeypatch.setattr(ThreadState, "train", noting)
    train(
        built(),
        type("Iterable", (), {"__iter__": lambda _: iter(corpus)})() if is_streamed else corpus,
        **options,
    )
    assert len(ours) == len(theirs) == 20 * TOKENS
    assert np.abs(np.subtract(ours, theirs)).mean() < 0.0004


def test_locks_subsampling_and_noise_are_the_models(engine_only):
    model = built(sample=1e-3)
    model.wv.vectors_lockf = np.float32([0, 1])  # Repeated, as gensim does.
    model.wv.expandos["sample_int"][:] = 2**32 - 1
    model.wv.expandos["sample_int"][5] = 0
    model.cum_table[5] = model.cum_table[4]
    before = model.wv.vectors.copy()
    kept, _ = train(model)
    assert kept == TOKENS - model.wv.expandos["count"][5]
    assert np.flatnonzero((model.wv.vectors != before).any(axis=1)).tolist() == [
        row for row in range(1, 96, 2) if row != 5
    ]
    assert np.flatnonzero(~model.syn1neg.any(axis=1)).tolist() == [5]


def test_callbacks_see_and_change_the_model_and_the_corpus(engine_only):
    corpus, seen = list(SENTENCES), []

    class Meddler(CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append((model.get_latest_training_loss(), model.wv.vectors.copy()))
            model.wv.vectors_lockf = np.zeros(1, np.float32)
            del corpus[1000:]

    assert train(built(), corpus, epochs=2, callbacks=[Meddler()], compute_loss=True)[1] == 1.5 * TOKENS
    assert 0 < seen[0][0] < seen[1][0]
    np.testing.assert_array_equal(seen[0][1], seen[1][1])


def test_a_callback_of_the_constructor_may_change_the_list(engine_only):
    corpus = list(SENTENCES)

    class Halver(CallbackAny2Vec):
        def on_train_begin(self, model):
            del corpus[1000:]

    model = Word2Vec(corpus, epochs=1, callbacks=[Halver()], **OPTIONS)
    assert f"on {TOKENS // 2} raw words" in model.lifecycle_events[-2]["msg"]


def test_gensims_log_and_books(engine_only, caplog):
    caplog.set_level(logging.INFO)
    model = built()
    train(model, epochs=2, total_examples=2001)
    assert f"EPOCH 1: training on {TOKENS} raw words ({TOKENS} effective words)" in caplog.text
    assert "supplied example count (2000) did not equal expected count (2001)" in caplog.text
    assert caplog.text.count("wordkiln trains this Word2Vec") == 1
    assert model.train_count == 1 and model.total_train_time > 0 and model.min_alpha_yet_reached < 0.01


def test_a_saved_model_has_no_trace_of_us_and_trains_on_when_mapped(engine_only, tmp_path):
    model = Word2Vec(SENTENCES, hs=1, negative=0, **OPTIONS)
    model.save(path := str(tmp_path / "model"), sep_limit=1)
    with open(path, "rb") as file:
        assert not [text for _, text, _ in pickletools.genops(file) if str(text).startswith("wordkiln")]
    train(mapped := Word2Vec.load(path, mmap="r"))
    assert not np.array_equal(mapped.wv.vectors, model.wv.vectors)
    np.testing.assert_array_equal(Word2Vec.load(path).wv.vectors, model.wv.vectors)


class Walker(Word2Vec):
    def _do_train_job(self, sentences, alpha, inits):
        return super()._do_train_job([sentence[::-1] for sentence in sentences], alpha, inits)


def cut_short(tmp_path):
    model = built()
    model.train(corpus_file=str(write_lines(tmp_path / "text", SENTENCES)), total_words=9000, epochs=2)
    return model


@pytest.mark.parametrize(
    ("job", "reason"),
    [
        (lambda _: Walker(SENTENCES, **OPTIONS), "overrides _do_train_job"),
        (
            lambda _: Doc2Vec([TaggedDocument(words, [0]) for words in SENTENCES], epochs=2, **OPTIONS),
            "Doc2Vec",
        ),
        (lambda _: Word2Vec(SENTENCES, **OPTIONS | {"workers": -1}), "workers is -1"),
        (lambda _: Word2Vec(SENTENCES, min_alpha=-0.001, **OPTIONS), "learning rate"),
        (lambda _: Word2Vec(SENTENCES, alpha=0.5, **OPTIONS), "learning rate"),
        (lambda _: Word2Vec(SENTENCES[:20], min_count=1, **OPTIONS), "so few words"),
        (cut_short, "total_words is 9000"),
    ],
)
def test_what_cannot_be_honoured_is_left_to_gensim(job, reason, tmp_path, caplog, request):
    expected = job(tmp_path)
    request.getfixturevalue("accelerated")
    np.testing.assert_array_equal(job(tmp_path).wv.vectors, expected.wv.vectors)
    assert sum(reason in message for message in caplog.messages) == 1


def test_a_subclass_that_leaves_training_alone_is_accelerated(engine_only):
    class Quiet(Word2Vec):
        def train(self, corpus_iterable, **options):
            return super().train(corpus_iterable, **options | {"epochs": 3})

    assert topic_purity(Quiet(SENTENCES, **OPTIONS).wv) == 1


def test_an_unknown_version_is_left_alone(monkeypatch, caplog):
    monkeypatch.setattr(gensim, "__version__", "5.0.0")
    before = dict(vars(Word2Vec))
    wordkiln.accel.install()
    assert dict(vars(Word2Vec)) == before
    assert "gensim 5.0.0 is not accelerated" in caplog.text


SCRIPT = """
import atexit, logging, pickle, sys
assert "numpy" not in sys.modules
import neighbour
from gensim.models import Word2Vec
class Mine: pass
atexit.register(lambda: pickle.dumps(Mine()) and print(__name__, sys.argv))
logging.basicConfig(level=logging.INFO)
Word2Vec(neighbour.SENTENCES, vector_size=16)
sys.exit(3)
"""


def test_a_script_runs_as_under_python(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/script.py").write_text(SCRIPT)
    (tmp_path / "folder/neighbour.py").write_text(f"SENTENCES = {SENTENCES}")
    command = [sys.executable, "-m", "wordkiln.accel", "folder/script.py", "--help", "x"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (3, "__main__ ['folder/script.py', '--help', 'x']\n")
    assert "wordkiln trains this Word2Vec" in result.stderr
