import copy
import os
import pickle

import pytest
from gensim.models import phrases as reference
from gensim.test.utils import datapath
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wordkiln.corpus import LineSentence, encode, is_read_once
from wordkiln.corpus.encoding import builder
from wordkiln.errors import FormatError, ParameterError, UsageError
from wordkiln.models.phrases import ENGLISH_CONNECTOR_WORDS, FrozenPhrases, Phrases
from wordkiln.phrases import candidates

SENTENCES = [["bank", "of", "america", "in", "new", "york"]] * 3 + [["a", "b", "c"], []]
JOINED = ["bank_of_america", "in", "new_york"]


def by_count(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count + worda_count / len_vocab - wordb_count / corpus_word_count


@pytest.fixture(scope="module")
def news():
    return list(LineSentence(datapath("lee_background.cor"), limit=120))


@pytest.fixture
def phrases():
    return Phrases(SENTENCES, min_count=1, threshold=1, connector_words=ENGLISH_CONNECTOR_WORDS)


def assert_agree(ours, theirs, sentences):
    """Returns the joined sentences."""
    assert dict(ours.vocab.items()) == theirs.vocab
    assert ours.corpus_word_count == theirs.corpus_word_count
    assert ours.export_phrases() == pytest.approx(theirs.export_phrases())
    for mine, other in ((ours.freeze(), theirs.freeze()), (ours, theirs)):
        expected = [other[sentence] for sentence in sentences]
        assert [mine[sentence] for sentence in sentences] == expected
        joined, encoded = mine.join(encode(sentences)), encode(expected)
        assert list(joined) == expected
        assert (joined.fingerprint(), joined.counts.tolist()) == (
            encoded.fingerprint(),
            encoded.counts.tolist(),
        )
        assert mine.find_phrases(sentences) == pytest.approx(other.find_phrases(sentences))
    return expected


@pytest.mark.parametrize(
    "options",
    [{}, {"scoring": "npmi", "threshold": 0.3, "min_count": 3, "connector_words": ENGLISH_CONNECTOR_WORDS}],
)
def test_two_passes_over_news_agree_with_gensim(news, options):
    sentences = news
    for _ in range(2):
        joined = assert_agree(
            Phrases(sentences, **options), reference.Phrases(sentences, **options), sentences
        )
        assert joined != sentences
        sentences = joined


tokens = st.sampled_from(["a", "b", "c", "a_b", "b_c", "of", "the", "北京", "a_word_of_over_sixteen_bytes"])
corpora = st.lists(st.lists(tokens, max_size=30), max_size=8)


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40 * int(os.environ.get("WORDKILN_FUZZ", 1)),
    suppress_health_check=list(HealthCheck),
)
@given(
    corpora,
    corpora,
    st.sampled_from([("default", 0.001), ("default", 0.3), ("npmi", 0.011), (by_count, 1.01)]),
    st.sampled_from([(), ("of", "the")]),
    st.sampled_from(["_", " ", "<a long delimiter>"]),
    st.sampled_from([1, 3, 1000]),
)
def test_any_corpus_agrees_with_gensim(monkeypatch, first, second, scoring, connectors, delimiter, stretch):
    monkeypatch.setattr(candidates, "STRETCH_TOKENS", stretch)
    monkeypatch.setattr(builder, "IDS_IN_MEMORY", 20)
    options = {
        "scoring": scoring[0],
        "threshold": scoring[1],
        "connector_words": connectors,
        "delimiter": delimiter,
    }
    ours, theirs = Phrases(first, 1, **options), reference.Phrases(first, 1, **options)
    assert_agree(ours, theirs, second)
    ours.add_vocab(second)
    theirs.add_vocab(second)
    assert_agree(ours, theirs, first + second)


def test_connector_words_are_gensims():
    assert ENGLISH_CONNECTOR_WORDS == reference.ENGLISH_CONNECTOR_WORDS


