"""Progress on stderr."""

from wordkiln.progress import Bar


def progress_bar() -> Bar:
    """A context manager that gives the command line's `Progress`."""
    return Bar()
