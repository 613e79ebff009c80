import copy
import dataclasses
import inspect
import random

import numpy as np
import pytest
from gensim.models import fasttext as gensim_fasttext

from wordkiln import Corpus, FastText, KeyedVectors, Word2Vec
from wordkiln.cli import main
from wordkiln.errors import FormatError, ParameterError
from wordkiln.method.ngram_links import link
from wordkiln.method.subword_config import SubwordConfig
from wordkiln.method.subwords import Hashing, NgramTable
from wordkiln.models.fasttext import load_facebook_model, load_facebook_vectors, save_facebook_model
from wordkiln.training import checkpoint, subwords
from wordkiln.training.task import Task

SMALL = {"vector_size": 17, "compute_loss": True, "min_count": 1, "workers": 1, "epochs": 2, "bucket": 50_000}
MODES = [{}, {"sg": 1}, {"hs": 1}, {"sg": 1, "hs": 1}]
ENDINGS = ["", "a", "om", "ami", "ov"]
_draw = random.Random(0)
TOPICS = [["".join(_draw.choices("bdgklnprstwzäж", k=5)) for _ in range(40)] for _ in range(8)]
UNSEEN = [stem + "ych" for topic in TOPICS for stem in topic[:10]]


def sentences(count, topics=TOPICS, endings=ENDINGS):
    draw = random.Random(count)
    return [
        [draw.choice(topic) + draw.choice(endings) for _ in range(10)]
        for topic in draw.choices(topics, k=count)
    ]


@pytest.fixture(scope="module")
def corpus():
    return Corpus(sentences(9000))


@pytest.fixture(scope="module")
def trained(corpus):
    return FastText(corpus, **SMALL)


@pytest.fixture
def small_starts(monkeypatch):
    """As in a large vocabulary, where most words' private n-grams serve as their own rows."""
    monkeypatch.setattr("wordkiln.method.weights.FULL_START_WORDS", 800)


@pytest.fixture
def model(trained):
    return copy.deepcopy(trained)


def train(model, text, **options):
    model.train(text, total_examples=1, epochs=2, **options)


