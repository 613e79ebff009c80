"""The prose of a wiki's pages, without their markup. Needs the `wiki` extra.

mwparserfromhell's tokenizer finds the structure. Its tree of nodes would take several times as long to build,
so this walks the tokens. Child processes import this module, so it imports little.
"""

import html
import re
from collections.abc import Iterable
from typing import Any

from mwparserfromhell.parser import CTokenizer, tokens, use_c
from mwparserfromhell.parser.tokenizer import Tokenizer

_NOT_PROSE = (
    "ref|references|math|chem|ce|gallery|imagemap|timeline|graph|score|hiero|syntaxhighlight|source|"
    "templatedata|mapframe|maplink|inputbox|includeonly|style|script"
)
_HIDDEN_TAGS = frozenset([*_NOT_PROSE.split("|"), "table"])
_INLINE_TAGS = frozenset(["a", "abbr", "b", "big", "em", "i", "nowiki", "small", "span", "strong", "u"])

# These three spare the tokenizer most of its work. It would drop what they match in any case.
_COMMENT_OR_NOTE = re.compile(
    r"<!--(?:[^-]++|-(?!->))*+(?:-->)?|<ref\b[^<>]*+(?:(?<=/)>|>(?:[^<]++|<(?!/?ref\b))*+</ref\s*>)", re.I
)
_PLAIN_TEMPLATE = re.compile(r"\{\{[^{}]*+\}\}(?:(?!\})|(?=\}\}))")
_PLAIN_LINK = re.compile(r"\[\[(?:[^][|:\n]*+\|)?([^][|:\n]*+)\]\]")

_MOST_UNCLOSED = 100
"""The tokenizer searches the rest of a page for each unclosed mark. With more, it gets a line at a time."""
_OPENING_TAG = re.compile(r"<(?!br\s*>)[a-zA-Z]")

_EMPHASIS = re.compile("'''*")
_TABLE_INDENT = re.compile(r"\n[ :]++(?=\{\|)")
_VARIANTS = re.compile(r"-\{(?:[A-Z]\|)?(?:\s*zh[\w-]*:)?([^;{}]*+)[^{}]*+\}-")
"""The Chinese Wikipedia's choice of script. The first is taken."""
_SWITCH = re.compile(r"__[A-ZÀ-ÞА-Я_]+__")
_STRAY_TAG = re.compile(r"</?[a-zA-Z][^<>\n]*+>")
_BROKEN_MARKUP = ("|", "{|", "!", "{{", "}}")
_MEDIA = re.compile(r":.*\.(?:jpe?g|png|svg|gif|tiff?|webp|og[gav]|webm|pdf|djvu|mid|wav|flac|mp3)$")
_OTHER_WIKI = re.compile(r"(?:[a-z]{2,3}(?:-[a-z-]+)?|simple):")


def prose_of_pages(pages: Iterable[str], hidden_namespaces: frozenset[str]) -> bytes:
    """The paragraphs of all the pages in UTF-8, each ending in a line feed.

    Templates, tables, notes, headings and formulas are dropped. A link leaves its label, unless it leads to
    one of `hidden_namespaces` (in lower case), as files and categories do.
    """
    return "".join([_prose(page, hidden_namespaces) for page in pages]).encode()


def _prose(page: str, hidden_namespaces: frozenset[str]) -> str:
    page = _COMMENT_OR_NOTE.sub("", page)
    for _ in range(2):
        page = _PLAIN_TEMPLATE.sub("", page)
    # Splitting keeps the group, and is faster than a substitution that names it.
    page = "".join(_PLAIN_LINK.split(page))
    page = _TABLE_INDENT.sub("\n", _EMPHASIS.sub("", page))
    pieces = [page]
    if _unclosed_marks(page) > _MOST_UNCLOSED:
        pieces = [line for line in page.split("\n") if _unclosed_marks(line) <= _MOST_UNCLOSED]
    text = "\n".join(_visible(_tokens(piece), hidden_namespaces) for piece in pieces)
    text = _STRAY_TAG.sub(" ", _SWITCH.sub("", "".join(_VARIANTS.split(text))))
    lines = map(str.strip, html.unescape(text).split("\n"))
    return "".join([f"{line}\n" for line in lines if line and not line.startswith(_BROKEN_MARKUP)])


