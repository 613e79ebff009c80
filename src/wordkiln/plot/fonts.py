"""Find installed fonts that have the labels' characters."""

import contextlib
from collections.abc import Iterator

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from wordkiln.errors import WordkilnError

_BASE = "DejaVu Sans"  # It comes with matplotlib.
_PREFERRED = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Microsoft YaHei", "WenQuanYi", "Noto Sans")


class MissingFontError(WordkilnError, LookupError):
    """No installed font has the letters of a word."""


def fit_fonts(texts: list[str]) -> tuple[list[str], list[str]]:
    """The font families to use, and `texts` with control characters and undrawable symbols spelled out."""
    characters = set("".join(texts))
    missing = {char for char in characters if char.isprintable()}
    families = []
    for family, path in _installed():
        with contextlib.suppress(OSError, RuntimeError):  # A font that was removed, or is damaged.
            font = FT2Font(path)
            drawn = {char for char in missing if font.get_char_index(ord(char))}
            if family == _BASE or (drawn and font.scalable):
                families.append(family)
                missing -= drawn
        if not missing:
            break
    for text in texts:
        if any(char in missing and char.isalpha() for char in text):
            raise MissingFontError(
                f"No installed font can draw {text!r}. Install Noto Sans CJK for Chinese, Japanese and "
                "Korean (apt install fonts-noto-cjk), or Noto Sans for other scripts (fonts-noto-core). "
                "An .html plot uses the browser's fonts instead."
            )
    spelled = {
        ord(char): ascii(char)[1:-1] for char in characters if char in missing or not char.isprintable()
    }
    return list(dict.fromkeys(families)), [text.translate(spelled) for text in texts]


def _installed() -> Iterator[tuple[str, str]]:
    manager = font_manager.fontManager
    yield _BASE, str(manager.findfont(_BASE))
    # matplotlib lists the system's fonts once and for all, so it misses one installed on our advice.
    for path in sorted(set(font_manager.findSystemFonts()) - {entry.fname for entry in manager.ttflist}):
        with contextlib.suppress(OSError, RuntimeError):
            manager.addfont(path)
    # "Last Resort" has a placeholder box for every character.
    usable = [
        e
        for e in manager.ttflist
        if e.style == "normal" and "lastresort" not in e.name.lower().replace(" ", "")
    ]
    files = {entry.name: entry.fname for entry in usable}
    for family in sorted(
        files, key=lambda name: ([not name.startswith(start) for start in _PREFERRED], name)
    ):
        yield family, files[family]
