"""Users' words, and figures, on a terminal."""


def printable(word: object) -> str:
    """Spell out control characters, so that a word cannot move the cursor or change colours."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(word))


def rough(amount: float) -> str:
    return f"{amount / 1e6:.1f}M" if amount >= 1e6 else f"{amount:,.0f}"
