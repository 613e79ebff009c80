"""Users' words, and figures, on a terminal."""

import json
import sys


def printable(word: object) -> str:
    """Spell out control characters, so that a word cannot move the cursor or change colours."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(word))


def print_json(value: object, indent: int | None = None) -> None:
    """Chinese stays legible, and nothing reaches a terminal that could steer it."""
    text = json.dumps(value, indent=indent, ensure_ascii=(sys.stdout.encoding or "").lower() != "utf-8")
    print("".join(char if char.isprintable() or char == "\n" else json.dumps(char)[1:-1] for char in text))


def rough(amount: float) -> str:
    return f"{amount / 1e6:.1f}M" if amount >= 1e6 else f"{amount:,.0f}"
