"""The tutorial's commands and code, as they are printed, on the news that comes with gensim."""

import re
import shlex
import textwrap
from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath

from wordkiln import KeyedVectors
from wordkiln.cli import main

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


def test_the_tutorial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    articles = list(
        map(textwrap.fill, Path(datapath("lee_background.cor")).read_text("latin-1").splitlines())
    )
    Path("books").mkdir()
    for name, start, stop in (
        ("books/1.txt", 0, 120),
        ("books/2.txt", 120, 240),
        ("held-out.txt", 240, None),
    ):
        Path(name).write_text("\n\n".join(articles[start:stop]), "utf-8")

    names = {}
    for language, code in re.findall(r"```(\w*)\n(.*?)```", TUTORIAL.read_text("utf-8"), re.DOTALL):
        if language == "python":
            exec(code, names)
            continue
        for command in code.splitlines():
            program, *arguments = shlex.split(command)
            with pytest.raises(SystemExit) as exit:
                main(arguments)
            assert (program, exit.value.code) == ("wordkiln", 0), command

    assert "in 240 sentences" in capsys.readouterr().out
    assert Path("words.png").read_bytes().startswith(b"\x89PNG")
    water = KeyedVectors.load_word2vec_format("books.vec")["water"]
    assert water.shape == (100,) and np.array_equal(water, names["vector"])
    assert np.array_equal(names["matrix"][names["ids"][0, :2]], [water, water])
    np.testing.assert_allclose(names["features"][0], water, atol=1e-7)
