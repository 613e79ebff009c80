import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from corpora import topic_sentences, write_lines

from wordkiln import Word2Vec
from wordkiln.cli import COMMANDS, main

SENTENCES = topic_sentences()
SMALL = ["--vector-size", "17", "--compute-loss", "--workers", "1"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "corpus.txt", SENTENCES)
    rows = "".join(f"{number},{' '.join(sentence)}\n" for number, sentence in enumerate(SENTENCES))
    (tmp_path / "table.csv").write_text(f"id,word_seg\n{rows}2000,\n")

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(list(arguments))
        return ending.value.code, *capsys.readouterr()

    return run


def test_train_equals_python_and_sums_up(run):
    code, out, _ = run("train", "table.csv", "--column", "word_seg", "-o", "m.kiln", "--hs", "1", *SMALL)
    assert code == 0
    assert (
        "24,000 tokens in 2,000 sentences; 1 empty rows" in out
        and "96 words" in out
        and "Epoch 5: loss" in out
    )
    expected = Word2Vec(SENTENCES, vector_size=17, compute_loss=True, workers=1, hs=1)
    assert np.array_equal(Word2Vec.load("m.kiln").wv.vectors, expected.wv.vectors)


def test_flags_reach_the_model(run):
    flags = [
        "--preset",
        "quality",
        "--epochs",
        "5",
        "--no-shrink-windows",
        "--phrases",
        "--checkpoint",
        "run",
    ]
    assert run("encode", "corpus.txt", "-o", "corpus.enc")[0] == 0
    assert run("train", "corpus.enc", "-o", "m.kiln", *flags, *SMALL)[0] == 0
    facts = json.loads(run("info", "m.kiln", "--json")[1])
    assert [facts[name] for name in ("epochs", "window", "shrink_windows", "phrases")] == [5, 10, False, True]
    assert "24000" in run("info", "run/checkpoint.kiln")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["corpus.txt", "--window", "0"], "window"),
        (["corpus.txt", "--alpha", "nan"], "alpha"),
        (["corpus.txt", "--alpha", "50", "--sample", "0"], "diverged"),
        (["corpus.txt", "--min-count", "9999"], "min_count is 9999"),
        (["absent.txt"], "absent.txt"),
        (["table.csv"], "word_seg"),
        (["table.csv", "--column", "text"], "word_seg"),
        (["corpus.txt", "-o", "absent/m.kiln"], "absent"),
        (["corpus.txt", "-o", "corpus.txt"], "one of the files to read"),
        (["corpus.txt", "--pretrained", "table.csv", "-o", "table.csv"], "one of the files to read"),
        (["corpus.txt", "--checkpoint", "run", "-o", "run"], "other things"),
        (["corpus.txt", "--sample", "1e308"], "sample"),
        (["corpus.txt", "--checkpoint", "corpus.txt"], "checkpoint folder"),
    ],
    ids=str,
)
def test_bad_input_gives_one_message_and_writes_nothing(run, tmp_path, arguments, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, out, err = run("train", "-o", "m.kiln", *SMALL, *arguments)
    assert (code, out) == (1, "")
    assert err.startswith("error: ") and cause in err and err.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_resumed_run_says_so(run):
    command = "train", "corpus.txt", "--checkpoint", "run", "-o", "run/m.kiln", *SMALL
    assert "Resumed" not in run(*command)[1]
    assert "Resumed after 480,000 words" in run(*command)[1]


def test_redirected_input_is_not_overwritten(run, tmp_path):
    command = [
        sys.executable,
        "-c",
        "from wordkiln.cli import main; main()",
        "train",
        "-",
        "-o",
        "corpus.txt",
    ]
    with open("corpus.txt") as corpus:
        assert (
            "one of the files" in subprocess.run(command, stdin=corpus, capture_output=True, text=True).stderr
        )


def test_info_keeps_words_as_text(run):
    Word2Vec([["\x1b[2J", "[bold]"] * 500], vector_size=17, compute_loss=True).save("m.kiln")
    out = run("info", "m.kiln")[1]
    assert "\\x1b[2J" in out and "[bold]" in out


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(run, command):
    code, out, _ = run(command, "--help")
    assert code == 0 and f"Usage: wordkiln {command}" in out
    assert ("Corpus:" in out) == (command in ("train", "encode"))


def test_ctrl_c_gives_the_usual_exit_code(run, monkeypatch):
    monkeypatch.setattr("wordkiln.vectors.open_vectors", lambda *_, **__: signal.raise_signal(signal.SIGINT))
    assert run("info", "corpus.txt")[0] == 130


def test_help_lists_every_command(run):
    out = run("--help")[1]
    assert all(command in out for command in COMMANDS)


def test_demo_finds_weekdays(run):
    code, out, _ = run("demo")
    neighbours = next(line for line in out.splitlines() if "monday:" in line).replace(",", "").split()[1:]
    assert code == 0 and sum(word.endswith("day") for word in neighbours) >= 4


@pytest.mark.parametrize("command", [["similar", "m.kiln", "t0w0"], ["info", "m.kiln"]])
def test_queries_do_not_import_numba(run, command):
    run("train", "corpus.txt", "-o", "m.kiln", *SMALL)
    code = "import sys; sys.modules['numba'] = None; from wordkiln.cli import main; main()"
    assert subprocess.run([sys.executable, "-c", code, *command], capture_output=True).returncode == 0