def share_placed_in_their_topic(wv):
    """Of unseen forms, judged by other stems, with which they share no spelling."""
    centres = [wv.get_mean_vector(topic[10:], post_normalize=True) for topic in TOPICS]
    return np.mean((wv[UNSEEN] @ np.transpose(centres)).argmax(axis=1) == np.arange(len(UNSEEN)) // 10)


def assert_same_vectors(one, other, atol=0):
    words = [*one.index_to_key, *UNSEEN]
    np.testing.assert_allclose(one[words], other[words], rtol=0, atol=atol)


@pytest.mark.parametrize("options", [*MODES, {"add_outputs": True}, {"workers": 2}, {"adaptive": False}])
def test_unseen_forms_get_the_meaning_of_their_stems(corpus, options, monkeypatch):
    monkeypatch.setattr(subwords, "LEAST_WORDS_PER_THREAD", 100)
    assert share_placed_in_their_topic(FastText(corpus, **SMALL | options).wv) > 0.95


def test_words_stay_the_mean_of_their_ngrams_and_an_own_row(corpus, small_starts):
    """fastText's rule gives the own row every gradient that it gives an n-gram of this word alone."""
    model = FastText(**SMALL | {"bucket": 10**9})
    text = [*corpus, *[["qqq", *TOPICS[0][:5]]] * 20]
    model.build_vocab(text)

    def own_row_less_ngram():
        ngram = model.wv.ngrams.vectors_of(model.wv.ngrams.hashing.ngrams([b"qqq"]).buckets[:1])[0]
        assert np.abs(ngram).max() > 0.05
        return model.wv.vectors_vocab[model.wv.get_index("qqq")] - ngram

    train(model, text)
    np.testing.assert_allclose(own_row_less_ngram(), 0, atol=1e-4)
    model.wv["qqq"] = model.wv[TOPICS[1][0]]
    edit = own_row_less_ngram()
    train(model, text)
    assert np.abs(edit).max() > 0.05 < np.abs(model.wv["qqq"] - model.wv[TOPICS[1][0]]).max()
    np.testing.assert_allclose(own_row_less_ngram(), edit, atol=1e-4)


def test_a_small_start_is_kept_by_a_training_that_is_too_slow(corpus, small_starts):
    model = FastText(**SMALL | {"alpha": 1e-12, "min_alpha": 0})
    model.build_vocab(corpus)
    start = model.wv.vectors.copy()
    train(model, corpus)
    assert np.abs(model.wv.ngrams.vectors).max() > 0.01
    np.testing.assert_allclose(model.wv.vectors, start, atol=1e-6)


@pytest.mark.parametrize("share", [1, 0.3])
def test_a_vector_from_outside_stays_out_of_the_ngrams(corpus, share):
    model = FastText(**SMALL | {"alpha": 1e-9, "min_alpha": 0, "ngram_share": share})
    model.build_vocab(corpus)
    model.wv.vectors[:] = given = np.random.default_rng(0).normal(size=model.wv.vectors.shape)
    train(model, corpus)
    np.testing.assert_allclose(model.wv.vectors, given, atol=1e-4)
    assert np.abs(model.wv.ngrams.vectors).max() < 1e-3


@pytest.mark.parametrize("options", MODES)
def test_words_that_repeat_an_ngram_stay_as_short_as_the_others(options):
    text, draw = sentences(9000), random.Random(1)
    rules = [sign * length for sign in "-_" for length in range(1, 30, 3)]
    for sentence in text[::10]:
        sentence[5] = draw.choice(rules)
    wv = FastText(Corpus(text), **SMALL | options | {"min_n": 1, "max_n": 2, "alpha": 0.05}).wv
    lengths = np.linalg.norm(wv.vectors, axis=1)
    assert np.linalg.norm(wv[rules], axis=1).max() < 3 * np.median(lengths)


def test_a_words_gain_is_how_far_its_own_links_move_it():
    table, links = link(NgramTable.empty(Hashing(1, 2, 10**6), 1), [b"ab", b"aaaa", b"abab", None])
    assert links.gains[:2] == pytest.approx([5 / 6, (4**2 + 3**2 + 2) / 10])
    for word, gain in enumerate(links.gains):
        own = slice(*links.starts[word : word + 2])
        added = np.bincount(links.rows[own], minlength=len(table.vectors))
        assert links.scales[word] * (added * table.buckets_in_row)[links.rows[own]].sum() == pytest.approx(
            gain
        )


def test_a_word_has_the_same_rate_as_a_negative_in_a_text_that_lacks_it(corpus):
    model = FastText(**SMALL)
    model.build_vocab(corpus)
    texts = corpus.encoded(), Corpus(sentences(20, TOPICS[:1])).encoded()
    whole, part = (Task.of(text, model.config, model.vocabulary, model.weights).rates for text in texts)
    assert np.array_equal(whole["syn1neg"], part["syn1neg"])


def test_without_ngrams_it_is_word2vec(corpus):
    plain = Word2Vec(corpus, **{name: value for name, value in SMALL.items() if name != "bucket"})
    assert np.array_equal(FastText(corpus, max_n=0, **SMALL).wv.vectors, plain.wv.vectors)


@pytest.mark.parametrize(
    ("is_update", "options"), [(False, {}), (True, {"add_outputs": True}), (True, {"vector_size": 2})]
)
def test_a_checkpoint_resumes_to_the_same_bits(
    corpus, tmp_path, monkeypatch, small_starts, options, is_update
):
    monkeypatch.setattr(subwords, "ROUNDS_PER_CYCLE", 2)
    monkeypatch.setattr(subwords, "MOST_CYCLE_TOKENS", 30_000)
    monkeypatch.setattr(checkpoint, "INTERVAL_SECONDS", 0)
    start = FastText(sentences(500, endings=["ax", "o"]) if is_update else None, **SMALL | options)
    start.build_vocab(corpus, update=is_update)
    whole, broken, resumed = (copy.deepcopy(start) for _ in range(3))
    train(whole, corpus)
    save = checkpoint.Checkpoint.save

    def save_and_break(self, position):
        save(self, position)
        if position.epochs:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint.Checkpoint, "save", save_and_break)
        train(broken, corpus, checkpoint=tmp_path)
    for model in resumed, broken:
        train(model, corpus, checkpoint=tmp_path)
        assert_same_vectors(model.wv, whole.wv)
    assert 90_000 < resumed.resumed_words < 180_000


@pytest.mark.parametrize("options", [{}, {"add_outputs": True}])
def test_a_saved_model_trains_on_as_if_it_had_stayed(corpus, tmp_path, options):
    model = FastText(corpus, **SMALL | options)
    model.save(tmp_path / "m.kiln")
    content = (tmp_path / "m.kiln").read_bytes()
    assert content.count(model.wv.ngrams.vectors[-1].tobytes()) == 1
    assert_same_vectors(KeyedVectors.load(tmp_path / "m.kiln"), model.wv)
    loaded = Word2Vec.load(tmp_path / "m.kiln", mmap="r")
    for each in model, loaded:
        train(each, sentences(300))
    assert isinstance(loaded, FastText) and (tmp_path / "m.kiln").read_bytes() == content
    assert_same_vectors(loaded.wv, model.wv)


