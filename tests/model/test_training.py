"""What training gives, and the faults that it must not have."""

import copy
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from corpora import MODES, topic_purity, topic_sentences, write_lines

from wordkiln import Corpus, KeyedVectors, Word2Vec, WordkilnError
from wordkiln._core import machine
from wordkiln.models.callbacks import CallbackAny2Vec
from wordkiln.progress import Progress

SENTENCES = topic_sentences()
SMALL = {"vector_size": 17, "compute_loss": True, "sample": 0, "epochs": 5}


def train_more(model, sentences, epochs=5, **more):
    return model.train(sentences, total_examples=1, epochs=epochs, **more)


class ThreadLog(Progress):
    def __init__(self):
        self.names, self.is_training = set(), False

    def start(self, stage, total, unit):
        self.is_training = stage == "Training"

    def advance(self, amount):
        if self.is_training:
            self.names.add(threading.current_thread().name)


@pytest.mark.parametrize("mode", MODES)
def test_learns_topics(mode):
    model = Word2Vec(SENTENCES, **SMALL, **MODES[mode])
    assert topic_purity(model.wv) == 1
    assert model.losses[-1] < model.losses[0]
    assert model.wv.vectors.dtype == np.float32 and model.wv.vectors.flags.c_contiguous
    assert (model.syn1 is None, model.syn1neg is None) == (not model.hs, bool(model.hs))


@pytest.mark.parametrize("mode", MODES)
def test_eight_threads_share_one_long_line(mode, monkeypatch):
    monkeypatch.setattr(machine, "available_cores", lambda: 8)
    line = Corpus([[word for sentence in topic_sentences(22_000, length=30) for word in sentence]])
    log, models = ThreadLog(), []
    for workers in 1, 8:
        models.append(Word2Vec(workers=workers, progress=log, **SMALL, **MODES[mode]))
        models[-1].build_vocab(line)
        assert train_more(models[-1], line, 2) == (2 * 660_000, 2 * 660_000)
    assert len(log.names) > 2
    assert topic_purity(models[1].wv) == 1
    assert models[1].losses[1] == pytest.approx(models[0].losses[1], rel=0.03)


def test_the_end_of_a_long_sentence_is_trained():
    model = Word2Vec([["a", "b"] * 15_000 + ["y", "z"] * 50], **SMALL)
    assert np.abs(model.syn1neg[model.wv.get_index("z")]).max() > 0.01
    assert model.predict_output_word(["y", "z"], topn=1)[0][0] in "yz"


def test_one_worker_gives_the_same_bits_in_every_process(tmp_path):
    path = write_lines(tmp_path / "corpus.txt", SENTENCES)
    code = (
        "import sys, wordkiln\n"
        f"for mode in {list(MODES.values())}:\n"
        f"    model = wordkiln.Word2Vec(corpus_file=sys.argv[1], workers=1, **{SMALL}, **mode)\n"
        "    print(model.wv.vectors.tobytes().hex())"
    )
    printed = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True)
    here = [
        Word2Vec(SENTENCES, workers=1, **SMALL, **mode).wv.vectors.tobytes().hex() for mode in MODES.values()
    ]
    assert printed.stdout.split() == here
    assert Word2Vec(SENTENCES, workers=1, seed=2, **SMALL).wv.vectors.tobytes().hex() != here[0]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems may put off the release")
def test_a_mapped_corpus_does_not_stay_in_resident_memory(tmp_path):
    Corpus(topic_sentences(40_000)).encoded().save(path := tmp_path / "topics.corpus")
    corpus = Corpus(path).encoded()
    Word2Vec(corpus, vector_size=17, compute_loss=True, epochs=1)
    [mapped] = (each for each in psutil.Process().memory_maps() if each.path == str(path))
    assert mapped.rss < corpus.ids.nbytes / 4


def test_two_models_train_at_once():
    def vectors(seed):
        return Word2Vec(SENTENCES, workers=1, seed=seed, **SMALL | {"epochs": 20}).wv.vectors

    with ThreadPoolExecutor(2) as pool:
        assert np.array_equal(list(pool.map(vectors, [1, 2])), [vectors(1), vectors(2)])


def test_workers_minus_one_means_all_cores():
    model = Word2Vec(SENTENCES, workers=-1, **SMALL)
    assert model.workers == machine.available_cores()
    assert topic_purity(model.wv) == 1