def _unclosed_marks(markup: str) -> int:
    tags = len(_OPENING_TAG.findall(markup)) - markup.count("</") - markup.count("/>")
    brackets = (markup.count(left) - markup.count(right) for left, right in ("[]", "{}"))
    return sum(max(surplus, 0) for surplus in (tags, *brackets))


def _tokens(markup: str) -> list[Any]:
    tokenizer = CTokenizer() if use_c else Tokenizer()
    return tokenizer.tokenize(markup, 0, True)  # Bold and italics are left as text.


_SPELLING = {
    tokens.HTMLEntityStart: "&",
    tokens.HTMLEntityNumeric: "#",
    tokens.HTMLEntityHex: "x",
    tokens.HTMLEntityEnd: ";",
}
_DROPPED = (tokens.TemplateOpen, tokens.ArgumentOpen, tokens.CommentStart, tokens.HeadingStart)
_OPENING = frozenset([*_DROPPED, tokens.WikilinkOpen, tokens.ExternalLinkOpen, tokens.TagOpenOpen])
_CLOSING = frozenset(
    [
        tokens.TemplateClose,
        tokens.ArgumentClose,
        tokens.CommentEnd,
        tokens.HeadingEnd,
        tokens.WikilinkClose,
        tokens.ExternalLinkClose,
        tokens.TagCloseSelfclose,
        tokens.TagCloseClose,
    ]
)
_DIVIDING = frozenset(
    [
        tokens.WikilinkSeparator,
        tokens.ExternalLinkSeparator,
        tokens.TagAttrStart,
        tokens.TagCloseOpen,
        tokens.TagOpenClose,
    ]
)


def _visible(stream: list[Any], hidden_namespaces: frozenset[str]) -> str:
    """What a reader sees of the tokens."""
    pieces: list[str] = []
    # Each open element: its kind, and where in `pieces` each of its parts starts.
    elements: list[tuple[type, list[int]]] = []
    for token in stream:
        kind = type(token)
        if kind is tokens.Text:
            pieces.append(token["text"])
        elif kind in _OPENING:
            elements.append((kind, [len(pieces)]))
        elif kind in _DIVIDING:
            elements[-1][1].append(len(pieces))
        elif kind in _CLOSING:
            opener, starts = elements.pop()
            if opener in _DROPPED:
                del pieces[starts[0] :]
                continue
            parts = ["".join(pieces[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True)]
            if opener is tokens.TagOpenOpen:
                shown = _tag_content(parts[0], parts[-2] if kind is tokens.TagCloseClose else "")
            elif opener is tokens.WikilinkOpen:
                shown = _link_label(parts, hidden_namespaces)
            else:
                shown = "".join(parts[1:])  # An external link's first part is its address.
            pieces[starts[0] :] = [shown]
        elif kind in _SPELLING:
            pieces.append(_SPELLING[kind])
    return "".join(pieces)


def _tag_content(name: str, content: str) -> str:
    name = name.strip().lower()
    if name in _HIDDEN_TAGS:
        return " "
    return content if name in _INLINE_TAGS else f" {content} "


def _link_label(parts: list[str], hidden_namespaces: frozenset[str]) -> str:
    target, *label = parts
    target = target.strip()
    namespace, colon, _ = target.lower().partition(":")
    if (colon and namespace.strip() in hidden_namespaces) or _MEDIA.search(target.lower()):
        return " "
    if label:
        return label[0]
    return "" if _OTHER_WIKI.match(target) else target
