import csv
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "classify.py")


def write(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [EXAMPLE, "train.csv", "test.csv", *arguments])
    runpy.run_path(EXAMPLE, run_name="__main__")


@pytest.fixture(params=[["1", "2", "19"], ["体育", "NA"]], ids=["three classes", "two classes"])
def answers(request, tmp_path, monkeypatch):
    """Writes a small contest, and returns its right submission."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(1)
    rows = []
    for number, topic in enumerate(random.integers(len(request.param), size=460)):
        text = " ".join(map(str, random.integers(60 * topic, 60 * topic + 70, size=150)))
        rows.append((f"{number:04}", "unused", text, request.param[topic]))
    rows[3] = ("0003", "", "", rows[3][3])
    write("train.csv", [("id", "article", "word_seg", "class"), *rows[:400]])
    write("test.csv", [("id", "article", "word_seg"), *(row[:3] for row in rows[400:])])
    right = [f"{row[0]},{row[3]}" for row in rows[400:]]
    Path("labels.csv").write_text("\n".join(["id,class", *reversed(right)]), encoding="utf-8")
    return ["id,class", *right]


def test_example_writes_the_right_submission(answers, monkeypatch, capsys):
    run(monkeypatch, "--labels", "labels.csv")
    assert Path("submission.csv").read_text(encoding="utf-8").splitlines() == answers
    _, *table, verdict = capsys.readouterr().out.splitlines()
    scores = {method: list(map(float, rest)) for method, *rest in (line.rsplit(None, 2) for line in table)}
    assert list(scores) == ["pooled vectors", "TF-IDF", "both"]
    assert np.min(list(scores.values())) > 0.95
    assert verdict.startswith("Best in cross-validation")


def test_example_names_mistakes(answers, monkeypatch):
    with pytest.raises(SystemExit, match="text"):
        run(monkeypatch, "--column", "text")
    with pytest.raises(SystemExit, match="would overwrite"):
        run(monkeypatch, "-o", "test.csv")


def test_a_large_training_set_is_fitted_in_parts():
    vector_scores = runpy.run_path(EXAMPLE)["vector_scores"]
    vector_scores.__globals__["KERNEL_ROWS"] = 100
    labels = np.arange(2550) % 3
    features = np.random.default_rng(1).normal(size=(len(labels), 8)) + 8 * np.eye(8)[labels]
    scores = vector_scores(features[:450], labels[:450], features[450:])
    assert (scores.argmax(axis=1) == labels[450:]).mean() > 0.98