@pytest.mark.parametrize("mode", MODES)
def test_divergence_stops_training(mode):
    with pytest.raises(WordkilnError, match=r"diverged.*alpha"):
        Word2Vec(SENTENCES, alpha=50, **SMALL, **MODES[mode])


def test_a_high_rate_that_gensim_survives_does_not_diverge():
    from gensim.test.utils import lee_corpus_list

    assert np.abs(Word2Vec(lee_corpus_list, sg=1, hs=1, alpha=0.15, window=10).wv.vectors).max() < 10


def test_loss_is_float64_and_per_epoch():
    class Preload(CallbackAny2Vec):
        def on_train_begin(self, model):
            model.running_training_loss = 2.0**40

    model = Word2Vec(SENTENCES, callbacks=[Preload()], **SMALL)
    assert len(model.losses) == 5
    assert model.get_latest_training_loss() - 2.0**40 == pytest.approx(sum(model.losses), rel=1e-7)


def test_a_query_in_a_callback_is_current():
    seen = []

    class Ask(CallbackAny2Vec):
        def on_epoch_end(self, model):
            word, similarity = model.wv.most_similar("t0w0", topn=1)[0]
            a, b = model.wv["t0w0"], model.wv[word]
            assert similarity == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-5)
            assert model.wv.vectors.flags.c_contiguous
            seen.append(a.tobytes())

    watched = Word2Vec(SENTENCES, workers=1, callbacks=[Ask()], **SMALL)
    assert len(set(seen)) == 5
    assert np.array_equal(watched.wv.vectors, Word2Vec(SENTENCES, workers=1, **SMALL).wv.vectors)


def test_callbacks_come_in_order_also_when_given_before_the_corpus():
    events = []

    class Log:
        def __getattr__(self, event):
            return lambda model: events.append(event.removeprefix("on_"))

    model = Word2Vec(callbacks=[Log()], **SMALL)
    model.build_vocab(SENTENCES)
    train_more(model, SENTENCES, 2)
    assert events == ["train_begin", *["epoch_begin", "epoch_end"] * 2, "train_end"]


def test_training_a_mapped_model_leaves_its_file(tmp_path):
    path = tmp_path / "model.kiln"
    Word2Vec(SENTENCES, hs=1, negative=3, sg=1, **SMALL).save(path)
    before, mapped = path.read_bytes(), Word2Vec.load(path, mmap="r")
    train_more(mapped, SENTENCES)
    mapped.build_vocab(topic_sentences(prefix="u"), update=True)
    assert path.read_bytes() == before
    assert not np.array_equal(mapped.wv["t0w0"], Word2Vec.load(path).wv["t0w0"])


@pytest.mark.parametrize("mode", MODES)
def test_a_growing_vocabulary_does_not_hurt_old_words(mode):
    model = Word2Vec(SENTENCES, **SMALL, **MODES[mode])
    old_words, before = list(model.wv.index_to_key), model.score(SENTENCES[:50]).sum()
    newer = topic_sentences(500, topics=2, prefix="u") + SENTENCES[:100]
    model.build_vocab(newer, update=True)
    assert model.wv.index_to_key[: len(old_words)] == old_words
    train_more(model, newer)
    assert topic_purity(model.wv) == topic_purity(model.wv, "u") == 1
    assert model.score(SENTENCES[:50]).sum() > 1.05 * before


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("freeze", [False, True])
def test_seeding_from_pretrained_vectors(mode, freeze):
    pretrained = KeyedVectors(17)
    pretrained.add_vectors(["t0w0", "t1w1", "elsewhere"], 5 * np.eye(3, 17))
    model = Word2Vec(SENTENCES, pretrained=pretrained, freeze=freeze, **SMALL | {"epochs": 1}, **MODES[mode])
    assert "elsewhere" not in model.wv
    assert model.wv["t1w1"].argmax() == 1 and model.wv["t1w1"][1] > 1
    assert np.array_equal(model.wv["t1w1"], pretrained["t1w1"]) == freeze


@pytest.mark.parametrize("mode", MODES)
def test_words_added_by_hand_are_trained(mode):
    model = Word2Vec(SENTENCES, **SMALL, **MODES[mode])
    model.wv.add_vectors(["t0wnew"], np.zeros((1, 17)))
    train_more(model, SENTENCES + [["t0wnew", "t0w1", "t0w2"]] * 50)
    assert model.wv.most_similar("t0wnew", topn=1)[0][0].startswith("t0")


