"""One connection. HTTP/1.1 is by hand, since asyncio has none, and http.client costs more than all the rest of a pulse."""

from __future__ import annotations

import asyncio
import contextlib
import json
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypeVar, cast

from .errors import _MALFORMED, BeaconError

T = TypeVar("T")
Probe = Callable[[], Coroutine[Any, Any, bool]]

SILENCE = 65.0  # seconds without a byte before a connection counts as lost: three heartbeats
PROBE = 1.0  # seconds of waiting, before a client with other addresses asks its node for a sign of life


def _finish(coroutine: Any) -> Any:
    """Runs a coroutine that waits only on blocking links, and so never suspends."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        return done.value
    raise AssertionError("a blocking call suspended")


class _Link(ABC):
    """One connection, and the reply that is being read from it. Every failure is an OSError."""

    def __init__(self) -> None:
        self.buffer = bytearray()
        self.headers: dict[str, str] = {}
        self.reusable = False
        self.patience = SILENCE
        self.alive: Probe | None = None  # asked while the link waits, since a frozen node keeps its connections open

    @abstractmethod
    def send(self, data: bytes) -> None: ...

    @abstractmethod
    async def fill(self) -> bool:
        """Adds to the buffer, or returns False at the end of the input."""

    @abstractmethod
    def close(self) -> None: ...

    async def more(self) -> None:
        if not await self.fill():
            raise ConnectionError("the connection closed")

    async def take(self, size: int) -> bytearray:
        while len(self.buffer) < size:
            await self.more()
        taken = self.buffer[:size]
        del self.buffer[:size]
        return taken

    async def until(self, mark: bytes) -> str:
        while (end := self.buffer.find(mark)) < 0:
            if len(self.buffer) > 1 << 16:
                raise ConnectionError("the reply is not HTTP")
            await self.more()
        return (await self.take(end + len(mark)))[:end].decode("latin-1")

    async def ask(self, request: bytes) -> int:
        """Sends a request, and reads the head of its reply."""
        self.reusable = False
        self.send(request)
        first, *lines = (await self.until(b"\r\n\r\n")).lower().split("\r\n")
        self.headers = {name: value.strip() for name, _, value in [line.partition(":") for line in lines]}
        return _number(first[9:12], 10)

    async def chunk(self) -> bytearray:
        """The next part of a body that has no stated length, which is empty at its end."""
        if "transfer-encoding" not in self.headers:
            self.headers["connection"] = "close"
            if not self.buffer:
                await self.fill()
            return await self.take(len(self.buffer))
        size = _number((await self.until(b"\r\n")).partition(";")[0], 16)
        data = await self.take(size)
        while await self.until(b"\r\n"):
            pass  # a trailer
        return data

    async def body(self) -> bytearray:
        if "content-length" in self.headers:
            whole = await self.take(_number(self.headers["content-length"], 10))
        else:
            whole = bytearray()
            while part := await self.chunk():
                whole += part
        self.reusable = self.headers.get("connection") != "close"
        return whole


def _number(text: str, base: int) -> int:
    try:
        return abs(int(text, base))
    except ValueError:
        raise ConnectionError("the reply is not HTTP") from None


class _BlockingLink(_Link):
    def __init__(self, connected: socket.socket) -> None:
        super().__init__()
        self._socket = connected

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._patiently(self._socket.send, rest) :]

    def _patiently(self, operation: Callable[[Any], T], argument: object) -> T:
        step, deadline = PROBE if self.alive else self.patience, time.monotonic() + self.patience
        if self._socket.gettimeout() != step:
            self._socket.settimeout(step)
        while True:
            try:
                return operation(argument)
            except socket.timeout:
                if not self.alive or time.monotonic() > deadline or not _finish(self.alive()):
                    raise

    async def fill(self) -> bool:
        data = self._patiently(self._socket.recv, 1 << 16)
        self.buffer += data
        return bool(data)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # wakes a thread that is reading
        self._socket.close()


class _AsyncLink(_Link, asyncio.Protocol):
    def __init__(self) -> None:
        super().__init__()
        self._waiter: asyncio.Future[None] | None = None
        self._ended = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        if len(self.buffer) > 1 << 20:  # a slow reader's backlog stays on the node
            self._transport.pause_reading()
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended = True
        self._wake()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def send(self, data: bytes) -> None:
        if self._ended:
            raise ConnectionError("the connection closed")
        self._transport.write(data)

    async def fill(self) -> bool:
        if self._ended:
            return False
        loop, before = asyncio.get_running_loop(), len(self.buffer)
        self._transport.resume_reading()
        self._waiter = loop.create_future()
        watchdog = loop.call_later(self.patience, self.close)
        try:
            while self.alive and not (await asyncio.wait([self._waiter], timeout=PROBE))[0]:
                if not await self.alive() and not self._waiter.done():
                    self.close()
            await self._waiter
        finally:
            watchdog.cancel()
        return len(self.buffer) > before

    def close(self) -> None:
        if not self._ended:
            self._transport.abort()


def _refusal(status: int, headers: Mapping[str, str], body: bytearray) -> BeaconError:
    try:
        said = json.loads(body)["error"]
        error = BeaconError(said["code"], said["message"], status)
        error.detail, error.hint = said.get("detail", {}), said.get("hint", "")
    except _MALFORMED:
        error = BeaconError("bad_reply", f"status {status} is not a Beacon node's answer, and no redirect is followed", status)
    if headers.get("retry-after", "").isdecimal():
        error.retry_after = float(headers["retry-after"])
    return error
