"""Finding a user's file, and knowing it again, so that one process reads it once."""

import bz2
import gzip
import hashlib
import lzma
import os
import zlib
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from numass_cobaya.errors import NOT_STORED, NumassError

#: What reading a damaged or cut-off archive raises.
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError)
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class Stamp(NamedTuple):
    """One state of one file: the key of every cache of what was read."""

    typed: str
    path: Path
    size: int
    modified: int
    #: A checksum of its start. Some disks keep whole seconds, in which a loop can rewrite a file.
    opening: int

    def text(self) -> str:
        return self.path.read_text(encoding="utf-8-sig", errors="replace")

    def unpacked(self, mode: str, **options: Any) -> IO[Any]:
        """The open file, decompressed if its name says so."""
        return _OPENERS.get(Path(self.typed).suffix.lower(), open)(self.path, mode, **options)


def as_path(typed: object) -> Path:
    """The path that an option names."""
    if typed is True:
        raise NumassError(f"A path {NOT_STORED}")
    if not isinstance(typed, str | os.PathLike) or not str(typed).strip():
        raise NumassError(f"{typed!r} is not a path. Give the name of one file, as text.")
    return Path(os.path.expanduser(typed))  # noqa: PTH111 (Path's own raises for an unknown user)


def stamp(typed: object, *, megabytes: float = float("inf")) -> Stamp:
    """The present state of a file, which must exist and be no larger than ``megabytes``."""
    path = as_path(typed)
    if not os.path.isfile(path):  # noqa: PTH113 (Path's own raises for a name that is too long)
        raise NumassError(f"There is no file {typed}. Give its path, in full or from {Path.cwd()}.")
    if not os.access(path, os.R_OK):
        raise NumassError(f"You may not read {typed}. Change its permissions.")
    status = path.stat()
    if status.st_size > megabytes * 1e6:
        raise NumassError(
            f"{typed} has {status.st_size / 1e6:.0f} MB, and the limit is {megabytes:g} MB. "
            "Check that it is the right file, or keep fewer rows."
        )
    with path.open("rb") as stream:
        opening = zlib.crc32(stream.read(10**6))
    return Stamp(str(typed), path.resolve(), status.st_size, status.st_mtime_ns, opening)


@lru_cache(maxsize=256)
def sha256(file: Stamp) -> str:
    """The hash of a file's contents."""
    with file.path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def hashes(*files: Stamp) -> dict[str, str]:
    """The hash of each file by its path as typed, which is how a record holds them."""
    return {file.typed: sha256(file) for file in files}
