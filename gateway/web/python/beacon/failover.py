"""Which of several addresses to use, and when to leave it."""

from __future__ import annotations

import json
from collections.abc import Iterable
from urllib.parse import quote, urlsplit

from .errors import _MALFORMED, BeaconError
from .link import _refusal
from .pool import _AsyncPool, _BlockingPool, _Pool, _pools

_DISCOVERY = "/.well-known/beacon.json"


class _Address:
    """One way to the cluster."""

    def __init__(self, base: str, pool_type: type[_BlockingPool] | type[_AsyncPool]) -> None:
        self.base = base.strip().rstrip("/")
        self._url = url = urlsplit(self.base)
        if url.scheme not in ("http", "https") or not url.hostname:
            raise ValueError(f"{self.base!r} is not an http or https URL")
        self.host, port = url.hostname, url.port or (443 if url.scheme == "https" else 80)
        self.name = quote(f"{self.host}_{port}{url.path}", safe="")  # its part in the name of a file
        self.vetted = False  # it showed the cluster's server key, and has not failed since: what comes back may be another node
        self._place, self._pool_type = (self.host, port, url.scheme == "https"), pool_type
        self._held: tuple[object, _Pool] | None = None

    def pool(self) -> _Pool:
        scope = self._pool_type.scope()
        if self._held is None or self._held[0] != scope:
            self._held = scope, _pools.setdefault((scope, self._place), self._pool_type(*self._place))
        return self._held[1]

    def head(self, method: str, path: str, key: str | None = None, headers: str = "") -> bytes:
        if not path.startswith("/") or " " in path or not f"{method}{path}{key}".isprintable():
            raise ValueError("a path must begin with a slash, and neither it nor the API key can hold a space or a line break")
        bearer = f"Authorization: Bearer {key}\r\n" if key else ""
        start = f"{method} {self._url.path}{path} HTTP/1.1\r\nHost: {self._url.netloc}\r\nUser-Agent: beacon.py\r\n"
        return f"{start}{bearer}{headers}\r\n".encode()

    async def alive(self) -> bool:
        return await self.pool().alive(self.head("GET", "/healthz"))


class _Addresses:
    """A client's addresses, and which is in use. With one, there is nothing to check and nowhere to go."""

    def __init__(self, bases: str | Iterable[str], pin: str | None, pool_type: type[_BlockingPool] | type[_AsyncPool]) -> None:
        listed = bases if isinstance(bases, str) else ",".join(bases)
        self.all = [_Address(base, pool_type) for base in listed.split(",") if base.strip()]
        if not self.all:
            raise ValueError("there must be at least one http or https URL")
        self.current, self.several, self.pin = self.all[0], len(self.all) > 1, pin

    def leave(self, address: _Address) -> None:
        """Moves on from an address that failed. Calls that fail together move on once."""
        address.vetted = False
        if self.current is address:
            self.current = self.all[(self.all.index(address) + 1) % len(self.all)]

    async def pick(self, afresh: bool) -> _Address:
        """Returns an address that may be given the API key. A request that gets one try has it checked `afresh`."""
        causes = []
        for _ in self.all:
            address = self.current
            if not self.several or (address.vetted and not afresh):
                return address
            try:
                return await self._vet(address)
            except (OSError, BeaconError) as cause:
                causes.append(f"{address.base}: {cause}")
                self.leave(address)
        error = BeaconError("unreachable", "; ".join(causes))
        error.unsent = True
        raise error

    async def _vet(self, address: _Address) -> _Address:
        status, headers, reply = await address.pool().glance(address.head("GET", _DISCOVERY))
        if status != 200:
            raise _refusal(status, headers, reply)
        try:
            key = json.loads(reply)["server_key"]["public_key"]
        except _MALFORMED:
            raise ConnectionError("it does not answer as a Beacon node") from None
        self.pin = self.pin or key
        if key != self.pin:
            raise ConnectionError("it has another server key, so it is not a node of this cluster")
        address.vetted = True
        return address
