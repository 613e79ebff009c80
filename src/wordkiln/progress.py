"""How long jobs report their progress."""


class Progress:
    """Reports nothing; the command line's subclass draws a bar. `advance` is called from any thread."""

    def start(self, stage: str, total: int | None, unit: str) -> None:
        """Begin a stage of `total` units ("words" or "bytes"), which ends the one before."""

    def advance(self, amount: int) -> None:
        """Count `amount` more units of the stage as done."""


SILENT = Progress()
