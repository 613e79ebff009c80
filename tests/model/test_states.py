"""States that scripts bring a model into."""

import datetime
import io
import pickle

import gensim
import numpy as np
import pytest
from corpora import MODES, topic_purity, topic_sentences

from wordkiln import KeyedVectors, Word2Vec, WordkilnError, utils
from wordkiln.models.callbacks import CallbackAny2Vec

SENTENCES = topic_sentences()
SMALL = {"vector_size": 17, "compute_loss": True, "workers": 1}


def train(model, sentences=SENTENCES, epochs=1, **more):
    return model.train(sentences, total_examples=1, epochs=epochs, **more)


class StopEarly(CallbackAny2Vec):
    def on_epoch_end(self, model):
        raise InterruptedError


@pytest.mark.parametrize("negative", [5, 20])
def test_repeated_tokens_do_not_blow_skip_gram_up(negative):
    padded = [sentence + ["<pad>"] * 48 for sentence in topic_sentences(topics=40)]
    model = Word2Vec(padded, sg=1, window=10, sample=0, negative=negative, epochs=2, **SMALL)
    assert np.abs(model.wv.vectors).max() < 5


def test_a_word_that_repeats_itself_keeps_an_ordinary_length():
    sentences = [
        [*s[:6], *">>>>>>", *s[6:]] if n % 10 == 0 else s for n, s in enumerate(topic_sentences(9000, 200))
    ]
    wv = Word2Vec(sentences, sg=1, window=10, sample=0, alpha=0.05, min_alpha=0.05, **SMALL).wv
    assert np.linalg.norm(wv[">"]) < 2 * np.median(np.linalg.norm(wv.vectors, axis=1))


@pytest.mark.parametrize("sentences", [[["a"], ["b"]] * 9, [["a whole sentence"], []] * 9])
def test_sentences_of_one_token_are_refused(sentences):
    with pytest.raises(WordkilnError, match="just one token"):
        Word2Vec(sentences)


@pytest.mark.parametrize("mode", MODES)
def test_outputs_follow_reordered_words(mode, tmp_path):
    model = Word2Vec(SENTENCES, sorted_vocab=0, sample=0, **SMALL, **MODES[mode])
    before, words = model.score(SENTENCES[:20]), list(model.wv.index_to_key)
    model.wv.sort_by_descending_frequency()
    model.save(tmp_path / "model.kiln")
    assert model.wv.index_to_key != words
    for each in model, Word2Vec.load(tmp_path / "model.kiln"):
        np.testing.assert_allclose(each.score(SENTENCES[:20]), before, rtol=1e-5)


def test_a_failed_training_leaves_the_outputs_added():
    model = Word2Vec(SENTENCES, add_outputs=True, **SMALL)
    before = model.wv.vectors.copy()
    with pytest.raises(FileNotFoundError):
        model.train(corpus_file="absent.txt", total_words=1, epochs=1)
    assert np.array_equal(model.wv.vectors, before)
    with pytest.raises(InterruptedError):
        train(model, start_alpha=1e-9, end_alpha=0, callbacks=[StopEarly()])
    np.testing.assert_allclose(model.wv.vectors, before, atol=1e-5)


def test_unfrozen_words_start_from_their_pretrained_vectors():
    pretrained = Word2Vec(SENTENCES, **SMALL).wv
    model = Word2Vec(SENTENCES, add_outputs=True, pretrained=pretrained, freeze=True, **SMALL)
    model.wv.vectors_lockf, model.add_outputs = np.ones(1), False
    train(model, start_alpha=1e-9, end_alpha=0)
    np.testing.assert_allclose(model.wv.vectors, pretrained.vectors, atol=1e-5)


def test_sample_may_change_after_the_vocabulary_is_built():
    model = Word2Vec(SENTENCES, **SMALL)
    assert train(model)[0] < 24_000
    model.sample = 0
    assert train(model)[0] == 24_000


def test_a_diverged_model_does_not_replace_a_good_file(tmp_path):
    model = Word2Vec(SENTENCES, sample=0, **SMALL)
    model.save(tmp_path / "model.kiln")
    with pytest.raises(WordkilnError, match="diverged"):
        train(model, start_alpha=50)
    with pytest.raises(WordkilnError, match="not saved"):
        model.save(tmp_path / "model.kiln")
    assert topic_purity(Word2Vec.load(tmp_path / "model.kiln").wv) == 1


def test_a_rate_lowered_past_zero_stops_only_training(tmp_path):
    model = Word2Vec(SENTENCES, **SMALL)
    model.alpha = model.min_alpha = -0.001
    model.save(tmp_path / "model.kiln")
    model = Word2Vec.load(tmp_path / "model.kiln", mmap="c")
    assert model.alpha == -0.001 and model.score(SENTENCES[:1])[0] < 0
    assert train(model, start_alpha=0.01, end_alpha=0.001)[1] == 24_000
    assert Word2Vec(alpha=5e-5).min_alpha == 5e-5


def test_no_seed_draws_one():
    assert Word2Vec(seed=None).seed != Word2Vec(seed=None).seed


@pytest.mark.parametrize("reload", [False, True])
def test_an_interrupted_model_resumes_its_own_checkpoint(reload, tmp_path):
    model = Word2Vec(**SMALL)
    model.build_vocab(SENTENCES)
    with pytest.raises(InterruptedError):
        train(model, epochs=5, checkpoint=tmp_path, callbacks=[StopEarly()])
    model = Word2Vec.load(tmp_path / "checkpoint.kiln") if reload else model
    train(model, epochs=5, checkpoint=tmp_path)
    assert np.array_equal(model.wv.vectors, Word2Vec(SENTENCES, **SMALL).wv.vectors)


def test_a_checkpoint_tells_reread_corpora_apart(tmp_path):
    class Reread:
        def __init__(self, topic):
            self.topic = topic

        def __iter__(self):
            return (sentence for sentence in SENTENCES if sentence[0].startswith(self.topic))

    train(Word2Vec(SENTENCES, **SMALL), Reread("t0"), checkpoint=tmp_path)
    with pytest.raises(WordkilnError, match="another corpus"):
        train(Word2Vec(SENTENCES, **SMALL), Reread("t1"), checkpoint=tmp_path)


def test_saving_to_an_open_file(tmp_path):
    model, stream = Word2Vec(SENTENCES, **SMALL), io.BytesIO()
    model.save(stream)
    (tmp_path / "model.kiln").write_bytes(stream.getvalue())
    assert np.array_equal(KeyedVectors.load(tmp_path / "model.kiln").wv.vectors, model.wv.vectors)


def test_what_cannot_be_saved_is_found_before_training():
    with pytest.raises(WordkilnError, match="comment"):
        Word2Vec(comment=datetime.date.min)
    assert pickle.loads(pickle.dumps(Word2Vec(trim_rule=lambda *_: 0, window=3))).window == 3


@pytest.mark.parametrize("hs", [0, 1])
def test_a_gensim_model_brought_over_trains_on(hs, tmp_path):
    utils.save_as_line_sentence(SENTENCES, tmp_path / "corpus.txt")
    old = gensim.models.Word2Vec(corpus_file=str(tmp_path / "corpus.txt"), vector_size=17, sample=0)
    new = Word2Vec(hs=hs, **SMALL)
    new.wv.replace(old.wv.index_to_key, old.wv.vectors, old.wv.expandos["count"])
    new.syn1neg = None if hs else old.syn1neg
    new.save(tmp_path / "new.kiln")
    new = Word2Vec.load(tmp_path / "new.kiln")
    train(new)
    assert topic_purity(new.wv) == 1
