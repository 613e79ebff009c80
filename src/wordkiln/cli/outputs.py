"""What every command does about its output: check it before the work, and lose nothing after it."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from wordkiln.cli.flags import switch
from wordkiln.errors import DivergenceError, ParameterError, StorageError, WordkilnError
from wordkiln.formats.atomic import check_writable, is_stream
from wordkiln.formats.compression import SUFFIXES, inner_name, is_archive
from wordkiln.formats.compressors import compressor_named
from wordkiln.formats.kinds import KINDS, is_of_kind

if TYPE_CHECKING:
    from wordkiln.vectors import KeyedVectors

may_force = switch("--force", help="Replace the output even if it is a file of another kind.")

SUFFIX_FORMATS = {".vec": "word2vec", ".bin": "word2vec-binary", ".npy": "npy", ".parquet": "parquet"}
"""The export that a name promises. Training writes the whole model under any other name."""

_STDIN, _STDOUT = 0, 1


class Model(Protocol):
    @property
    def wv(self) -> "KeyedVectors": ...

    def save(self, path: Path, /) -> None: ...


def check_output(
    output: Path,
    kind: str,
    *,
    force: bool = False,
    inputs: Iterable[Path | None] = (),
    reads: Callable[[Path], bool] | None = None,
    folder: Path | None = None,
) -> None:
    """Refuse, before any long work, an output that cannot be written or that would destroy something.

    Args:
        kind: What will be written, from `formats.kinds.KINDS`. Only a file of that kind is replaced.
        force: Replace a file of any kind. An input is never replaced.
        inputs: Files that the command reads.
        reads: Says whether its corpus holds a path. Such a command also reads standard input, and prints
            its summary to standard output.
        folder: One that the command will make.
    """
    in_corpus = reads is not None and (reads(output) or _is_same(output, _STDIN))
    if in_corpus or any(_is_same(output, path) for path in inputs if path is not None):
        raise ParameterError(f"{output} is one of the files to read, and would be lost. Give another name.")
    if (reads and _is_same(output, _STDOUT)) or (folder and folder.resolve() == output.resolve()):
        raise ParameterError(f"{output} is where this command writes other things. Give another name.")
    if is_archive(output):
        raise ParameterError(
            f"Cannot write {output}: zip and tar archives are only read. To compress, end the name with "
            f"one of {', '.join(SUFFIXES)}."
        )
    if compressor := compressor_named(output):
        compressor.module()  # This Python may lack it.
    if not (folder and folder.resolve() == output.resolve().parent and not folder.exists()):
        check_writable(output)
    if not force and _holds_data(output) and not is_of_kind(output, kind):
        raise ParameterError(
            f"{output} exists and is not {KINDS[kind].description}, so it was left as it is. "
            "Give another name for the output, or --force to replace it."
        )


def check_export(
    output: Path,
    format: str,
    *,
    force: bool = False,
    inputs: Iterable[Path | None] = (),
    reads: Callable[[Path], bool] | None = None,
    folder: Path | None = None,
) -> list[Path]:
    """`check_output` for each of the files that an export writes, which are returned."""
    from wordkiln.vectors.export import EXPORTS

    export, inputs = EXPORTS[format], list(inputs)
    paths = list(export.paths(output))
    if len(paths) > 1 and is_stream(output) and not output.is_dir():
        raise ParameterError(f"The {format} format is {len(paths)} files, so it cannot go to {output}.")
    for path, kind in zip(paths, export.kinds, strict=True):
        check_output(path, kind, force=force, inputs=inputs, reads=reads, folder=folder)
    return paths


def promised_format(output: Path) -> str | None:
    return SUFFIX_FORMATS.get(Path(inner_name(output)).suffix.lower())


def check_model_output(
    output: Path,
    *,
    force: bool = False,
    inputs: Iterable[Path | None] = (),
    reads: Callable[[Path], bool] | None = None,
    folder: Path | None = None,
    format: str | None = None,
) -> None:
    """`check_output` for what `save_model` will write."""
    if format := format or promised_format(output):
        check_export(output, format, force=force, inputs=inputs, reads=reads, folder=folder)
    else:
        check_output(output, "model", force=force, inputs=inputs, reads=reads, folder=folder)


def save_model(model: Model, output: Path, format: str | None = None) -> None:
    """Write the export that `format` or else the suffix names, or the whole model.

    If that fails, the whole model is saved wherever there is room, and the error says where.
    """
    try:
        if format := format or promised_format(output):
            from wordkiln.vectors.export import EXPORTS

            EXPORTS[format].write(model.wv, output)
        else:
            model.save(output)
    except DivergenceError:
        raise
    except Exception as error:
        cause = str(error) or type(error).__name__
        raise StorageError(f"{cause}\n{_rescue(model, output)}") from error


def _rescue(model: Model, output: Path) -> str:
    name = f"{output.stem[:40]}-rescued-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.kiln"
    beside = Path.cwd if is_stream(output) and not output.is_dir() else lambda: output.parent
    for folder in (beside, Path.cwd, Path.home, lambda: Path(tempfile.gettempdir())):
        with contextlib.suppress(WordkilnError, OSError, RuntimeError):
            path = folder().absolute() / name
            model.save(path)
            return f"The trained model is safe in {path}"
    return "The model could not be saved in the working, home or temporary folder either."


def _holds_data(path: Path) -> bool:
    return not is_stream(path) and path.exists() and path.stat().st_size > 0


def _is_same(path: Path, other: Path | int) -> bool:
    """Whether `path` is the file at another path or descriptor. A device such as /dev/null never is."""
    with contextlib.suppress(OSError):
        return not path.is_char_device() and os.path.samestat(path.stat(), os.stat(other))
    return False
