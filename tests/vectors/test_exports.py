"""What `export` writes, and what the commands refuse to overwrite."""

import errno
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wordkiln import KeyedVectors
from wordkiln.cli import main
from wordkiln.cli.outputs import check_model_output, save_model
from wordkiln.errors import DivergenceError, ParameterError, StorageError
from wordkiln.formats import container
from wordkiln.vectors import open_vectors
from wordkiln.vectors.export import EXPORTS

FORMATS = ["word2vec", "word2vec-binary", "glove", "kiln", "npy", "parquet", "contest", "projector"]


@pytest.fixture
def export(wv, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def export(*arguments):
        """The error message, or None."""
        wv.save("model.kiln")
        with pytest.raises(SystemExit) as stop:
            main(["export", "model.kiln", *arguments])
        message = capsys.readouterr().err
        return message if stop.value.code else None

    return export


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_arrays_keep_each_key_with_its_vector(export, wv, dtype):
    wv["new york"] = [0.1, 0.2, 0.3]
    expected = wv.vectors.astype(dtype)
    for format in ("npy", "parquet", "kiln"):
        assert export(f"v.{format}", "--format", format, "--dtype", dtype) is None
    table, native = pq.read_table("v.parquet"), KeyedVectors.load("v.kiln")
    for keys, matrix in [
        (Path("v.keys.txt").read_text("utf-8").splitlines(), np.load("v.npy")),
        (table["word"].to_pylist(), np.stack(table["vector"].to_numpy())),
        (native.index_to_key, native.vectors),
    ]:
        assert keys == wv.index_to_key
        assert (matrix.dtype, matrix.tolist()) == (dtype, expected.tolist())
    assert native.most_similar("king")[0][0] == "queen"


def test_parquet_keeps_integer_keys(export, wv):
    wv.index_to_key = [5, 4, 3, 2, 2**64 - 1]
    export("v.parquet", "--format", "parquet")
    assert pq.read_table("v.parquet")["word"].to_pylist() == wv.index_to_key


def test_what_a_format_cannot_hold_is_refused(export, wv, tmp_path):
    assert "cannot hold float16" in export("v.bin", "--format", "word2vec-binary", "--dtype", "float16")
    assert "only read" in export("v.zip", "--format", "glove")
    wv["huge"] = [1e5, 0, 0]
    assert "'huge'" in export("v.npy", "--format", "npy", "--dtype", "float16")
    assert [path.name for path in tmp_path.iterdir()] == ["model.kiln"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_no_format_takes_the_vectors_of_a_diverged_model(wv, tmp_path, format, value):
    wv.vectors[2, 1] = value
    with pytest.raises(DivergenceError, match="'man' holds NaN or infinity"):
        EXPORTS[format].write(wv, tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_replaces_its_own_kind_and_another_only_by_force(export, format):
    assert export("out", "--format", format) is export("out", "--format", format) is None
    for path in EXPORTS[format].paths(Path("out")):
        path.write_text("the quick brown fox\njumps over a dog\n")
        assert "--force" in export("out", "--format", format)
        assert path.read_text().startswith("the quick")
        assert export("out", "--format", format, "--force") is None
    assert "files to read" in export("model.kiln", "--format", "kiln", "--force")


@pytest.mark.parametrize(
    "content", ["520477 3 17\n9 816903 4\n", "1 2\n3 4\n5 6\n", "1 2 0.5\n2 3 1.5\n", "cat dog 3.5\n", "\0"]
)
def test_ids_edges_and_pairs_are_not_taken_for_vectors(export, content):
    Path("data.txt").write_text(content)
    assert "--force" in export("data.txt", "--format", "glove")


def test_a_model_and_a_table_are_not_taken_for_exports(export, wv):
    container.write("other.kiln", "model", 1, wv.to_tensors(), {})
    pq.write_table(pa.table({"text": ["a b"]}), "corpus.parquet")
    assert "--force" in export("other.kiln", "--format", "kiln")
    assert "--force" in export("corpus.parquet", "--format", "parquet")
    Path("empty.vec").touch()
    assert export("empty.vec", "--format", "word2vec") is None


@pytest.fixture
def model(wv):
    return SimpleNamespace(wv=wv, save=lambda path: container.write(path, "model", 1, wv.to_tensors(), {}))


@pytest.mark.parametrize(
    ("name", "start"), [("v.vec", b"5 3\nking 4 1 0\n"), ("V.BIN", b"5 3\nking \0\0\x80@")]
)
def test_training_writes_what_the_suffix_promises(model, tmp_path, name, start):
    for _ in range(2):
        check_model_output(tmp_path / name)
        save_model(model, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    (tmp_path / name).rename(tmp_path / "m.kiln")
    with pytest.raises(ParameterError, match="not a wordkiln model"):
        check_model_output(tmp_path / "m.kiln")


@pytest.mark.parametrize("name", ["gone/m.kiln", "spaces.vec"])
def test_a_finished_model_ends_up_somewhere(model, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    model.wv["new york"] = np.ones(3)
    with pytest.raises(StorageError, match="is safe in") as caught:
        save_model(model, tmp_path / name)
    assert len(open_vectors(str(caught.value).rpartition("is safe in ")[2])) == 6


def test_a_model_that_fits_nowhere_is_not_called_safe(model, tmp_path):
    def fail(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    model.save = fail
    with pytest.raises(StorageError, match=r"No space left.*\n.*could not be saved"):
        save_model(model, tmp_path / "m.kiln")
