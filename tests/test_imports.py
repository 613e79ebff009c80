"""Every name that the docs spell works in a fresh process, whatever was imported before."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from wordkiln import FastText, Word2Vec

ROOT = Path(__file__).parents[1]


def test_dotted_names_in_the_docs():
    pages = "".join(path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    names = sorted(set(re.findall(r"(?<![\w/.-])wordkiln(?:\.[A-Za-z_]\w*)+", pages)))
    assert {"wordkiln.corpus.encode", "wordkiln.cli.bar.progress_bar"} <= set(names)
    done = subprocess.run([sys.executable, "-c", "\n".join(["import wordkiln", *names])], capture_output=True)
    assert not done.returncode, done.stderr.decode()


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_a_saved_model_answers_without_numba(kind, tmp_path):
    kind([["ferns", "like", "shade"]] * 20, sample=0).save(tmp_path / "model.kiln")
    code = f"""
import sys
sys.modules["numba"] = None
import wordkiln
model = wordkiln.{kind.__name__}.load("model.kiln")
print(len(model.wv.most_similar("ferns")), len(model.predict_output_word(["ferns"])))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout == "2 3\n", done.stderr


def test_python_m():
    done = subprocess.run(
        [sys.executable, "-m", "wordkiln", "info", "--help"], capture_output=True, text=True
    )
    assert "wordkiln info" in done.stdout
