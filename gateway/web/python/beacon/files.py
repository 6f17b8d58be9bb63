"""Private files."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable
from typing import Union

Path = Union[str, os.PathLike[str]]


def _write_private(path: Path, content: bytes, put: Callable[[str, Path], None]) -> None:
    """Puts a whole file in place, durably and with mode 0600. `put` is os.replace, or os.link to overwrite nothing."""
    folder = os.path.dirname(os.path.abspath(path))
    os.makedirs(folder, 0o700, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=folder, prefix=".beacon-")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        put(draft, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _read_word(path: Path) -> str | None:
    try:
        with open(path, encoding="ascii") as file:
            return file.read().strip() or None
    except FileNotFoundError:
        return None


def _write_word(path: Path, word: str | None) -> None:
    _write_private(path, f"{word}\n".encode(), os.replace)
