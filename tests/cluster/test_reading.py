"""Workers read what one machine would."""

import numpy as np
import pytest
from cluster.rig import local_client
from corpora import topic_purity, topic_sentences, write_lines

from wordkiln import Corpus, LineSentence, Word2Vec, WordkilnError
from wordkiln.corpus import Text8Corpus, encode
from wordkiln.progress import SILENT
from wordkiln.training.cluster import ClusterBackend, rounds
from wordkiln.training.cluster import corpus as cluster_corpus

SENTENCES = topic_sentences(1000)
SMALL = {"vector_size": 17, "compute_loss": True, "sample": 0}


@pytest.fixture(scope="module")
def client():
    with local_client(3, threads=2) as client:
        yield client


def read(client, source):
    return ClusterBackend(client).read(source, 1, SILENT)


def test_words_and_counts_are_those_of_one_machine(client, tmp_path):
    first = write_lines(tmp_path / "a.txt", [*SENTENCES, [], ["北京", "Rare"]])
    write_lines(tmp_path / "b.txt", [[]] * 30_000 + topic_sentences(300, prefix="n"))
    encode([[1, "1", 2**40]] * 50).save(tmp_path / "numbers.corpus")
    shouting = Corpus(first, tokenize=lambda line: line.upper().split())
    for source in tmp_path / "?.txt", LineSentence(first), shouting, tmp_path / "numbers.corpus":
        theirs, ours = read(client, source), encode(source)
        assert theirs.words() == ours.words() and np.array_equal(theirs.counts, ours.counts)
        assert (len(theirs), theirs.empty_rows) == (len(ours), ours.empty_rows)
        assert theirs.fingerprint() == ours.fingerprint()
        assert len(theirs.holdings()) == 3


def test_the_fingerprint_depends_on_the_text_and_not_on_the_partitions(client, tmp_path, monkeypatch):
    def fingerprint(sentences):
        return read(client, write_lines(tmp_path / "text.txt", sentences)).fingerprint()

    *start, one, two = SENTENCES
    original = fingerprint(SENTENCES)
    monkeypatch.setattr(cluster_corpus, "PARTITIONS_PER_WORKER", 1)
    assert fingerprint(SENTENCES) == original
    assert fingerprint([*start, two, one]) != original
    assert fingerprint([*start, one[:-1], [one[-1], *two]]) != original


def test_a_corpus_that_cannot_be_divided_trains_on_one_worker_and_says_so(client, tmp_path):
    write_lines(tmp_path / "table.csv", [["text"], *SENTENCES])
    with pytest.warns(UserWarning, match="Only 1 of 3 workers"):
        model = Word2Vec(Corpus(tmp_path / "table.csv", column="text"), client=client, **SMALL)
    assert topic_purity(model.wv) == 1


def test_workers_with_several_threads_and_bands_learn_a_corpus_sorted_by_topic(client, tmp_path, monkeypatch):
    monkeypatch.setattr(rounds, "THREAD_TOKENS", 10)
    monkeypatch.setattr(rounds, "LEAST_BAND", 2)
    corpus = write_lines(tmp_path / "sorted.txt", sorted(topic_sentences(4000)))
    model = Word2Vec(client=client, hs=1, negative=5, **SMALL)
    model.build_vocab(corpus)
    assert model.train(corpus, total_words=1, epochs=2) == (96_000, 96_000)
    assert topic_purity(model.wv) == 1


def test_position_weights_are_learnt(client, tmp_path):
    """Only the word next to it tells a word. Weighing the places, one machine ends at a sixth of the loss."""
    firsts = np.random.default_rng(0).integers(30, size=(4000, 6))
    pairs = [[word for n in row for word in (f"a{n}", f"b{n}")] for row in firsts]
    corpus = write_lines(tmp_path / "pairs.txt", pairs)
    plain = Word2Vec(corpus, workers=1, epochs=5, **SMALL)
    weighted = Word2Vec(corpus, client=client, position_weights=True, epochs=5, **SMALL)
    assert weighted.losses[-1] < 0.5 * plain.losses[-1]


def test_what_workers_cannot_read_alike_is_refused(client, tmp_path):
    path = write_lines(tmp_path / "text.txt", SENTENCES)
    for source in SENTENCES, Corpus(SENTENCES), iter(SENTENCES), encode(SENTENCES):
        with pytest.raises(WordkilnError, match="in memory"):
            Word2Vec(source, client=client)
    for source in Text8Corpus(path), LineSentence(path, max_sentence_length=3):
        with pytest.raises(WordkilnError, match="each line"):
            Word2Vec(source, client=client)


@pytest.mark.filterwarnings("ignore:Only")
@pytest.mark.parametrize(("content", "message"), [(b"", "no words"), (b"a b\n" * 99 + b"\xff\n", "encoding")])
def test_a_bad_file_gets_the_usual_message(client, tmp_path, content, message):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(WordkilnError, match=message):
        Word2Vec(tmp_path / "bad.txt", client=client)


def test_the_fingerprint_is_the_one_in_the_first_releases_checkpoints(client, tmp_path):
    path = write_lines(tmp_path / "text.txt", [["a", "b", "a"], [], ["c", "北京", "b"], ["b"]])
    assert read(client, path).fingerprint() == "6749b60f69e46058833e0e001ad2cd03"
