"""WebSocket frames."""

from __future__ import annotations

import contextlib
import json
import os
from typing import cast

from .encoding import Fields, Json, canonical
from .link import _Link
from .pool import _Pool

GOODBYE_PATIENCE = 10.0  # seconds of silence


class AsyncSocket:
    """A WebSocket to the node. Replies come in the order of the requests. It does not reconnect."""

    def __init__(self, link: _Link, pool: _Pool) -> None:
        self._link, self._pool = link, pool
        self._message = bytearray()
        self._receiving = self._closing = False

    async def send(self, message: Fields) -> None:
        self._send_frame(0x1, canonical(message).encode())

    async def receive(self) -> Json:
        """Returns the next reply or delivery, or raises ConnectionError. A cancelled call loses nothing."""
        if self._closing:
            raise ConnectionError("the connection closed")
        self._receiving = True
        try:
            return await self._next()
        finally:
            self._receiving = False

    async def close(self) -> None:
        """Waits for the node's goodbye: to hang up with replies unread would lose what it has yet to read."""
        if self._closing:
            return
        self._link.patience = GOODBYE_PATIENCE
        with contextlib.closing(self._link), contextlib.suppress(OSError):
            self._say_goodbye()
            while self._receiving:  # in another task, which gets one more message or the end
                await self._pool.sleep(0.01)
            while True:
                await self._next()

    def _say_goodbye(self) -> None:
        if not self._closing:
            self._closing = True
            self._send_frame(0x8, (1000).to_bytes(2, "big"))

    async def _next(self) -> Json:
        while True:
            while (frame := self._buffered_frame()) is None:
                await self._link.more()
            first, data = frame
            if first == 0x88:
                with contextlib.closing(self._link), contextlib.suppress(OSError):
                    self._say_goodbye()
                raise ConnectionError(f"closed with code {int.from_bytes(data[:2], 'big') or 1005}: {data[2:].decode()}")
            if first == 0x89:
                self._send_frame(0xA, bytes(data))
            elif not first & 0x8:
                self._message += data
                if first & 0x80:
                    whole, self._message = self._message, bytearray()
                    return cast(Json, json.loads(whole.decode()))

    def _buffered_frame(self) -> tuple[int, bytearray] | None:
        buffer = self._link.buffer
        if len(buffer) < 2:
            return None
        start = {126: 4, 127: 10}.get(buffer[1], 2)
        end = start + (buffer[1] if start == 2 else int.from_bytes(buffer[2:start], "big"))
        if len(buffer) < end:
            return None
        frame = buffer[0], buffer[start:end]
        del buffer[:end]
        return frame

    def _send_frame(self, opcode: int, data: bytes) -> None:
        size, mask = len(data), os.urandom(4)
        mark, width = (size, 0) if size < 126 else (126, 2) if size < 1 << 16 else (127, 8)
        head = bytes([0x80 | opcode, 0x80 | mark]) + (size.to_bytes(width, "big") if width else b"")
        masked = int.from_bytes(data, "little") ^ int.from_bytes((mask * (size // 4 + 1))[:size], "little")
        self._link.send(head + mask + masked.to_bytes(size, "little"))
