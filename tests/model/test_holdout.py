import json
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln import Corpus, Word2Vec
from wordkiln.cli import main
from wordkiln.corpus import encode, holding_out
from wordkiln.corpus.holding_out import hold_out
from wordkiln.errors import CorpusError, WordkilnError
from wordkiln.evaluation.next_item import evaluate_next_item
from wordkiln.models.holdout import evaluate_text

SMALL = {"vector_size": 16, "workers": 1, "sample": 0, "epochs": 3}


def topical(count, seed=0):
    """Each sentence keeps to one of 30 topics, with 20 words each."""
    draw = random.Random(seed)
    topics = [draw.randrange(30) for _ in range(count)]
    return [[f"t{topic}w{draw.randrange(20)}" for _ in range(draw.randint(5, 20))] for topic in topics]


SENTENCES = topical(4000)


class Shuffling:
    def __init__(self):
        self.draw = random.Random(1)

    def __iter__(self):
        return iter(self.draw.sample(SENTENCES, len(SENTENCES)))


def written(path, sentences):
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), encoding="utf-8")
    return path


def run(capsys, *arguments, status=0):
    with pytest.raises(SystemExit, match=str(status)):
        main(list(map(str, arguments)))
    return capsys.readouterr()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1, 2, 7, 100, 101, 450]), min_size=1, max_size=12), st.floats(0.01, 0.5))
def test_every_token_goes_to_one_part_and_no_sentences_are_joined(lengths, share):
    # Each token is its own word: (sentence, place) as one number.
    sentences = [[1000 * row + n for n in range(length)] for row, length in enumerate([3, *lengths])]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(holding_out, "SLICE", 64)
        kept, held = hold_out(encode(sentences), share)
    assert len(held.ids) and sorted(kept.words() + held.words()) == [n for row in sentences for n in row]
    for part in (kept, held):
        assert (np.bincount(part.ids) == part.counts).all()
        assert all((np.diff(sentence) == 1).all() for sentence in part)
    assert len(kept) <= len(sentences) + len(held)


def test_the_same_sentences_are_kept_back_in_any_order():
    first, second = (sorted(hold_out(encode(Shuffling() if n else SENTENCES), 0.05)[1]) for n in (0, 1))
    assert first == second and len(first) == 200


def test_a_common_sentence_is_kept_back_in_proportion():
    _, held = hold_out(encode([["a", "b"]] * 3000 + [["c", "d", "e"]] * 1000), 0.1)
    assert Counter(map(len, held)) == {2: pytest.approx(300, abs=40), 3: pytest.approx(100, abs=40)}


@pytest.mark.parametrize("options", [{}, {"add_outputs": True}])
def test_holdout_trains_on_the_rest_and_scores_as_evaluate_does(options, tmp_path):
    kept, held = hold_out(encode(SENTENCES), 0.05)
    seen = []

    class Watch:
        def on_epoch_end(self, model):
            seen.append((model.holdout_scores[-1], evaluate_text(model, held).score))

    model = Word2Vec(SENTENCES, holdout=0.05, callbacks=[Watch()], **SMALL, **options)
    assert seen == [(score, score) for score in model.holdout_scores] and len(seen) == 3
    assert model.holdout_scores[-1] > 0.8
    np.testing.assert_array_equal(model.wv.vectors, Word2Vec(kept, **SMALL, **options).wv.vectors)
    model.save(tmp_path / "model.kiln")
    assert Word2Vec.load(tmp_path / "model.kiln").holdout_scores == model.holdout_scores


def test_separate_steps_and_shuffling_iterables_hold_out_too():
    model = Word2Vec(holdout=0.05, **SMALL)
    model.build_vocab(Shuffling())
    _, tokens = model.train(Shuffling(), total_examples=model.corpus_count, epochs=2)
    assert tokens == 2 * len(hold_out(encode(SENTENCES), 0.05)[0].ids) and len(model.holdout_scores) == 2


def test_a_resumed_run_scores_the_epochs_that_were_left(tmp_path):
    class Interrupt:
        def on_epoch_end(self, model):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Word2Vec(SENTENCES, holdout=0.05, checkpoint=tmp_path, callbacks=[Interrupt()], **SMALL)
    resumed = Word2Vec(SENTENCES, holdout=0.05, checkpoint=tmp_path, **SMALL)
    assert resumed.holdout_scores == (None, *Word2Vec(SENTENCES, holdout=0.05, **SMALL).holdout_scores[1:])