def test_a_joined_corpus(phrases):
    many = SENTENCES * 300
    expected = [phrases[sentence] for sentence in many]
    assert expected[0] == phrases[iter(many[0])] == JOINED
    view = phrases[many]
    assert list(view) == list(view) == list(encode(view)) == expected
    assert list(phrases[iter(many)]) == list(phrases[phrases[iter(many)]]) == expected
    assert (len(view), view[0], list(view[:2])) == (len(many), JOINED, expected[:2])
    assert is_read_once(view)


def test_a_changing_corpus_is_joined_afresh(phrases):
    class Changing:
        def __iter__(self):
            return iter(SENTENCES)

    assert not is_read_once(phrases[Changing()])


def test_analysis(phrases):
    score = (3 - 1) / (3 * 3) * len(phrases.vocab)
    assert list(phrases.analyze_sentence(["x", "new", "york", "y"])) == [
        ("x", None),
        ("new_york", score),
        ("y", None),
    ]
    assert phrases.score_candidate("bank", "america", ["of"]) == ("bank_of_america", score)
    assert phrases.score_candidate("b", "c", []) == (None, None)
    assert (phrases.vocab["new_york"], "of" in phrases.vocab) == (3, False)


def test_edits_take_effect(phrases):
    frozen = phrases.freeze()
    frozen.phrasegrams["b_c"] = float("inf")
    del frozen.phrasegrams["new_york"]
    assert (
        frozen[["new", "york", "b", "c"]]
        == next(iter(frozen.join([["new", "york", "b", "c"]])))
        == ["new", "york", "b_c"]
    )
    assert phrases[SENTENCES[0]] == JOINED
    phrases.threshold = 1000
    assert phrases[SENTENCES[0]] == SENTENCES[0]


def test_copies(phrases, tmp_path):
    for original in (phrases, phrases.freeze()):
        original.save(tmp_path / "phrases")
        loaded = [kind.load(tmp_path / "phrases") for kind in (Phrases, FrozenPhrases)]
        for other in (*loaded, pickle.loads(pickle.dumps(original)), copy.deepcopy(original)):
            assert (str(other), other.export_phrases()) == (str(original), original.export_phrases())
            assert other[SENTENCES[0]] == JOINED
    tensors = phrases.freeze().to_tensors()
    assert all(name.startswith("phrases.") for name in tensors)
    assert FrozenPhrases.from_tensors(tensors)[SENTENCES[0]] == JOINED


def test_files_never_hold_code(tmp_path):
    phrases = Phrases(SENTENCES, threshold=2, scoring=by_count)
    with pytest.raises(FormatError, match="freeze"):
        phrases.save(tmp_path / "phrases")
    phrases.freeze().save(tmp_path / "phrases")
    assert FrozenPhrases.load(tmp_path / "phrases")[["new", "york"]] == ["new_york"]
    reference.Phrases(SENTENCES).save(str(tmp_path / "pickled"))
    assert dict(Phrases.load(tmp_path / "pickled").vocab) == dict(Phrases(SENTENCES).vocab)


def test_pruning_keeps_the_most_frequent(news):
    everything, pruned = (
        dict(Phrases(news).vocab.items()),
        dict(Phrases(news, max_vocab_size=1000).vocab.items()),
    )
    assert 800 < len(pruned) <= 1000
    assert pruned == {key: count for key, count in everything.items() if count >= min(pruned.values())}


@pytest.mark.parametrize(
    "options",
    [
        {"min_count": 0},
        {"threshold": -1},
        {"threshold": float("nan")},
        {"threshold": 10, "scoring": "npmi"},
        {"scoring": "pmi"},
        {"scoring": lambda count: count},
        {"delimiter": b"_"},
        {"connector_words": "of the"},
        {"max_vocab_size": 0},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ParameterError, match=next(iter(options))):
        Phrases(**options)


def test_tokens_must_be_strings_in_lists(phrases):
    for mistake in (lambda: Phrases([[1, 2]]), lambda: phrases["new york"], lambda: list(phrases[[[1, 2]]])):
        with pytest.raises(UsageError):
            mistake()
