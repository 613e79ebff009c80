"""`wordkiln demo`."""

import os
import re
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

from wordkiln.cli.bar import progress_bar
from wordkiln.cli.flags import command
from wordkiln.cli.train import summary
from wordkiln.errors import CorpusError

QUERIES = ("monday", "socket", "thread", "january", "integer")
# Other people's packages, and tests, which not every Python ships.
SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idle_test", "__pycache__"}


@command
def demo() -> None:
    """Train on the text of Python's standard library, and show some neighbours. Downloads nothing."""
    start = time.monotonic()
    from wordkiln.models.word2vec import Word2Vec

    with progress_bar() as progress:
        model = Word2Vec(_library_text(), hs=1, min_count=2, epochs=10, workers=1, progress=progress)
    print(summary(model, time.monotonic() - start), end="\n\n")
    for word in QUERIES:
        if word in model.wv:
            print(f"{word:>8}:", ", ".join(str(near) for near, _ in model.wv.most_similar(word, topn=8)))


def _library_text() -> Iterator[list[str]]:
    """The words of each source file."""
    library = sysconfig.get_path("stdlib")
    paths = []
    for folder, folders, names in os.walk(library):
        folders[:] = set(folders) - SKIPPED_FOLDERS
        paths += [Path(folder, name) for name in names if name.endswith(".py")]
    if not paths:
        raise CorpusError(f"This Python keeps no source files in {library}, so the demo has no text.")
    for path in sorted(paths):
        yield re.findall("[a-z]{2,}", path.read_text("utf-8", "replace").lower())
