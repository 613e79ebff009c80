"""Find installed fonts that have the labels' characters."""

import contextlib
from collections.abc import Iterator

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from wordkiln.errors import MissingFontError

_BASE = "DejaVu Sans"  # It comes with matplotlib.
_PREFERRED = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Microsoft YaHei", "WenQuanYi", "Noto Sans")


def fit_fonts(texts: list[str]) -> tuple[list[str], list[str]]:
    """The font families to use, and `texts` with control characters and undrawable symbols spelled out."""
    characters = set("".join(texts))
    missing = {char for char in characters if char.isprintable()}
    families = [_BASE]
    for path in _installed():
        with contextlib.suppress(OSError, RuntimeError):  # A font that was removed, or is damaged.
            font = FT2Font(path)
            if drawn := _drawable(font, missing):
                # matplotlib finds fonts by name in one global list, so only a font that is needed joins it.
                if path not in _listed():
                    font_manager.fontManager.addfont(path)
                families.append(font.family_name)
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


def _installed() -> Iterator[str]:
    """The files of upright fonts, best first."""
    manager = font_manager.fontManager
    yield str(manager.findfont(_BASE))
    files = {entry.name: entry.fname for entry in manager.ttflist if entry.style == "normal"}
    for family in sorted(
        files, key=lambda name: ([not name.startswith(start) for start in _PREFERRED], name)
    ):
        yield files[family]
    # matplotlib lists the system's fonts once and for all, so it misses one installed on our advice.
    yield from sorted(set(font_manager.findSystemFonts()) - _listed())


def _listed() -> set[str]:
    return {entry.fname for entry in font_manager.fontManager.ttflist}


def _drawable(font: FT2Font, characters: set[str]) -> set[str]:
    # "Last Resort" has a placeholder box for every character.
    if not font.scalable or "lastresort" in font.family_name.lower().replace(" ", ""):
        return set()
    return {char for char in characters if font.get_char_index(ord(char))}
