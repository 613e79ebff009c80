"""States that scripts bring a model into."""

import datetime
import io
import pickle

import gensim
import numpy as np
import pytest
from corpora import MODES, topic_purity, topic_sentences

from wordkiln import Corpus, KeyedVectors, Word2Vec, WordkilnError, utils
from wordkiln.models.callbacks import CallbackAny2Vec
from wordkiln.models.phrases import npmi_scorer
from wordkiln.progress import Progress

SENTENCES = topic_sentences()
SMALL = {"vector_size": 17, "compute_loss": True, "workers": 1, "epochs": 5}


def train(model, sentences=SENTENCES, epochs=1, **more):
    return model.train(sentences, total_examples=1, epochs=epochs, **more)


class StopEarly(CallbackAny2Vec):
    def on_epoch_end(self, model):
        raise InterruptedError


@pytest.mark.parametrize("negative", [5, 20])
def test_repeated_tokens_do_not_blow_skip_gram_up(negative):
    padded = [sentence + ["<pad>"] * 48 for sentence in topic_sentences(topics=40)]
    model = Word2Vec(padded, sg=1, window=10, sample=0, negative=negative, **SMALL | {"epochs": 2})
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


def test_sample_stays_changed_through_an_update():
    model = Word2Vec(SENTENCES, **SMALL)
    model.sample = 0
    model.build_vocab([["x", "y"]] * 9, update=True)
    assert train(model)[0] == 24_000


def test_all_cores_is_not_saved_as_a_number(tmp_path, monkeypatch):
    Word2Vec(batch_words=500).save(tmp_path / "all.kiln")
    Word2Vec(workers=3).save(tmp_path / "three.kiln")
    monkeypatch.setattr("wordkiln.models.base.available_cores", lambda: 96)
    assert [Word2Vec.load(tmp_path / name).workers for name in ("all.kiln", "three.kiln")] == [96, 3]


def test_a_loaded_model_has_every_attribute_and_event(tmp_path):
    model = Word2Vec(SENTENCES, batch_words=500, **SMALL)
    model.add_lifecycle_event("first")
    model.wv.add_lifecycle_event("second")
    model.save(tmp_path / "model.kiln")
    loaded = Word2Vec.load(tmp_path / "model.kiln")
    assert dir(loaded) == dir(model) and loaded.batch_words == 500
    assert [event["event"] for event in loaded.lifecycle_events] == ["first", "second"]


def test_a_model_whose_phrases_had_a_scoring_function_is_saved(tmp_path):
    sentences = [[*sentence, "new", "york"] for sentence in SENTENCES[:50]] + SENTENCES
    Word2Vec(sentences, phrases={"scoring": npmi_scorer, "threshold": 0.9}, **SMALL).save(tmp_path / "m.kiln")
    model = Word2Vec.load(tmp_path / "m.kiln")
    assert model.predict_output_word(["new", "york"]) == model.predict_output_word(["new_york"])
    assert "new_york" in model.wv


def test_scores_line_up_with_the_rows_of_a_table(tmp_path):
    (tmp_path / "table.csv").write_text("id,text\n1,t1w1 t1w2\n2,\n3,t2w1 t3w2\n")
    model = Word2Vec(SENTENCES, **SMALL)
    expected = model.score([["t1w1", "t1w2"], [], ["t2w1", "t3w2"]])
    assert np.array_equal(model.score(Corpus(tmp_path / "table.csv", column="text")), expected)
    assert expected[1] == 0 > expected[0] > expected[2]


def test_integer_keys_are_seeded_from_a_text_file(tmp_path):
    sentences = [[1, 2, 3]] * 50
    source = Word2Vec(sentences, seed=5, **SMALL).wv
    source.save_word2vec_format(tmp_path / "vectors.txt")
    assert np.array_equal(
        Word2Vec(sentences, pretrained=tmp_path / "vectors.txt", freeze=True, **SMALL).wv[2], source[2]
    )


