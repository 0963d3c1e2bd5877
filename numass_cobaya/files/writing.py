"""Writing files without losing any."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from numass_cobaya.errors import NumassError, explain

PathLike = str | os.PathLike[str]

_SCRATCH = ".partial-"


def check_writable(path: PathLike, *, overwrite: bool = False) -> Path:
    """Refuse, before any work is done, a file that exists or cannot be made."""
    path = Path(path)
    if path.is_dir():
        raise NumassError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():
        raise NumassError(f"{path} is a device or a pipe. Give the name of an ordinary file.")
    if path.exists() and not overwrite:
        raise NumassError(f"{path} exists. Choose another name, or replace it with --force.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise NumassError(f"Cannot write {path}: {folder} is not a writable folder. Use another.")
    return path


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch file that becomes ``path`` only once it is whole.

    An interruption or a full disk leaves whatever was at ``path`` as it was.
    """
    path = Path(path)
    if path.name.startswith(_SCRATCH):
        # One of several that `replacing_all` is already looking after.
        yield path
        return
    with replacing_all([path]) as scratches:
        yield scratches[path]


@contextmanager
def replacing_all(
    paths: Iterable[Path], *, stale: Iterable[Path] = ()
) -> Iterator[dict[Path, Path]]:
    """A scratch file for each path, so that old and new files of one result are never mixed.

    They take their places, and the ``stale`` files go, only once all are whole.
    """
    # The end of a name gives the format, and all of it might be too long.
    scratches = {
        path: path.with_name(f"{_SCRATCH}{os.getpid()}-{number}-{path.name[-50:]}")
        for number, path in enumerate(paths)
    }
    outdated = set(stale).difference(scratches)

    def move_in() -> None:
        for path, scratch in scratches.items():
            if scratch.exists():
                scratch.replace(path)
        for path in outdated:
            path.unlink(missing_ok=True)

    try:
        for path in scratches:
            path.parent.mkdir(parents=True, exist_ok=True)
        yield scratches
        try:
            move_in()
        except KeyboardInterrupt:
            move_in()
            raise
    except OSError as error:
        first, *others = scratches
        named = f"{first} and {len(others)} more" if others else first
        raise NumassError(f"Cannot write {named}: {explain(error)}") from error
    finally:
        for scratch in scratches.values():
            with suppress(OSError):
                scratch.unlink()


@contextmanager
def on_disk(write: Callable[[str], object], name: str) -> Iterator[str]:
    """A path to which something in memory is written, so that the reader of files serves for it.

    Errors call it ``name``.
    """
    with TemporaryDirectory() as folder:
        try:
            write(path := str(Path(folder, "copy")))
            yield path
        except NumassError as error:
            raise NumassError(str(error).replace(path, name)) from None


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, all of it or none."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
