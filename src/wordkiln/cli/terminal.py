"""Users' words on a terminal."""


def printable(word: object) -> str:
    """Spell out control characters, so that a word cannot move the cursor or change colours."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(word))
