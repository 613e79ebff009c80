import pytest

from wordkiln.corpus.encoding import batches, builder, encoder


@pytest.fixture(params=["python", "compiled"])
def each_encoder(request, monkeypatch):
    """Small inputs take the plain path, so the compiled one is forced, with tiny batches that spill."""
    if request.param == "compiled":
        monkeypatch.setattr(encoder, "SMALL_BYTES", -1)
        monkeypatch.setattr(batches, "BATCH_BYTES", 64)
        monkeypatch.setattr(batches, "BATCH_TOKENS", 4)
        monkeypatch.setattr(builder, "IDS_IN_MEMORY", 8)
        monkeypatch.setattr(builder, "OFFSETS_IN_MEMORY", 4)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