def test_vectors_that_are_imported_and_locked_stay_under_add_outputs(tmp_path):
    source, model = (Word2Vec(SENTENCES, add_outputs=True, seed=seed, **SMALL) for seed in (1, 2))
    source.wv.vectors_for_all(["t0w0", "t1w1"]).save_word2vec_format(tmp_path / "two.bin", binary=True)
    model.wv.intersect_word2vec_format(tmp_path / "two.bin", lockf=0, binary=True)
    train(model)
    assert np.array_equal(model.wv[["t0w0", "t1w1"]], source.wv[["t0w0", "t1w1"]])


def test_a_script_may_cut_down_the_outputs_with_the_words():
    model, kept = Word2Vec(SENTENCES, **SMALL), [7, 3, 50]
    outputs = model.syn1neg[kept]
    model.wv = model.wv.vectors_for_all([model.wv.index_to_key[row] for row in kept], copy_vecattrs=True)
    model.syn1neg = model.syn1neg[kept]
    assert np.array_equal(model.weights["syn1neg"], outputs)
    assert train(model)[0]


def test_a_renamed_word_keeps_its_outputs():
    model = Word2Vec(SENTENCES, **SMALL)
    before = model.score(SENTENCES[:5])
    model.wv.index_to_key = [key.upper() for key in model.wv.index_to_key]
    assert np.array_equal(model.score([[word.upper() for word in words] for words in SENTENCES[:5]]), before)


def test_a_matrix_of_the_wrong_shape_never_reaches_the_kernel():
    model = Word2Vec(SENTENCES, **SMALL)
    model.syn1neg = np.zeros((96, 16), np.float32)
    with pytest.raises(WordkilnError, match="syn1neg has shape"):
        train(model)


def test_rereading_an_iterable_is_no_stage_of_its_own():
    class Stages(Progress):
        def __init__(self):
            self.names, self.done = [], 0

        def start(self, stage, total, unit):
            self.names.append(stage)
            self.done = 0

        def advance(self, amount):
            self.done += amount

    class Reread:
        def __iter__(self):
            return iter(SENTENCES)

    stages = Stages()
    Word2Vec(Reread(), progress=stages, **SMALL | {"epochs": 3})
    assert stages.names.index("Training") == len(stages.names) - 1 and stages.done == 3 * 24_000


def test_a_diverged_model_refuses_to_train_until_it_starts_afresh():
    model = Word2Vec(SENTENCES, sample=0, add_outputs=True, **SMALL)
    with pytest.raises(WordkilnError, match="diverged"):
        train(model, start_alpha=50)
    with pytest.raises(WordkilnError, match="init_weights"):
        train(model)
    model.init_weights()
    train(model, epochs=5)
    assert topic_purity(model.wv) == 1


def test_a_diverged_model_whose_matrices_are_put_back_trains_and_saves():
    model = Word2Vec(SENTENCES, sample=0, **SMALL)
    sound = model.wv.vectors.copy(), model.syn1neg.copy()
    with pytest.raises(WordkilnError, match="diverged"):
        train(model, start_alpha=50)
    model.wv.vectors, model.syn1neg = sound
    train(model)
    model.save(io.BytesIO())
    assert topic_purity(model.wv) == 1


def test_an_iterable_is_read_once_an_epoch_with_callbacks_too():
    class Days:
        read = 0

        def __iter__(self):
            self.read += 1
            return iter(SENTENCES[: self.read])

    model = Word2Vec(SENTENCES, **SMALL)
    assert train(model, Days(), epochs=3, callbacks=[CallbackAny2Vec()])[1] == 12 * (1 + 2 + 3)


@pytest.mark.parametrize("add_outputs", [False, True])
def test_a_word_that_is_added_after_a_cut_inherits_nothing(add_outputs):
    model = Word2Vec(SENTENCES, add_outputs=add_outputs, **SMALL)
    model.wv = model.wv.vectors_for_all(model.wv.index_to_key[:50], copy_vecattrs=True)
    model.wv.add_vector("<unk>", np.ones(17))
    assert not model.weights["syn1neg"][50].any() and model.weights.passes[50] == np.inf


def test_of_equal_keys_the_one_that_wv_shows_is_trained():
    model = Word2Vec(SENTENCES, **SMALL)
    word, *others, _ = model.wv.index_to_key
    model.wv.index_to_key = [word, *others, word]
    before = model.wv[word]
    train(model)
    assert not np.array_equal(model.wv[word], before)