def test_a_word_that_only_held_out_text_has_gets_no_vector():
    sentences = [[*sentence, f"only{n}"] for n, sentence in enumerate(SENTENCES)]
    model = Word2Vec(sentences, holdout=0.05, min_count=1, **SMALL)
    assert sum(word.startswith("only") for word in model.wv.index_to_key) == 3800


def test_one_long_line_can_be_held_out():
    model = Word2Vec([[word for sentence in SENTENCES for word in sentence]], holdout=0.05, **SMALL)
    assert model.corpus_total_words == pytest.approx(0.95 * sum(map(len, SENTENCES)), rel=0.01)
    assert model.holdout_scores[-1] > 0.2


def test_too_little_to_score_is_trained_on():
    with pytest.warns(UserWarning, match="too little text to score"):
        model = Word2Vec(SENTENCES[:100], holdout=0.02, min_count=1, **SMALL)
    assert model.corpus_count == 100 and model.holdout_scores == ()


@pytest.mark.parametrize("share", [-0.1, 1, 2, float("nan"), "2%"])
def test_a_bad_share_is_refused(share):
    with pytest.raises(WordkilnError, match="holdout"):
        Word2Vec(holdout=share)


def test_text_is_read_as_the_model_read_its_corpus():
    shouted = [", ".join(sentence).upper() for sentence in topical(300, seed=1)]
    model = Word2Vec(Corpus([" ".join(s) for s in SENTENCES], tokenize="words", lowercase=True), **SMALL)
    report = evaluate_text(model, Corpus([*shouted, "Ferns, moss!"]))
    assert report.unseen_tokens == 2 and report.score > 0.8
    with pytest.raises(CorpusError, match="knows no word"):
        evaluate_text(model, [[f"x{word}" for word in sentence] for sentence in SENTENCES[:300]])


def test_commands(capsys, tmp_path):
    model, text = tmp_path / "model.kiln", written(tmp_path / "text.txt", SENTENCES)
    output = run(capsys, "train", text, "-o", model, "--holdout", 0.05, "--epochs", 3, "--vector-size", 16)
    scores = Word2Vec.load(model).holdout_scores
    assert all(f"Epoch {n}: held-out score {score:.3f}" in output.err for n, score in enumerate(scores, 1))
    assert f"{scores[-1]:.3f}" in output.out

    held = written(tmp_path / "held.txt", hold_out(encode(text), 0.05)[1])
    (row,) = json.loads(run(capsys, "evaluate", model, "--text", held, "--json").out)
    assert (row["measure"], row["score"], row["unseen"]) == ("held-out", scores[-1], 0)

    table = tmp_path / "new.csv"
    rows = "".join(f"1,{' '.join(sentence[:4])} 蕨\n" for sentence in topical(200, seed=1))
    table.write_text(f"id,words\n{rows}", encoding="gbk")
    flags = "--text", table, "--column", "words", "--file-encoding", "gbk"
    assert "20.0% of its tokens are unseen" in run(capsys, "evaluate", model, *flags).out
    assert "--text FILE" in run(capsys, "evaluate", model, status=1).err


def test_command_scores_the_next_item_of_sessions(capsys, tmp_path):
    model, later = Word2Vec(SENTENCES, **SMALL), topical(200, seed=1)
    model.save(tmp_path / "model.kiln")
    events = [f"{visit},{item}\n" for visit, items in enumerate(later) for item in items]
    (tmp_path / "events.csv").write_text("visit,item\n" + "".join(events))
    flags = "--sessions", tmp_path / "events.csv", "--column", "item", "--session", "visit", "--topn", 5
    rows = json.loads(run(capsys, "evaluate", tmp_path / "model.kiln", *flags, "--json").out)
    expected = evaluate_next_item(model.recommend, model.wv, later, 5, "whole session")
    assert [row["measure"] for row in rows] == ["hit@5", "mrr@5"] * 2
    assert [row["score"] for row in rows[2:]] == [expected.hit_rate, expected.mrr] and expected.mrr > 0.1
