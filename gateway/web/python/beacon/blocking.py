"""The same, blocking."""

from __future__ import annotations

import functools
from collections.abc import Callable, Coroutine, Generator, Iterable
from typing import TYPE_CHECKING, Any, cast

from .client import AsyncBeacon
from .encoding import Fields, Json
from .files import Path
from .identity import Identity
from .link import T, _finish
from .pool import _BlockingPool
from .stream import Event
from .websocket import AsyncSocket

if TYPE_CHECKING:
    from typing import Concatenate, ParamSpec

    P = ParamSpec("P")


def _blocking(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate[Any, P], T]:
    @functools.wraps(method)
    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _finish(method(self._core, *args, **kwargs))

    return cast("Callable[Concatenate[Any, P], T]", call)


class _BlockingCore(AsyncBeacon):
    _pool_type = _BlockingPool


class Socket:
    """AsyncSocket's methods, blocking, for one thread at a time."""

    def __init__(self, core: AsyncSocket) -> None:
        self._core = core

    send = _blocking(AsyncSocket.send)
    receive = _blocking(AsyncSocket.receive)
    close = _blocking(AsyncSocket.close)


class Beacon:
    """AsyncBeacon's options and methods, blocking. Threads may share one."""

    def __init__(self, base: str | Iterable[str] | None = None, **options: Any) -> None:
        self._core: AsyncBeacon = _BlockingCore(base, **options)

    def __enter__(self) -> Beacon:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @classmethod
    def _around(cls, core: AsyncBeacon) -> Beacon:
        client = cls.__new__(cls)
        client._core = core
        return client

    @classmethod
    def acquire(cls, identity: Identity, entity: Fields, beacon: Fields | None = None, **options: Any) -> tuple[Beacon, Json]:
        core, result = _finish(_BlockingCore.acquire(identity, entity, beacon, **options))
        return cls._around(core), result

    @classmethod
    def auth(cls, identity: Identity, **options: Any) -> tuple[Beacon, Json]:
        core, result = _finish(_BlockingCore.auth(identity, **options))
        return cls._around(core), result

    @classmethod
    def agent(cls, key_file: Path, entity: Fields, beacon: Fields | None = None, **options: Any) -> Beacon:
        return cls._around(_finish(_BlockingCore.agent(key_file, entity, beacon, **options)))

    @property
    def base(self) -> str:
        return self._core.base

    @property
    def identity(self) -> Identity | None:
        return self._core.identity

    @property
    def api_key(self) -> str | None:
        return self._core.api_key

    @api_key.setter
    def api_key(self, key: str | None) -> None:
        self._core.api_key = key

    def stream(self, path: str, *, since: int | None = None, cursor_file: Path | None = None) -> Generator[Event, None, None]:
        events = self._core.stream(path, since=since, cursor_file=cursor_file)
        try:
            while True:
                yield _finish(events.__anext__())
        except StopAsyncIteration:
            return
        finally:
            _finish(events.aclose())

    def socket(self) -> Socket:
        return Socket(_finish(self._core.socket()))

    close = _blocking(AsyncBeacon.close)
    acquire_beacon = _blocking(AsyncBeacon.acquire_beacon)
    me = _blocking(AsyncBeacon.me)
    challenge = _blocking(AsyncBeacon.challenge)
    pulse = _blocking(AsyncBeacon.pulse)
    pulses = _blocking(AsyncBeacon.pulses)
    seal = _blocking(AsyncBeacon.seal)
    inbox = _blocking(AsyncBeacon.inbox)
    emissions = _blocking(AsyncBeacon.emissions)
    channel = _blocking(AsyncBeacon.channel)
    firehose = _blocking(AsyncBeacon.firehose)
    trace = _blocking(AsyncBeacon.trace)
    stream_token = _blocking(AsyncBeacon.stream_token)
    beacon = _blocking(AsyncBeacon.beacon)
    reshape = _blocking(AsyncBeacon.reshape)
    lineage = _blocking(AsyncBeacon.lineage)
    revision = _blocking(AsyncBeacon.revision)
    diff = _blocking(AsyncBeacon.diff)
    verify_lineage = _blocking(AsyncBeacon.verify_lineage)
    card = _blocking(AsyncBeacon.card)
    verify = _blocking(AsyncBeacon.verify)
    discovery = _blocking(AsyncBeacon.discovery)
    server_key = _blocking(AsyncBeacon.server_key)
    limits = _blocking(AsyncBeacon.limits)
    charter = _blocking(AsyncBeacon.charter)
    health = _blocking(AsyncBeacon.health)
    ready = _blocking(AsyncBeacon.ready)
    time = _blocking(AsyncBeacon.time)
    discover = _blocking(AsyncBeacon.discover)
    channels = _blocking(AsyncBeacon.channels)
    harmonics = _blocking(AsyncBeacon.harmonics)
    propose = _blocking(AsyncBeacon.propose)
    proposals = _blocking(AsyncBeacon.proposals)
    proposal = _blocking(AsyncBeacon.proposal)
    endorse = _blocking(AsyncBeacon.endorse)
    comment = _blocking(AsyncBeacon.comment)
    withdraw = _blocking(AsyncBeacon.withdraw)
    request = _blocking(AsyncBeacon.request)
