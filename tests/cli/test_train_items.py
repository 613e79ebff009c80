import numpy as np
import pytest

from wordkiln import Walks, Word2Vec
from wordkiln.cli import main

EDGES = "1 2 1\n2 3 5\n3 1 2\n3 4 2\n4 1 1\n"


@pytest.fixture
def train(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.txt").write_text(EDGES)

    def train(arguments):
        with pytest.raises(SystemExit) as ending:
            main(["train", "--vector-size", "17", "--workers", "1", *arguments.split()])
        return ending.value.code, *capsys.readouterr()

    return train


def test_walks_equal_pythons(train):
    flags = "--count 7 --length 9 --p 2 --q 0.5 --directed --weight 2 --nrows 4 --seed 3"
    assert train(f"edges.txt --walks -o m.kiln {flags}")[0] == 0
    walks = Walks("edges.txt", 7, 9, 2, 0.5, directed=True, weight=True, nrows=4, seed=3)
    expected = Word2Vec(walks, vector_size=17, workers=1, seed=3)
    assert np.array_equal(Word2Vec.load("m.kiln").wv.vectors, expected.wv.vectors)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o m.kiln --q 0.5", "needs --walks"),
        ("-o m.kiln --walks --column a", "--column does not apply"),
        ("-o edges.txt --walks --force", "would be lost"),
    ],
)
def test_flags_that_do_not_fit_are_refused(train, arguments, message):
    code, _, errors = train(f"edges.txt {arguments}")
    assert code and message in errors


def test_events_become_sessions(train, tmp_path):
    (tmp_path / "events.csv").write_text(
        "user,sku,at\n1,a b,9:00\n1,,9:01\n1,007,11:00\n2,007,9:00\n2,c,9:30\n"
    )
    _, out, _ = train(
        "events.csv -o m.kiln --column sku --session user --order at --gap 1h --min-count 1 --sample 0"
    )
    assert "4 tokens in 3 sentences; 1 empty rows" in out
    assert set(Word2Vec.load("m.kiln").wv.index_to_key) == {"007", "a b", "c"}
