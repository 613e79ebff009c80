"""The vocabulary and the language model give gensim's results."""

import gensim
import numpy as np
import pytest
import reference
from corpora import MODES, topic_sentences
from gensim.test.utils import lee_corpus_list as LEE

from wordkiln import Word2Vec, utils


def rule(word, count, min_count):
    return utils.RULE_KEEP if word[0] == "z" else utils.RULE_DISCARD if word[0] == "a" else utils.RULE_DEFAULT


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"min_count": 1},
        {"max_final_vocab": 500},
        {"max_vocab_size": 900},
        {"sorted_vocab": 0},
        {"sample": 20},
    ],
    ids=str,
)
@pytest.mark.parametrize("trim_rule", [None, rule])
def test_vocabulary(parameters, trim_rule):
    ours = Word2Vec(vector_size=4, adaptive=False, **parameters)
    theirs = gensim.models.Word2Vec(vector_size=4, **parameters)
    for update, part in (False, LEE[:200]), (True, LEE[200:]):
        for model in ours, theirs:
            model.build_vocab(part, update=update, trim_rule=trim_rule)
        # Among equal counts, gensim's pruning changes which word counts as seen first.
        if "max_vocab_size" in parameters:
            assert set(ours.wv.index_to_key) == set(theirs.wv.index_to_key)
        else:
            assert ours.wv.index_to_key == theirs.wv.index_to_key
        rows = [ours.wv.get_index(word) for word in theirs.wv.index_to_key]
        assert np.array_equal(ours.wv.expandos["count"][rows], theirs.wv.expandos["count"])
        np.testing.assert_allclose(
            ours.wv.expandos["sample_int"][rows], theirs.wv.expandos["sample_int"], 0.01
        )
        assert (ours.corpus_count, ours.corpus_total_words) == (
            theirs.corpus_count,
            theirs.corpus_total_words,
        )
        assert update or np.array_equal(ours.wv.vectors, theirs.wv.vectors)


def twins(**parameters):
    """Our trained model, and gensim's with the same weights and the same tree."""
    ours = Word2Vec(topic_sentences(300), vector_size=17, compute_loss=True, **parameters)
    theirs = gensim.models.Word2Vec(vector_size=17, **{"negative": ours.negative} | parameters)
    theirs.build_vocab(topic_sentences(300))
    theirs.wv.vectors, theirs.syn1, theirs.syn1neg = ours.wv.vectors, ours.syn1, ours.syn1neg
    if ours.hs:
        starts, links = ours.tree.paths
        for row, path in enumerate(np.split(links, starts[1:-1])):
            theirs.wv.set_vecattr(row, "point", (path >> 1).astype(np.uint32))
            theirs.wv.set_vecattr(row, "code", (1 - path % 2).astype(np.uint8))
    return ours, theirs


def exact_score(model, sentence):
    rows, total = [model.wv.get_index(word) for word in sentence if word in model.wv], 0
    for centre, target in enumerate(rows):
        context = model.wv.vectors[rows[max(0, centre - 5) : centre] + rows[centre + 1 : centre + 6]]
        xs = context if model.sg else [context.sum(0) / (max(len(context), 1) if model.cbow_mean else 1)]
        nodes, labels = np.array(reference.path_of(model.tree, target)).T
        total += sum(reference.log_likelihood(x.astype(float), model.syn1[nodes], labels) for x in xs)
    return total


@pytest.mark.parametrize("parameters", [{"sg": 0}, {"sg": 1}, {"cbow_mean": 0}], ids=str)
def test_score(parameters, monkeypatch):
    monkeypatch.setattr("wordkiln.models.likelihood.PIECE_VALUES", 8000)
    ours, theirs = twins(hs=1, **parameters)
    sentences = [*topic_sentences(20, seed=5), ["t0w0"], ["unknown"], ["t1w1", "unknown", "t2w2"], []]
    np.testing.assert_allclose(ours.score(sentences), [exact_score(ours, s) for s in sentences], rtol=1e-5)
    # gensim looks log σ(z) up at about z − 0.03, which puts it 2% under the true value.
    np.testing.assert_allclose(ours.score(sentences), theirs.score(sentences), rtol=0.03)
    assert len(ours.score(sentences, 3)) == 3


@pytest.mark.parametrize("sg", [0, 1])
def test_predict_output_word(sg):
    ours, theirs = (model.predict_output_word(["t0w0", "t0w1", "unknown"], 96) for model in twins(sg=sg))
    assert dict(ours) == pytest.approx(dict(theirs), rel=1e-4)


@pytest.mark.parametrize("mode", MODES)
def test_score_and_prediction_are_one_distribution(mode):
    model = Word2Vec(topic_sentences(), vector_size=17, compute_loss=True, sample=0, **MODES[mode])
    after_a, after_b = (dict(model.predict_output_word([word], topn=96)) for word in ("t0w0", "t0w1"))
    assert sum(after_a.values()) == pytest.approx(1, abs=1e-4)
    assert next(iter(after_a)).startswith("t0")
    expected = np.log(after_a["t0w1"] * after_b["t0w0"])
    assert model.score([["t0w0", "t0w1"]])[0] == pytest.approx(expected, rel=1e-4)
