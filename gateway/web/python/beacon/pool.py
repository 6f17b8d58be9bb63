"""The connections to one node, for threads and for asyncio."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import os
import socket
import ssl
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable

from .link import PROBE, SILENCE, Probe, T, _AsyncLink, _BlockingLink, _Link

CONNECTIONS = 128  # requests in flight to one node, so that 500 agents and their streams fit in 1,024 descriptors
PROBE_PATIENCE = 2.0


@functools.cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


class _Pool(ABC):
    """The connections to one node, which clients share, and the way that their callers wait."""

    def __init__(self, host: str, port: int, secure: bool) -> None:
        self.host, self.port, self.tls = host, port, _tls() if secure else None
        self.idle: list[tuple[_Link, float]] = []
        self.probed = (0.0, True)  # until when the latest probe's verdict stands, and that verdict

    @staticmethod
    @abstractmethod
    def scope() -> object:
        """What a connection must not be shared beyond."""

    @abstractmethod
    async def connect(self, patience: float) -> _Link: ...

    @abstractmethod
    async def enter(self) -> None:
        """Waits until fewer than CONNECTIONS requests are in flight."""

    @abstractmethod
    def leave(self) -> None: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    async def work(self, task: Callable[[], T]) -> T:
        """Runs something slow without holding up other callers."""

    async def open(self, alive: Probe | None) -> _Link:
        link = await self.connect(PROBE + PROBE_PATIENCE if alive else SILENCE)
        link.alive = alive
        return link

    async def glance(self, request: bytes) -> tuple[int, dict[str, str], bytearray]:
        """Asks on a new connection, ahead of any queue, and waits only briefly."""
        with contextlib.closing(await self.connect(PROBE_PATIENCE)) as link:
            link.patience = PROBE_PATIENCE
            return await link.ask(request), link.headers, await link.body()

    async def alive(self, request: bytes) -> bool:
        """Takes any answer as a sign of life. One caller asks for all."""
        if time.monotonic() >= self.probed[0]:
            self.probed, verdict = (time.monotonic() + 2 * PROBE_PATIENCE, True), False
            with contextlib.suppress(OSError):
                verdict = bool(await self.glance(request))
            self.probed = (time.monotonic() + (PROBE / 2 if verdict else 2 * PROBE), verdict)  # all who wait hear of a death
        return self.probed[1]

    async def exchange(self, request: bytes, safe: bool, alive: Probe | None) -> tuple[int, dict[str, str], bytearray]:
        await self.enter()
        link = None
        try:
            link = self.reuse()
            if link and not safe:  # it may have died while idle, and this request gets one try
                link.close()
                link = None
            link = link or await self.open(alive)
            link.alive = alive
            return await link.ask(request), link.headers, await link.body()
        except OSError:
            self.drain()  # the idle ones most likely went the same way
            raise
        finally:
            if link and link.reusable:
                self.idle.append((link, time.monotonic()))
            elif link:
                link.close()
            self.leave()

    def reuse(self) -> _Link | None:
        with contextlib.suppress(IndexError):  # pop is atomic, so threads need no lock
            while True:
                link, since = self.idle.pop()
                if time.monotonic() - since < SILENCE:
                    return link
                link.close()
        return None

    def drain(self) -> None:
        while link := self.reuse():
            link.close()


class _BlockingPool(_Pool):
    def __init__(self, host: str, port: int, secure: bool) -> None:
        super().__init__(host, port, secure)
        self._gate = threading.Semaphore(CONNECTIONS)

    @staticmethod
    def scope() -> object:
        return os.getpid()

    async def connect(self, patience: float) -> _Link:
        plain = socket.create_connection((self.host, self.port), patience)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return _BlockingLink(self.tls.wrap_socket(plain, server_hostname=self.host) if self.tls else plain)

    async def enter(self) -> None:
        self._gate.acquire()

    def leave(self) -> None:
        self._gate.release()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def work(self, task: Callable[[], T]) -> T:
        return task()


class _AsyncPool(_Pool):
    def __init__(self, host: str, port: int, secure: bool) -> None:
        super().__init__(host, port, secure)
        self._gate = asyncio.Semaphore(CONNECTIONS)

    @staticmethod
    def scope() -> object:
        return asyncio.get_running_loop()

    async def connect(self, patience: float) -> _Link:
        connecting = asyncio.get_running_loop().create_connection(_AsyncLink, self.host, self.port, ssl=self.tls)
        try:
            return (await asyncio.wait_for(connecting, patience))[1]
        except asyncio.TimeoutError:
            raise ConnectionError("timed out") from None

    async def enter(self) -> None:
        await self._gate.acquire()

    def leave(self) -> None:
        self._gate.release()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def work(self, task: Callable[[], T]) -> T:
        return await asyncio.to_thread(task)


_pools: weakref.WeakValueDictionary[object, _Pool] = weakref.WeakValueDictionary()
