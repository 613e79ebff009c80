import json

import gensim
import pyarrow.parquet as pq
import pytest

from wordkiln import Word2Vec
from wordkiln.cli import main

# Each session goes some way round a ring of 12 items.
SESSIONS = [[(start + step) % 12 for step in range(3)] for start in range(12)] * 40


@pytest.fixture(scope="module")
def model():
    return Word2Vec(SESSIONS, sg=1, window=1, sample=0, vector_size=17, epochs=10, workers=1)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    model.save("m.kiln")

    def run(command):
        with pytest.raises(SystemExit) as ending:
            main(command.split())
        return ending.value.code, *capsys.readouterr()

    return run


def neighbours(path):
    found = {}
    for row in pq.read_table(path).to_pylist():
        found.setdefault(row["key"], []).append((row["neighbour"], pytest.approx(row["score"], abs=1e-5)))
        assert row["rank"] == len(found[row["key"]])
    return found


def test_neighbours_are_what_the_model_recommends(run, model):
    assert run("export m.kiln n.parquet --format neighbours --topn 2")[0] == 0
    assert neighbours("n.parquet") == {key: model.recommend([[key]], topn=2)[0] for key in range(12)}
    assert {key for key, _ in neighbours("n.parquet")[5]} == {4, 6}


def test_neighbours_by_cosine_replace_an_earlier_export_and_nothing_else(run, model):
    run("export m.kiln n.parquet --format neighbours --limit 3")
    assert {key: len(pairs) for key, pairs in neighbours("n.parquet").items()} == dict.fromkeys(
        model.wv.index_to_key[:3], 2
    )
    model.wv.save("v.kiln")
    for source in "m.kiln --cosine", "v.kiln":
        assert "by cosine" in run(f"export {source} n.parquet --format neighbours")[2]
        assert neighbours("n.parquet") == {key: model.wv.most_similar(key) for key in range(12)}
    assert "--force" in run("export m.kiln v.kiln --format neighbours")[2]


def test_a_model_of_gensims_predicts_and_its_vectors_go_by_cosine(run):
    theirs = gensim.models.Word2Vec(SESSIONS, vector_size=4, workers=1)
    theirs.save("g.model")
    theirs.wv.save("g.kv")
    assert "as the model predicts" in run("export g.model n.parquet --format neighbours")[2]
    assert "by cosine" in run("export g.kv n.parquet --format neighbours")[2]


def test_sessions_in_a_text_file_meet_integer_keys(run, tmp_path):
    (tmp_path / "later.txt").write_text("3 4\n7 8\n1 7\n2 99\n5 5\n")
    hits = json.loads(run("evaluate m.kiln --sessions later.txt --topn 2 --json")[1])[0]
    assert (hits["score"], hits["covered"], hits["questions"], hits["repeats"]) == (0.5, 3, 4, 1)
