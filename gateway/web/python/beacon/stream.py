"""A stream's events, and its cursor."""

from __future__ import annotations

import codecs
import contextlib
import json
import os
from collections.abc import AsyncIterator
from typing import Any

from .files import Path, _read_word, _write_private
from .link import _Link

Event = tuple[str, Any]


class _Cursor:
    """How far a stream has got. Its file changes by one write of a fixed width, which a kill cannot tear."""

    def __init__(self, since: int | None, path: Path | None) -> None:
        saved = None if path is None else _read_word(path)
        if saved is not None and not saved.isdigit():
            raise ValueError(f"{path} is not a cursor file")
        self.at = since if saved is None else int(saved)
        self._path, self._durable = path, saved is not None

    def advance(self, seq: int | None) -> None:
        if seq is None:
            return
        self.at = seq
        if self._path is None:
            return
        line = b"%-20d\n" % seq
        if not self._durable:  # to lose the first one would skip pulses; a later one, only repeat them
            _write_private(self._path, line, os.replace)
            self._durable = True
            return
        descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, line)
        finally:
            os.close(descriptor)


async def _events(link: _Link) -> AsyncIterator[tuple[str, int | None, Any]]:
    """Reads Server-Sent Events until the connection ends, in whatever way."""
    name, seq, data, rest, after_cr = "message", None, b"", b"", False
    with contextlib.suppress(OSError):
        while chunk := await link.chunk():
            text = (rest + (chunk.removeprefix(b"\n") if after_cr else chunk)).removeprefix(codecs.BOM_UTF8)
            after_cr = chunk.endswith(b"\r")
            if b"\r" in text:
                text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            *lines, rest = text.split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    data += line[5:]
                elif line.startswith(b"event:"):
                    name = line[6:].strip().decode()
                elif line.startswith(b"id:"):
                    seq = int(line[3:])
                elif not line:
                    if data:
                        yield name, seq, json.loads(data.decode())
                    name, seq, data = "message", None, b""
