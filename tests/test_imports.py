"""Every name that the docs spell works in a fresh process, whatever was imported before."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_dotted_names_in_the_docs():
    pages = "".join(path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    names = sorted(set(re.findall(r"(?<![\w/.-])wordkiln(?:\.[A-Za-z_]\w*)+", pages)))
    assert {"wordkiln.corpus.encode", "wordkiln.cli.bar.progress_bar"} <= set(names)
    done = subprocess.run([sys.executable, "-c", "\n".join(["import wordkiln", *names])], capture_output=True)
    assert not done.returncode, done.stderr.decode()


def test_python_m():
    done = subprocess.run(
        [sys.executable, "-m", "wordkiln", "info", "--help"], capture_output=True, text=True
    )
    assert "wordkiln info" in done.stdout
