import json

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes

from wordkiln import KeyedVectors
from wordkiln.cli import main
from wordkiln.errors import ParameterError, UsageError
from wordkiln.evaluation.change import NOISE_LIMIT, aligned_distances, change_scores
from wordkiln.vectors.comparison import compare

SIZE = 24
WORDS = [f"w{n}" for n in range(3000)]
TRUTH = np.random.default_rng(0).normal(size=(len(WORDS), SIZE))


def keyed(words, vectors):
    wv = KeyedVectors(vectors.shape[1])
    wv.add_vectors(words, vectors)
    return wv


def run(seed, swaps=(), size=SIZE, noise=1):
    """Like a training run: the truth in a space of its own, and the noisier the rarer a word is."""
    random = np.random.default_rng(seed)
    vectors = TRUTH.copy()
    for one, other in swaps:
        vectors[[one, other]] = vectors[[other, one]]
    vectors += noise * np.linspace(0.1, 1.2, len(WORDS))[:, None] * random.normal(size=TRUTH.shape)
    return keyed(WORDS, vectors @ np.linalg.qr(random.normal(size=(size, SIZE)))[0].T)


def printed(capsys, folder, a, b, *flags):
    a.save(folder / "a.kiln")
    b.save_word2vec_format(folder / "b.vec")
    with pytest.raises(SystemExit, match="0"):
        main(["compare", str(folder / "a.kiln"), str(folder / "b.vec"), *flags])
    return capsys.readouterr().out


def test_alignment_undoes_a_rotation_even_for_words_that_are_not_shared():
    source, target = run(1, noise=0), run(2, noise=0)
    source.set_vecattr("w5", "count", 7)
    before = source.vectors.copy()
    aligned = source.aligned_to(target.vectors_for_all(WORDS[500:100:-1]))
    assert aligned.index_to_key == WORDS and aligned.get_vecattr("w5", "count") == 7
    assert aligned.vectors.dtype == np.float32
    np.testing.assert_allclose(aligned.vectors, target.vectors, atol=1e-4)
    np.testing.assert_array_equal(source.vectors, before)


def test_alignment_is_scipys_on_unit_vectors():
    source, target = run(1), run(2)
    rotation, _ = orthogonal_procrustes(source.get_normed_vectors(), target.get_normed_vectors())
    np.testing.assert_allclose(source.aligned_to(target).vectors, source.vectors @ rotation, atol=1e-4)


def test_alignment_refuses_what_it_cannot_do():
    wv, damaged = run(1), run(2)
    damaged.vectors[9, 0] = np.nan
    for other, message in [
        (run(2, size=30), "size 24.*size 30"),
        (keyed(WORDS[:5], TRUTH[:5]), "share 5 words"),
        (keyed(["fern"], TRUTH[:1]), "share no word"),
        (damaged, "'w9' is not finite"),
    ]:
        with pytest.raises(ParameterError, match=message):
            wv.aligned_to(other)
    with pytest.raises(UsageError):
        wv.aligned_to(TRUTH)


@pytest.mark.parametrize("size", [SIZE, 40])
def test_swapped_words_come_first_though_rare_words_moved_further(size):
    a, b = run(1), run(2, [(10, 300), (50, 120)], size)
    result = compare(a, b)
    assert {change.word for change in result.changed[:4]} == {"w10", "w300", "w50", "w120"}
    assert result.beyond_noise == 4
    first = result.changed[0]
    assert first.neighbours_a == [word for word, _ in a.most_similar(first.word)]
    assert first.neighbours_b == [word for word, _ in b.most_similar(first.word)]
    assert [change.word for change in compare(b, a, topn=2).changed] == [c.word for c in result.changed[:2]]


def test_a_word_that_drifts_but_keeps_its_neighbours_has_not_changed():
    def with_drift(seed):
        vectors = np.pad(run(seed).vectors, ((0, 0), (0, 1)))
        vectors[11:21] = vectors[10]
        vectors[10, SIZE] = 0.5 * np.linalg.norm(vectors[10]) * (-1) ** seed
        return keyed(WORDS, vectors)

    a, b = with_drift(1), with_drift(2)
    # Other words use that direction too, so no rotation can undo the drift.
    a.vectors[100:, SIZE] = b.vectors[100:, SIZE] = np.random.default_rng(0).normal(0, 0.3, len(WORDS) - 100)
    assert change_scores(aligned_distances(a.vectors, b.vectors))[10] > NOISE_LIMIT
    assert not compare(a, b).changed


def test_frequency_comes_from_the_counts_and_not_from_the_rows():
    models = run(1), run(2, [(10, 300)])
    shuffled = []
    for seed, wv in enumerate(models):
        rows = np.random.default_rng(seed).permutation(len(WORDS))
        shuffled.append(KeyedVectors(SIZE))
        shuffled[-1].replace([WORDS[row] for row in rows], wv.vectors[rows], len(WORDS) - rows)
    assert compare(*shuffled) == compare(*models)


def test_overlap_of_neighbours_falls_with_frequency():
    a, b = run(1), run(2)
    bands = compare(a, b).bands
    assert [(band.first, band.last) for band in bands] == [(1, 100), (101, 1000), (1001, 3000)]
    assert bands[0].overlap > bands[1].overlap > bands[2].overlap
    same = [len(dict(a.most_similar(word)).keys() & dict(b.most_similar(word))) for word in WORDS[:100]]
    assert bands[0].overlap == pytest.approx(np.mean(same) / 10)


def test_a_model_equals_itself():
    wv = run(1)
    wv.vectors[7] = 0
    result = compare(wv, wv)
    assert not result.changed
    assert all(band.overlap == 1 and band.similarity == pytest.approx(1) for band in result.bands)


def test_two_seeds_differ_by_noise_alone(capsys, tmp_path):
    assert printed(capsys, tmp_path, run(1), run(2)).endswith("Nothing changed beyond noise.\n")
    assert json.loads(printed(capsys, tmp_path, run(1), run(2), "--json"))["changed"] == []


def test_unrelated_models_are_not_passed_off_as_alike(capsys, tmp_path):
    assert "disagree" in printed(capsys, tmp_path, run(1), run(2, noise=50))


def test_command_lists_changes_and_matches_integer_keys_with_their_text(capsys, tmp_path):
    a, b = (keyed(list(range(3000)), wv.vectors) for wv in (run(1), run(2, [(10, 30)])))
    result = json.loads(printed(capsys, tmp_path, a, b, "--json"))
    assert result["shared"] == 3000 and {change["word"] for change in result["changed"][:2]} == {10, 30}


def test_words_cannot_steer_the_terminal(capsys, tmp_path):
    a, b = (keyed(["\x1b[2J", *WORDS[1:]], wv.vectors) for wv in (run(1), run(2, [(0, 30)])))
    text = printed(capsys, tmp_path, a, b)
    assert "2 words changed beyond noise" in text and r"\x1b[2J" in text and "\x1b" not in text
