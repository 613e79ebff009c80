import bz2
import gzip
import io
import os
import re
import sys
from xml.sax.saxutils import escape

import psutil
import pytest
from gensim.test.utils import datapath
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln import WordkilnError
from wordkiln._core.processes import map_in_processes
from wordkiln.corpus import Corpus, limits
from wordkiln.documents import Reading
from wordkiln.errors import CorpusError, LimitError, MissingExtraError
from wordkiln.formats.wikitext import prose_of_pages

ENGLISH = datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2")
SEEN = {
    "'''''bold''''' ''and'' b": "bold and b",
    "[[Fern]]s [[Moss|mosses]] [[a: b]] [[w:x|label]]": "Ferns mosses a: b label",
    "a{{t|x={{u|{{v|{{{1}}}|{b}}}}}|[[y]]}} b": "a b",
    '<ref name="x/y">note {{cite}}</ref>a<ref name=z /> b<REF>c</REF>': "a b",
    "a<!-- [[hidden]] - --> b": "a b",
    "[[File:x.jpg|thumb|A [[caption]]]]a [[Bild:y.PNG|mini|z]] [[Category:C|key]][[de:Farn]]": "a",
    "[https://example.org/x a label] https://example.org/y [https://example.org/z]": "a label",
    "\n== Heading ==\n* one\n# two": "one two",
    '\n:{| class="wikitable"\n! h\n|-\n| cell\n|}\na': "a",
    "a<br/>b <small>c</small> <math>x^{2}</math> <div style='x'>d</div>": "a b c d",
    "A&amp;B&nbsp;&#233;&#xE9; __TOC__ -{zh-hans:计算机;zh-hant:電腦}-": "A&B éé 计算机",
}


def seen(markup):
    return prose_of_pages([markup], frozenset(["file", "category"])).decode().split()


def page(title, *texts, more="<ns>0</ns>"):
    revisions = "".join(f"<revision><text>{escape(text)}</text></revision>" for text in texts)
    return f"<page><title>{title}</title>{more}{revisions}</page>"


def dump(*pages):
    names = '<namespace key="1">Diskussion</namespace><namespace key="14">Kategorie</namespace>'
    start = '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">'
    return (
        f"{start}<siteinfo><namespaces>{names}</namespaces></siteinfo>{''.join(pages)}</mediawiki>".encode()
    )


@pytest.mark.parametrize("markup", SEEN)
def test_only_what_a_reader_sees_is_left(markup):
    assert seen(markup) == SEEN[markup].split()


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from(list(SEEN)), max_size=6))
def test_markup_does_not_reach_into_its_neighbours(pieces):
    assert seen(" x ".join(pieces)) == " x ".join(map(SEEN.get, pieces)).split()


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*"[]{}|<>/=&;'\n :*", "[[", "]]", "{{", "}}", "{|", "|}", "<b>", "</b>", "a"]))
)
def test_broken_markup_never_takes_other_pages_with_it(marks):
    lines = prose_of_pages(["first", "".join(marks), "last"], frozenset()).splitlines()
    assert (lines[0], lines[-1]) == (b"first", b"last")


@pytest.mark.parametrize("mark", ["{{a|", "<a ", "[[a|"])
def test_a_line_of_marks_that_never_close_is_left_out(mark):
    assert seen(f"[[a]]\n{mark * 500}\n<small>b") == ["a", "b"]


def test_only_the_last_text_of_articles_is_read(write):
    content = dump(
        page("Farn", "old", "Ferns, like [[shade]].\n\nTwo[[Kategorie:Pflanze|Farn]]"),
        page("Diskussion:Farn", "talk", more="<ns>1</ns>"),
        page("Diskussion:Moos", "talk", more=""),
        page("Farne", "#WEITERLEITUNG [[Farn]]", more='<ns>0</ns><redirect title="Farn"/>'),
        page("Moos", "moss"),
    )
    expected = [["Ferns", "like", "shade"], ["Two"], ["moss"]]
    streams = bz2.compress(content[:200]) + bz2.compress(content[200:])
    for path in (
        write("a.xml", content),
        write("a.xml-p1p9.bz2", streams),
        write("a.gz", gzip.compress(content)),
    ):
        assert list(Corpus(path)) == expected
    assert list(Corpus(io.BytesIO(streams), tokenize="words")) == expected
    assert list(Corpus(path, nrows=1)) == expected[:2]
    assert Reading.of(path) == Reading("words")


def test_wikipedia_gives_clean_words_on_any_number_of_cores():
    children = psutil.Process().children()
    corpus = Corpus(ENGLISH, tokenize="whitespace", nrows=70).encoded(workers=2)
    assert psutil.Process().children() == children
    assert next(iter(corpus))[:5] == ["Anarchism", "is", "a", "political", "philosophy"]
    assert not [word for word in corpus.words() if re.search(r"\{\{|\[\[|\]\]|</?ref|''|&\w+;|https?:", word)]
    alone = Corpus(ENGLISH, tokenize="whitespace", nrows=70).encoded(workers=1)
    assert corpus.fingerprint() == alone.fingerprint()


def test_a_dump_in_utf_16_and_another_language():
    words = Corpus(datapath("bgwiki-latest-pages-articles-shortened.xml.bz2")).encoded().words()
    assert words[:2] == ["Григорианският", "календар"] and "Категория" not in words


def test_a_download_that_stopped_is_refused(write):
    content = dump(page("A", "a b"))
    for path in (write("a.xml", content[:-20]), write("a.bz2", bz2.compress(content[:-20]) + b"BZh91AY&SY")):
        with pytest.raises(WordkilnError, match="not a whole"):
            list(Corpus(path))
    with pytest.raises(CorpusError, match="not a MediaWiki dump"):
        list(Corpus(write("b.xml", "<html></html>"), format="mediawiki"))


def test_a_page_has_a_limit(write, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_BYTES", 1000)
    with pytest.raises(LimitError, match="page longer"):
        list(Corpus(write("a.xml", dump(page("A", "a " * 2**21)))))


def test_the_extra_is_named(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "mwparserfromhell", None)
    with pytest.raises(MissingExtraError, match="wiki"):
        list(Corpus(write("a.xml", dump(page("A", "a")))))


def test_calls_run_in_other_processes_and_their_errors_are_raised_here(monkeypatch):
    for module in ("processes", "parallel"):
        monkeypatch.setattr(f"wordkiln._core.{module}.available_cores", lambda: 2)
    with map_in_processes(os.getpid, [()] * 12, 2) as results:
        assert set(results) - {os.getpid()}
    with pytest.raises(ValueError, match="'x'"), map_in_processes(int, list("1234x6"), 2) as results:
        list(results)
