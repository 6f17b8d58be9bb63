"""Calls that outlast a failure: when to repeat one, where, and with which API key."""

from __future__ import annotations

import functools
import json
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, cast
from urllib.parse import quote, urlencode

from .encoding import Fields, Json, _present, canonical
from .errors import BeaconError
from .failover import _Address, _Addresses
from .link import Probe, T, _Link, _refusal
from .pool import _AsyncPool, _BlockingPool, _Pool

# Getting a new API key takes these, so a refusal from one of them must not start that again.
_KEYLESS = ("/.well-known/", "/v1/challenge", "/v1/auth", "/v1/acquire")


@functools.lru_cache(maxsize=4096)
def _path(template: str, *names: object) -> str:
    return template.format(*[quote(str(name), safe="") for name in names])


def _query(fields: Fields) -> str:
    text = urlencode({name: int(value) if isinstance(value, bool) else value for name, value in _present(**fields).items()})
    return text and "?" + text


def _backoff(tries: int) -> float:
    return min(0.025 * (1 << min(tries, 8)), 4.0) * random.uniform(0.5, 1)


class _Caller(ABC):
    _pool_type: type[_BlockingPool] | type[_AsyncPool] = _AsyncPool

    def __init__(self, base: str | Iterable[str], pin: str | None, api_key: str | None, patience: float) -> None:
        self._addresses = _Addresses(base, pin, self._pool_type)
        self.api_key, self.patience = api_key, patience
        self._answered = False  # an address that never has may be mistyped, and is not waited for
        self._token_file: str | None = None  # only an agent has one

    @abstractmethod
    async def _renew(self, token_file: str, void: str | None) -> None:
        """Replaces an API key that the node refuses."""

    @property
    def base(self) -> str:
        """The address in use."""
        return self._addresses.current.base

    async def request(self, method: str, path: str, body: Fields | None = None) -> Json:
        """Calls any route. Only a GET is repeated when its outcome is unknown."""
        return await self._json(method, path, "" if body is None else canonical(body), method == "GET")

    async def _get(self, path: str, /, **query: Any) -> Json:
        return await self._json("GET", path + _query(query), "", True)

    async def _settle(self, method: str, path: str, body: Fields, spent: str, recover: Callable[[BeaconError], Coroutine[Any, Any, Json]]) -> Json:
        """Sends a signed change that a cluster takes at most once, since it spends a challenge or a revision.

        The same bytes go to each node, so a copy that a frozen one passes on later is refused too. A repeat is refused
        with the code `spent`, and `recover` then finds the result.
        """
        try:
            return await self._json(method, path, canonical(body), self._addresses.several)
        except BeaconError as error:
            if error.code != spent or not error.repeated:
                raise
            return await recover(error)

    async def _json(self, method: str, path: str, body: str, safe: bool) -> Json:
        reply = await self._persist(path, safe, lambda address: self._exchange(address, method, path, body, safe))
        try:
            return cast(Json, json.loads(reply.decode()))
        except ValueError:
            raise BeaconError("bad_reply", f"{self.base} does not answer as a Beacon node") from None

    async def _persist(self, path: str, safe: bool, attempt: Callable[[_Address], Coroutine[Any, Any, T]], patience: float | None = None) -> T:
        """Repeats an attempt after a refusal that will pass, and, if it is `safe` to repeat, after an unknown outcome."""
        deadline = time.monotonic() + (self.patience if patience is None else patience)
        key, void, lost, renewals, tries = self.api_key, False, False, 0, 0
        while True:
            try:
                if void and self._token_file:
                    await self._renew(self._token_file, key)
                key, void = self.api_key, False
                return await self._reach(attempt, safe)
            except BeaconError as error:
                error.repeated, lost = lost, lost or error.outcome_unknown
                if error.code == "unauthorized" and self._token_file and renewals < 3 and not path.startswith(_KEYLESS):
                    void, renewals = True, renewals + 1
                    continue
                mistyped = not self._answered and tries >= 2
                wait = self._pause(tries, error)
                if not error.may_pass(safe) or mistyped or time.monotonic() + wait > deadline:
                    raise
            tries += 1
            await self._pool().sleep(wait)

    def _pause(self, tries: int, error: BeaconError | None = None) -> float:
        """One node's wish for a pause does not bind the others."""
        if self._addresses.several and not (error and error.status == 429):
            return min(_backoff(tries), 1.0)
        return (error and error.retry_after) or _backoff(tries)

    async def _reach(self, attempt: Callable[[_Address], Coroutine[Any, Any, T]], safe: bool) -> T:
        address = await self._addresses.pick(not safe)
        self._answered |= address.vetted
        try:
            return await attempt(address)
        except OSError as error:
            self._addresses.leave(address)
            raise BeaconError("unreachable", f"no answer from {address.base}: {error}") from error
        except BeaconError as error:
            if error.outcome_unknown:
                self._addresses.leave(address)
            raise

    async def _exchange(self, address: _Address, method: str, path: str, body: str, safe: bool) -> bytearray:
        content = body.encode()
        described = f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n" if method != "GET" else ""
        request = address.head(method, path, self.api_key, described) + content
        status, headers, reply = await address.pool().exchange(request, safe, self._probe(address))
        self._answered = True
        if not 200 <= status < 300:
            raise _refusal(status, headers, reply)
        return reply

    async def _hold(self, address: _Address, path: str, headers: str, expected: int) -> tuple[_Address, _Link]:
        """Opens a connection of its own for a reply that does not end."""
        head = address.head("GET", path, self.api_key, headers)
        link = await address.pool().open(self._probe(address))
        try:
            status = await link.ask(head)
            self._answered = True
            if status != expected or (status == 200 and "event-stream" not in link.headers.get("content-type", "")):
                raise _refusal(status, link.headers, await link.body())
        except BaseException:
            link.close()
            raise
        return address, link

    def _probe(self, address: _Address) -> Probe | None:
        return address.alive if self._addresses.several else None

    def _pool(self) -> _Pool:
        return self._addresses.current.pool()
