"""The articles of a MediaWiki XML dump, such as Wikipedia's, as prose."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import BinaryIO
from xml.etree import ElementTree

import numpy as np

from wordkiln._core.extras import require
from wordkiln._core.machine import available_cores
from wordkiln._core.processes import map_in_processes
from wordkiln.corpus import limits
from wordkiln.corpus.encoding import batches
from wordkiln.corpus.encoding.batches import Documents
from wordkiln.corpus.readers.text import TextStream
from wordkiln.errors import CorpusError, LimitError
from wordkiln.formats.compressors import checked

_HIDDEN_NAMESPACES = {"-2": "media", "6": "file", "14": "category"}
"""Links to these show nothing in the text. A wiki knows them by these names, and by its own."""


@contextlib.contextmanager
def open_bz2(path: str, workers: int | None) -> Iterator[BinaryIO]:
    """Python's own bzip2 uses one core, and would take longer than all the rest."""
    cores = min(workers, available_cores()) if workers and workers > 0 else available_cores()
    with require("indexed_bzip2", "wiki").open(path, parallelization=cores) as stream:
        yield checked(stream, path, ".bz2 file", (RuntimeError, ValueError))


def read_articles(source: TextStream, workers: int | None) -> Iterator[Documents]:
    """Each paragraph of the first `nrows` articles as a document."""
    require("mwparserfromhell", "wiki")
    from wordkiln.formats.wikitext import prose_of_pages

    dump = _Dump(source)
    groups = _grouped(itertools.islice(dump.articles(), source.options.nrows))
    calls = ((pages, frozenset(dump.hidden_namespaces)) for pages in groups)
    with map_in_processes(prose_of_pages, calls, workers) as results:
        for prose in results:
            ends = np.flatnonzero(np.frombuffer(prose, np.uint8) == ord("\n")) + 1
            yield Documents(prose, ends, source.name)


def _grouped(pages: Iterator[str]) -> Iterator[list[str]]:
    group: list[str] = []
    size = 0
    for page in pages:
        group.append(page)
        size += len(page)
        if size >= batches.BATCH_BYTES // 2:
            yield group
            group, size = [], 0
    if group:
        yield group


class _Dump:
    def __init__(self, source: TextStream) -> None:
        self._source = source
        self.hidden_namespaces = {"image", *_HIDDEN_NAMESPACES.values()}
        self._other_namespaces: set[str] = set()

    def articles(self) -> Iterator[str]:
        """The last revision of each page that is an article, and not a redirect, a talk page or the like."""
        fields: dict[str, str] = {}
        for tag, element in self._elements():
            text = element.text or ""
            if tag in ("title", "ns", "redirect", "model", "text"):
                fields[tag] = text
            elif tag == "namespace":
                self._other_namespaces.add(text)
                if element.get("key") in _HIDDEN_NAMESPACES:
                    self.hidden_namespaces.add(text.lower())
            elif tag == "page":
                if self._is_article(fields):
                    yield fields.get("text", "")
                fields = {}

    def _is_article(self, fields: dict[str, str]) -> bool:
        # Dumps from before 2012 tell the namespace only by the title, and a redirect only by the text.
        prefix, colon, _ = fields.get("title", "").partition(":")
        is_main = fields["ns"] == "0" if "ns" in fields else not (colon and prefix in self._other_namespaces)
        is_redirect = "redirect" in fields or fields.get("text", "")[:9].upper() == "#REDIRECT"
        return is_main and not is_redirect and fields.get("model", "wikitext") == "wikitext"

    def _elements(self) -> Iterator[tuple[str, ElementTree.Element]]:
        """Each element as it ends, with its plain tag. None is kept, so memory stays level."""
        parser: ElementTree.XMLPullParser = ElementTree.XMLPullParser(["start", "end"])
        parents: list[ElementTree.Element] = []
        name, unparsed = self._source.name, 0
        try:
            for chunk in self._source.raw_chunks():
                parser.feed(chunk)
                unparsed += len(chunk)
                for event, element in parser.read_events():  # type: ignore[misc]
                    assert isinstance(element, ElementTree.Element)
                    tag = element.tag.rpartition("}")[2]
                    if event == "start":
                        if not parents and tag != "mediawiki":
                            raise CorpusError(f"{name} is XML, but not a MediaWiki dump.")
                        parents.append(element)
                        continue
                    yield tag, parents.pop()
                    unparsed = 0
                    if parents:
                        parents[-1].remove(element)
                if unparsed > limits.PAGE_BYTES:
                    raise LimitError(
                        f"{name} has a page longer than the {limits.PAGE_BYTES:,} bytes allowed."
                    )
            parser.close()
        except ElementTree.ParseError as error:
            raise CorpusError(f"{name} is not a whole MediaWiki dump: {error}.") from error
