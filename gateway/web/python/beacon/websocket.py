"""WebSocket frames."""

from __future__ import annotations

import contextlib
import json
import os
from typing import cast

from .encoding import Fields, Json, canonical
from .link import _Link


class AsyncSocket:
    """A WebSocket to the node. Replies come in the order of the requests. It does not reconnect."""

    def __init__(self, link: _Link) -> None:
        self._link = link
        self._message = bytearray()

    async def send(self, message: Fields) -> None:
        self._send_frame(0x1, canonical(message).encode())

    async def receive(self) -> Json:
        """Returns the next reply or delivery, or raises ConnectionError. A cancelled call loses nothing."""
        while True:
            while (frame := self._buffered_frame()) is None:
                await self._link.more()
            first, data = frame
            if first == 0x88:
                self._link.close()
                raise ConnectionError(f"closed with code {int.from_bytes(data[:2], 'big')}: {data[2:].decode()}")
            if first == 0x89:
                self._send_frame(0xA, bytes(data))
            elif not first & 0x8:
                self._message += data
                if first & 0x80:
                    whole, self._message = self._message, bytearray()
                    return cast(Json, json.loads(whole.decode()))

    async def close(self) -> None:
        with contextlib.suppress(OSError):
            self._send_frame(0x8, (1000).to_bytes(2, "big"))
        self._link.close()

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
