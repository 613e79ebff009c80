"""Every error that wordkiln raises on purpose.

Each also derives from the built-in that gensim raises for the same cause, so old `except` clauses still work.
"""


class WordkilnError(Exception):
    """Bad input or a condition that the user can mend; the message says how."""


class ParameterError(WordkilnError, ValueError):
    """An argument has a value that cannot work."""


class UsageError(WordkilnError, TypeError):
    """An argument is unknown, or of the wrong kind."""


class CorpusError(WordkilnError, ValueError):
    """A corpus cannot be read as it was described."""


class FormatError(WordkilnError, ValueError):
    """A file is damaged or of another format, or a format cannot hold what is to be written."""


class UnsupportedError(FormatError, NotImplementedError):
    """A file is sound, but of a variety that wordkiln does not read."""


class NotAModelError(FormatError, AttributeError):
    """The file holds vectors or a corpus, not a model."""


class LoadOnModelError(UsageError, AttributeError):
    """`load` was called on a model, not on its class."""


class MissingFileError(WordkilnError, FileNotFoundError):
    """An input file does not exist."""


class StorageError(WordkilnError, OSError):
    """A file cannot be read or written."""


class UnknownWordError(WordkilnError, KeyError):
    """A key is not in the vocabulary."""

    def __str__(self) -> str:
        # KeyError would print the message's repr.
        return Exception.__str__(self)


class VocabularyError(WordkilnError, RuntimeError):
    """The vocabulary is empty, or not built yet."""


class TrainingError(WordkilnError, RuntimeError):
    """Training cannot start or go on."""


class DivergenceError(TrainingError):
    """The weights have run away."""


class ClusterError(TrainingError):
    """The cluster cannot be reached, or cannot do the work."""


class WorkerLostError(ClusterError):
    """A worker has gone or is cut off, and its work must be given to others."""


class LimitError(WordkilnError, ValueError):
    """A stated limit is passed."""


class MissingExtraError(WordkilnError, ImportError):
    """A feature needs an extra that is not installed."""


class MissingNameError(WordkilnError, AttributeError):
    """An attribute that gensim has and wordkiln lacks; the message says what to write."""


class MissingModuleError(WordkilnError, ModuleNotFoundError):
    """An import of a part of gensim that wordkiln lacks; the message says what to write."""


class MissingFolderError(StorageError, FileNotFoundError):
    """The folder of an output file does not exist."""


class TruncatedError(FormatError, EOFError):
    """A file ends before its content does."""


class KeyDecodingError(FormatError, UnicodeDecodeError):
    """A key is not text in the given encoding."""

    def __init__(self, message: str) -> None:
        UnicodeDecodeError.__init__(self, "", b"", 0, 0, message)
        self.args = (message,)

    def __str__(self) -> str:
        return Exception.__str__(self)


class EmptyListError(WordkilnError, ZeroDivisionError, ValueError):
    """A list of keys that is to be averaged is empty."""


class SentenceError(CorpusError, TypeError):
    """A row of a corpus is not what a sentence can be made of."""


class UndecodableError(CorpusError, UnicodeError):
    """A file is not in the encoding that it is read with."""


class ColumnError(CorpusError, KeyError):
    """A table's column is not named, or not there."""

    def __str__(self) -> str:
        return Exception.__str__(self)


class NoSuchSourceError(MissingFileError, ValueError):
    """gensim raises ValueError for a missing folder."""


class TokenError(CorpusError, TypeError):
    """A token is of a type that cannot be a key."""


class MissingFontError(WordkilnError, LookupError):
    """No installed font has the letters of a word."""