def test_an_update_starts_new_words_from_their_ngrams_and_leaves_absent_words(model):
    before, new_word = copy.deepcopy(model.wv), TOPICS[0][0] + "ych"
    text = sentences(200, TOPICS[:2], ["ych"])
    model.build_vocab(text, update=True)
    assert model.wv.cosine_similarities(model.wv[new_word], [before[new_word]])[0] > 0.9
    untrained = model.wv[new_word]
    train(model, text)
    assert not np.allclose(model.wv[new_word], untrained)
    assert np.array_equal(model.wv[before.index_to_key], before.vectors)


def test_locked_and_reordered_words_keep_their_vectors(model, corpus):
    before = copy.deepcopy(model.wv)
    model.wv.sort_by_descending_frequency()
    assert_same_vectors(model.wv, before)
    model.wv.vectors_lockf = np.arange(len(model.wv)) % 2
    train(model, corpus)
    is_same = (model.wv.vectors == before[model.wv.index_to_key]).all(axis=1)
    assert np.array_equal(is_same, model.wv.vectors_lockf == 0)
    model.wv.vectors_lockf = np.zeros(1)
    train(model, corpus)


def test_building_again_forgets_the_ngrams_and_changing_them_is_refused(model, corpus):
    model.min_n = 2
    with pytest.raises(ParameterError, match="min_n=3, which is now 2"):
        train(model, corpus)
    model.build_vocab(corpus)
    assert model.wv.min_n == 2 and not model.wv[UNSEEN].any()


def test_integer_keys_have_no_ngrams():
    model = FastText([[10001, 10002, 10003]] * 50, **SMALL)
    assert len(model.wv.ngrams.buckets) == 0


@pytest.mark.parametrize("options", [{}, {"sg": 1, "hs": 1}, {"add_outputs": True}])
def test_a_bin_file_gives_us_and_gensim_the_same_model(corpus, tmp_path, options):
    model = FastText(corpus, **SMALL | options)
    save_facebook_model(model, tmp_path / "m.bin")
    for load in load_facebook_model, gensim_fasttext.load_facebook_model:
        loaded = load(str(tmp_path / "m.bin"))
        assert_same_vectors(model.wv, loaded.wv, 1e-5)
        assert (loaded.sg, loaded.hs, loaded.negative, loaded.epochs) == (
            model.sg,
            model.hs,
            model.negative,
            2,
        )
        assert model.hs or np.array_equal(loaded.syn1neg, model.syn1neg)
    loaded = load_facebook_model(tmp_path / "m.bin")
    train(loaded, corpus)
    assert share_placed_in_their_topic(loaded.wv) > 0.95
    assert_same_vectors(model.wv, load_facebook_vectors(tmp_path / "m.bin"), 1e-5)


@pytest.mark.parametrize("options", MODES)
def test_the_quality_preset_suits_every_mode(options):
    config = FastText(preset="quality", **options).config
    assert (config.position_weights, config.add_outputs) == (not options, not config.hs)


def test_refusals_name_their_cause(tmp_path):
    with pytest.raises(ParameterError, match="cluster"):
        FastText(sentences(5), client=object())
    for name, value in ("word_ngrams", 0), ("ngram_share", 1.5), ("min_n", -1):
        with pytest.raises(ParameterError, match=name):
            FastText(**{name: value})
    Word2Vec().save(tmp_path / "m.kiln")
    with pytest.raises(FormatError, match="without subwords"):
        FastText.load(tmp_path / "m.kiln")


def test_the_signature_is_gensims_and_has_all_of_word2vecs():
    ours, theirs, plain = (
        list(inspect.signature(each).parameters) for each in (FastText, gensim_fasttext.FastText, Word2Vec)
    )
    assert ours[: len(theirs)] == theirs
    assert set(ours) >= {*plain, *(field.name for field in dataclasses.fields(SubwordConfig))}


@pytest.mark.parametrize("name", ["m.kiln", "m.bin"])
def test_the_command_trains_the_same_vectors(tmp_path, name):
    (tmp_path / "text").write_text("".join(" ".join(line) + "\n" for line in sentences(300)), "utf-8")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items() if value is not True]
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                "train",
                str(tmp_path / "text"),
                "-o",
                str(tmp_path / name),
                "--subwords",
                "--compute-loss",
                "--min-n=2",
                *flags,
            ]
        )
    expected = FastText(corpus_file=tmp_path / "text", min_n=2, **SMALL)
    assert_same_vectors(KeyedVectors.load(tmp_path / name), expected.wv, 1e-5)


def test_the_command_refuses_ngram_flags_without_subwords(tmp_path, capsys):
    (tmp_path / "text").write_text("a b\n")
    with pytest.raises(SystemExit):
        main(["train", str(tmp_path / "text"), "-o", str(tmp_path / "m.kiln"), "--min-n=2"])
    assert "--min-n needs --subwords" in capsys.readouterr().err
