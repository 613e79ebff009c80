import math

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from scipy import stats

from wordkiln.errors import FormatError, ParameterError
from wordkiln.evaluation import analogies, evaluate_file, evaluate_word_analogies, evaluate_word_pairs
from wordkiln.evaluation.correlation import pearson, spearman


def gensim_vectors(keys, vectors):
    reference = KeyedVectors(vectors.shape[1])
    reference.add_vectors(keys, vectors)
    return reference


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Noisy analogies, among 3,000 other words and forms that differ only in case."""
    random = np.random.default_rng(1)
    stems = random.normal(size=(30, 12))
    derived = stems + random.normal(size=12)
    keys = [f"{kind}{n}" for kind in ("stem", "Derived", "derived", "STEM") for n in range(30)]
    keys += [f"other{n}" for n in range(3000)]
    vectors = np.vstack([stems, derived, derived, stems, random.normal(size=(3000, 12))])
    vectors += 0.4 * random.normal(size=vectors.shape)
    order = random.permutation(len(keys))
    lines = []
    for i in range(32):
        lines += [f": part {i}"] if i % 8 == 0 else []
        lines += [f"stem{i} derived{i} stem{j} derived{j}" for j in range(30)]
    path = tmp_path_factory.mktemp("analogies") / "questions.txt"
    path.write_text("\n".join(lines))
    return [keys[row] for row in order], vectors[order].astype(np.float32), path


@pytest.mark.parametrize(
    "options", [{}, {"case_insensitive": False}, {"dummy4unknown": True}, {"restrict_vocab": 2000}], ids=str
)
def test_every_analogy_is_marked_as_gensim_marks_it(planted, options):
    keys, vectors, path = planted
    expected = gensim_vectors(keys, vectors).evaluate_word_analogies(str(path), **options)
    assert 0.1 < expected[0] < 0.9
    assert evaluate_word_analogies(keys, vectors, path, **options) == expected


def test_questions_with_many_words_are_split_without_changing_marks(planted, monkeypatch):
    whole = evaluate_word_analogies(*planted)
    monkeypatch.setattr(analogies, "_MOST_WORDS", 40)
    assert evaluate_word_analogies(*planted) == whole


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_cosmul_marks_agree_with_gensims_query(planted):
    keys, vectors, _ = planted
    reference = gensim_vectors(keys, vectors)
    _, sections = evaluate_word_analogies(*planted, case_insensitive=False, similarity_function="3CosMul")
    for mark in ("correct", "incorrect"):
        assert sections[-1][mark]
        for a, b, c, d in sections[-1][mark]:
            assert (reference.most_similar_cosmul([b, c], [a], topn=1)[0][0] == d) == (mark == "correct")


def test_report_counts_coverage_by_section(planted):
    report = evaluate_file(*planted)
    assert (report.score, report.covered, report.questions) == (
        evaluate_word_analogies(*planted)[0],
        900,
        960,
    )
    assert [(part.name, part.coverage) for part in report.sections][2:] == [("part 16", 1), ("part 24", 0.75)]


def test_nothing_covered_is_no_score(planted):
    for path in (planted[2], datapath("wordsim353.tsv")):
        report = evaluate_file(["x"], np.ones((1, 3)), path)
        assert math.isnan(report.score) and report.coverage == 0
    with pytest.raises(FormatError, match="covers 0 of the 353"):
        evaluate_word_pairs(["x"], np.ones((1, 3)), datapath("wordsim353.tsv"))


def test_a_question_word_is_never_the_answer(tmp_path):
    (tmp_path / "q").write_text(": s\na b c a\n")
    assert evaluate_word_analogies(["a", "b", "c"], np.eye(3), tmp_path / "q")[0] == 0


@pytest.mark.parametrize("name", ["wordsim353.tsv", "simlex999.txt"])
@pytest.mark.parametrize(
    "options", [{}, {"case_insensitive": False}, {"dummy4unknown": True}, {"restrict_vocab": 200}], ids=str
)
def test_pairs_equal_gensims(name, options):
    with open(datapath(name)) as file:
        keys = list(dict.fromkeys(word for line in file for word in line.lower().split()[:2]))[::-1][:-20]
    vectors = np.random.default_rng(2).normal(size=(len(keys), 8)).astype(np.float32)
    expected = gensim_vectors(keys, vectors).evaluate_word_pairs(datapath(name), **options)
    found = evaluate_word_pairs(keys, vectors, datapath(name), **options)
    assert [*found[0], *found[1], found[2]] == pytest.approx(
        [*expected[0], *expected[1], expected[2]], rel=1e-4
    )
    assert found[1].statistic == found[1].correlation == found[1][0]


@pytest.mark.parametrize("size", [3, 4, 30, 353, 100_000])
@pytest.mark.parametrize("strength", [0, 0.005, 0.3, -2])
def test_correlations_and_p_values_equal_scipys(size, strength):
    x, noise = np.random.default_rng(size).normal(size=(2, size))
    y = np.round(strength * x + noise, 1)
    assert pearson(x, y) == pytest.approx(tuple(stats.pearsonr(x, y)), rel=1e-7, abs=1e-300)
    if size > 4:
        assert spearman(x, y) == pytest.approx(tuple(stats.spearmanr(x, y)), rel=1e-7, abs=1e-300)


def test_bad_arguments_are_named(planted):
    keys, vectors, path = planted
    for options in ({"restrict_vocab": -1}, {"similarity_function": "nearest"}):
        with pytest.raises(ParameterError, match=next(iter(options))):
            evaluate_word_analogies(keys, vectors, path, **options)
    broken = vectors.copy()
    broken[7, 0] = np.nan
    with pytest.raises(ParameterError, match="row 7"):
        evaluate_word_analogies(keys, broken, path)


def test_vectors_are_left_as_they_were(planted):
    keys, vectors, path = planted
    before = vectors.copy()
    evaluate_file(keys, vectors, path)
    assert np.array_equal(vectors, before)
