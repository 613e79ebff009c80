import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from wordkiln.cli import main
from wordkiln.vectors import open_vectors


@pytest.fixture
def run(wv, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments):
        wv.save("model.kiln")
        with pytest.raises(SystemExit) as stop:
            main([command, "model.kiln", *arguments])
        return stop.value.code, *capsys.readouterr()

    return run


def test_similar_answers_an_analogy(run, wv):
    ((word, score),) = wv.most_similar(["king", "woman"], "man", 1)
    question = ("similar", "king", "woman", "--minus", "man", "--topn", "1")
    assert run(*question) == (0, f"{score:.4f}\tqueen\n", "")
    assert json.loads(run(*question, "--json")[1]) == [{"word": word, "similarity": score}]


@pytest.mark.parametrize(
    ("typed", "meant"), [("quen", "queen"), ("KING", "king"), ("womna", "woman"), ("北平", "北京")]
)
def test_similar_suggests_near_spellings(run, typed, meant):
    code, out, err = run("similar", typed)
    assert (code, out) == (1, "")
    assert f"Did you mean {meant!r}" in err


def test_similar_takes_a_number_as_a_key_and_never_as_a_row(run, wv):
    assert run("similar", "1")[0] == 1
    wv[520477] = wv["man"]
    assert run("similar", "520477", "--topn", "1")[1] == "1.0000\tman\n"


def test_words_cannot_steer_the_terminal(run, wv):
    word = "\x1b[2J\x9b[bold]\ud800"
    wv[word] = wv["man"]
    assert run("similar", "man", "--topn", "1")[1] == "1.0000\t\\x1b[2J\\x9b[bold]\\ud800\n"
    out = run("similar", "man", "--json")[1]
    assert out.strip().isprintable()
    assert json.loads(out)[0]["word"] == word


def test_similar_imports_nothing_heavy(wv, tmp_path):
    wv.save(tmp_path / "v")
    code = """
import atexit, sys
atexit.register(lambda: print({"numba", "pyarrow", "pandas", "rich", "scipy"} & set(sys.modules)))
from wordkiln.cli import main
main()
"""
    command = [sys.executable, "-c", code, "similar", tmp_path / "v", "king"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1] == b"set()"


@pytest.mark.parametrize(
    ("name", "first_line"), [("word2vec", b"5 3"), ("word2vec-binary", b"5 3"), ("glove", b"king 4 1 0")]
)
def test_exported_vectors_open_again(run, wv, tmp_path, name, first_line):
    assert run("export", "out", "--format", name)[:2] == (0, "")
    assert (tmp_path / "out").read_bytes().split(b"\n")[0] == first_line
    assert np.array_equal(open_vectors("out")[wv.index_to_key], wv.vectors)


def test_the_contest_export_is_aligned_and_float32(run, wv, tmp_path):
    run("export", "word_seg", "--format", "contest")
    index = pickle.loads((tmp_path / "word_seg_word_idx_dict.pkl").read_bytes())
    matrix = pickle.loads((tmp_path / "word_seg_vectors_arr.pkl").read_bytes())
    assert type(index) is dict
    assert index == {"king": 1, "queen": 2, "man": 3, "woman": 4, "北京": 5}
    assert matrix.dtype == np.float32
    assert matrix.tolist() == [[0, 0, 0], *wv.vectors.tolist()]


def test_the_projector_export_has_a_label_for_each_row(run, wv, tmp_path):
    wv["new york"] = np.array([0.1, 1e-9, 3])
    wv["tab\tbed"] = np.ones(3)
    assert "'tab\\tbed'" in run("export", "p", "--format", "projector")[2]
    assert [path.name for path in tmp_path.iterdir()] == ["model.kiln"]
    run("export", "p", "--format", "projector", "--limit", "6")
    assert (tmp_path / "p_metadata.tsv").read_text("utf-8").splitlines() == wv.index_to_key[:6]
    assert np.array_equal(np.loadtxt("p_vectors.tsv", np.float32, delimiter="\t"), wv.vectors[:6])


def test_export_does_not_overwrite_its_model(run):
    code, _, err = run("export", "model.kiln", "--format", "glove")
    assert code == 1
    assert "one of the files to read" in err


@pytest.mark.parametrize("name", ["cut.txt", "cut.txt.gz"])
def test_a_cut_file_is_named_as_such(wv, tmp_path, capsys, name):
    wv.save_word2vec_format(tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-8])
    with pytest.raises(SystemExit):
        main(["similar", str(tmp_path / name), "king"])
    assert capsys.readouterr().err.startswith(f"error: {tmp_path / name}")


def test_an_ascii_terminal_gets_escapes_and_valid_json(run, monkeypatch):
    def output(*options):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
        run("similar", "king", *options)
        return sys.stdout.buffer.getvalue()

    assert output().split()[-1] == rb"\u5317\u4eac"
    assert json.loads(output("--json"))[-1]["word"] == "北京"