def test_a_held_matrix_is_trained_in_place():
    model = Word2Vec(SENTENCES, **SMALL | {"epochs": 1})
    held, before = model.wv.vectors, model.wv.vectors.copy()
    train_more(model, SENTENCES)
    assert held is model.wv.vectors and not np.array_equal(held, before)


def test_generators_are_read_once_and_other_iterables_each_epoch():
    class Walks:
        passes = 0

        def __iter__(self):
            self.passes += 1
            return iter(SENTENCES)

    expected, walks = Word2Vec(SENTENCES, workers=1, **SMALL).wv.vectors, Walks()
    for source in map(list, SENTENCES), walks:
        assert np.array_equal(Word2Vec(source, workers=1, **SMALL).wv.vectors, expected)
    assert walks.passes == 6
    Word2Vec(Corpus(walks), **SMALL)
    assert walks.passes == 7


def test_an_exhausted_iterator_is_an_error():
    model, once = Word2Vec(**SMALL), iter(SENTENCES)
    model.build_vocab(once)
    with pytest.raises(WordkilnError, match="used up"):
        train_more(model, once)


def test_training_on_unknown_words_says_so():
    model = Word2Vec(SENTENCES, **SMALL)
    with pytest.warns(UserWarning, match="Nothing was trained"):
        assert train_more(model, [["other", "words"]]) == (0, 10)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("sentences", [[["a"] * 9], [["a"], ["b", "c"]] * 5, [[], ["a", "b"] * 5, []]])
def test_degenerate_corpora(mode, sentences):
    assert np.isfinite(Word2Vec(sentences, **SMALL, **MODES[mode]).wv.vectors).all()


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model)), "file"]
)
@pytest.mark.parametrize("parameters", [{"hs": 1}, {"preset": "quality", "phrases": {"threshold": 0.01}}])
def test_a_copy_trains_on_exactly_as_the_original(duplicate, parameters, tmp_path):
    model = Word2Vec(SENTENCES, workers=1, comment="note", **SMALL | {"epochs": 2}, **parameters)
    model.save(tmp_path / "model.kiln")
    twin = Word2Vec.load(tmp_path / "model.kiln") if duplicate == "file" else duplicate(model)
    assert (twin.config, twin.losses, twin.comment) == (model.config, model.losses, "note")
    newer = topic_sentences(300, prefix="u") + SENTENCES[:300]
    for each in model, twin:
        each.build_vocab(newer, update=True)
        train_more(each, newer)
    assert twin.wv.index_to_key == model.wv.index_to_key
    assert np.array_equal(twin.wv.vectors, model.wv.vectors)


def test_phrases_are_joined_in_new_text_too(tmp_path):
    sentences = [
        [*sentence, "new", "york"] if n % 20 == 0 else sentence for n, sentence in enumerate(SENTENCES)
    ]
    Word2Vec(sentences, phrases=True, **SMALL).save(tmp_path / "model.kiln")
    model = Word2Vec.load(tmp_path / "model.kiln")
    assert "new_york" in model.wv and "york" not in model.wv
    assert train_more(model, [["new", "york", "t0w0"]], 1) == (2, 2)


def test_add_outputs_changes_the_published_vectors_only():
    plain, summed = (Word2Vec(SENTENCES, workers=1, add_outputs=flag, **SMALL) for flag in (False, True))
    np.testing.assert_allclose(summed.score(SENTENCES[:9]), plain.score(SENTENCES[:9]), rtol=1e-5)
    for model in plain, summed:
        train_more(model, SENTENCES, 1)
    np.testing.assert_allclose(summed.wv.vectors, plain.wv.vectors + plain.syn1neg, atol=1e-4)


def test_shuffling_trains_every_token_once_in_another_order():
    corpus = Corpus(SENTENCES * 3)
    plain, shuffled = (Word2Vec(corpus, workers=1, shuffle=flag, **SMALL) for flag in (False, True))
    assert not np.array_equal(plain.wv.vectors, shuffled.wv.vectors)
    assert train_more(shuffled, corpus, 3) == (3 * 72_000, 3 * 72_000)


def test_vectors_start_as_one_stream_however_many_threads_fill_them():
    model = Word2Vec(vector_size=51, min_count=1, adaptive=False, seed=3)
    model.build_vocab_from_freq({f"w{number}": 1 for number in range(30_001)})
    stream = np.random.default_rng(3).random((30_001, 51), np.float32)
    assert np.array_equal(model.wv.vectors, (stream * 2 - 1) / 51)
