"""The protocol's operations, as coroutines."""

from __future__ import annotations

import base64
import functools
import hashlib
import ipaddress
import json
import os
import time
from collections.abc import AsyncGenerator, Iterable
from typing import Any, cast
from urllib.parse import urlsplit

from .caller import _Caller, _path
from .encoding import Fields, Json, _copy, _present, _sha256, _string, canonical, digest
from .errors import BeaconError
from .failover import _DISCOVERY, _Address
from .files import Path, _read_word, _write_word
from .identity import Identity, solve
from .lease import _holding, _take
from .link import _Link
from .stream import Event, _Cursor, _events
from .websocket import AsyncSocket

# The node that served this file.
HOME = {"url": "http://127.0.0.1:8080", "domain": ""}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class AsyncBeacon(_Caller):
    """One entity's client on asyncio. Each method returns the node's reply as a dict, or raises BeaconError.

    `base` is the node's URL, or several of one cluster; each must then show the server key `pin`, or that of the first
    to answer. `domain` must be stated unless this file came from `base`, or the node's domain is a host in `base`, or
    all of those are loopback. `patience` is for how many seconds a call may be retried.
    """

    def __init__(
        self,
        base: str | Iterable[str] | None = None,
        *,
        pin: str | None = None,
        api_key: str | None = None,
        identity: Identity | None = None,
        domain: str | None = None,
        invite: str | None = None,
        patience: float = 90,
    ) -> None:
        super().__init__(HOME["url"] if base is None or base == "" else base, pin, api_key, patience)
        self.identity = identity
        self._domain = domain or (HOME["domain"] if any(address.base == HOME["url"] for address in self._addresses.all) else "")
        self._invite = invite
        self._ids: dict[str, str] = {}  # of beacons, by handle
        self._streams: set[_Link] = set()
        self._closed = False
        self._key_file = ""  # only an agent has one
        self._declared: Json | None = None  # what an agent that is starting would acquire

    async def __aenter__(self) -> AsyncBeacon:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Ends this client's streams, and closes idle connections."""
        self._closed = True
        for link in list(self._streams):
            link.close()
        for address in self._addresses.all:
            address.pool().drain()

    # Identity

    @classmethod
    async def acquire(cls, identity: Identity, entity: Fields, beacon: Fields | None = None, **options: Any) -> tuple[AsyncBeacon, Json]:
        """Makes an entity and its first beacon, which accepts the node's charter. `options` are the constructor's."""
        client = cls(identity=identity, **options)
        return client, await client._acquire(_present(entity=entity, beacon=beacon))

    @classmethod
    async def auth(cls, identity: Identity, **options: Any) -> tuple[AsyncBeacon, Json]:
        """Gets a new API key. The old one stops working, for every process that has it."""
        client = cls(identity=identity, **options)
        return client, await client._login()

    @classmethod
    async def agent(cls, key_file: Path, entity: Fields, beacon: Fields | None = None, **options: Any) -> AsyncBeacon:
        """Acquires the first time, and afterwards reuses the API key beside `key_file`, logging in only when it is void."""
        client = cls(**options)
        client.identity = await client._pool().work(lambda: Identity.load_or_create(key_file))
        addresses, stem = client._addresses, os.fspath(key_file)
        client._key_file = stem
        pins = {file: _read_word(file) for file in [f"{stem}.{address.name}.server" for address in addresses.all if addresses.several]}
        addresses.pin = addresses.pin or next(filter(None, pins.values()), None)
        client._answered = any(pins.values())  # in an earlier run, so the node is down and its address not mistyped
        # The file is named for its issuer, so that an API key goes to no other.
        client._token_file = await client._shared_token() if addresses.several else f"{stem}.{addresses.current.name}.token"
        client.api_key = _read_word(client._token_file)
        client._answered |= client.api_key is not None
        client._declared = _present(entity=entity, beacon=beacon)
        await client.me()
        client._declared = None
        for file, pinned in pins.items():
            if pinned != addresses.pin:
                await client._pool().work(functools.partial(_write_word, file, addresses.pin))
        return client

    async def acquire_beacon(self, beacon: Fields, fork_of: str | None = None, reason: str | None = None) -> Json:
        """Makes another beacon, or a fork."""
        proof = await self._prove("beacon", _present(beacon=beacon, fork_of=fork_of))
        body = _present(**proof, reason=reason)
        return self._granted(await self._settle("POST", "/v1/beacons", body, "bad_challenge", lambda error: self._made(beacon["handle"], error)))

    async def _made(self, handle: str, otherwise: BeaconError) -> Json:
        """Finds the beacon that a request made, whose reply was lost."""
        for own in (await self.me())["beacons"]:
            if own["handle"] == handle:
                return {"beacon": own}
        raise otherwise

    async def me(self) -> Json:
        reply = await self.request("GET", "/v1/me")
        self._ids.update({b["handle"]: b["id"] for b in reply["beacons"]})
        return reply

    async def challenge(self, purpose: str) -> Json:
        return await self._get("/v1/challenge", purpose=purpose)

    async def _signer(self) -> Identity:
        """Also settles the domain. To take any that a server names would let it pass on another's challenge."""
        if self.identity is None:
            raise ValueError("this needs the entity's identity")
        if not self._domain:
            named, hosts = (await self.discovery())["domain"], [address.host for address in self._addresses.all]
            if named.lower() not in hosts and not all(map(_is_loopback, hosts)):
                raise BeaconError("bad_domain", f"{self._addresses.current.host} says that its domain is {named!r}; if you expect that, state it")
            self._domain = named
        return self.identity

    async def _prove(self, purpose: str, declared: Json) -> Json:
        declared, identity = _copy(declared), await self._signer()
        challenge = await self.challenge(purpose)
        nonce = challenge["nonce"]
        solution = await self._pool().work(lambda: solve(nonce, identity.pubkey, challenge["difficulty"]))
        signature = identity.sign(f"{self._domain}|{purpose}|{nonce}|{solution}|{digest(declared)}")
        return {**declared, "challenge": {"nonce": nonce, "solution": solution}, "signature": signature}

    async def _acquire(self, declared: Json) -> Json:
        async def recover(error: BeaconError) -> Json:
            handle = declared.get("beacon", {}).get("handle") or declared["entity"]["handle"]
            return {**await self._login(), **await self._made(handle, error)}

        body = _present(pubkey=(await self._signer()).pubkey, accept_charter=True, invite=self._invite)
        body.update(await self._prove("acquire", declared))
        return self._granted(await self._settle("POST", "/v1/acquire", body, "bad_challenge", recover))

    async def _login(self) -> Json:
        identity = await self._signer()
        nonce = (await self.challenge("auth"))["nonce"]
        body = {"pubkey": identity.pubkey, "challenge": {"nonce": nonce}, "signature": identity.sign(f"{self._domain}|auth|{nonce}")}
        return self._granted(await self._settle("POST", "/v1/auth", body, "bad_challenge", lambda _: self._login()))

    def _granted(self, reply: Json) -> Json:
        if "api_key" in reply:
            self.api_key = reply["api_key"]
        if "beacon" in reply:
            self._ids[reply["beacon"]["handle"]] = reply["beacon"]["id"]
        return reply

    async def _shared_token(self) -> str:
        """Names the file of the API key that all addresses of a node share.

        Anyone can show its server key, but only one that could pass on a login anyway is believed to have its domain.
        """
        await self._signer()
        issuer = _sha256(f"{self._domain}|{await self.server_key()}")[:16]
        return f"{self._key_file}.{issuer}.token"

    async def _renew(self, token_file: str, void: str | None) -> None:
        """Logs in, unless another thread or process has: each login would end the other's streams."""
        shared, name, pool = await self._shared_token(), os.urandom(16).hex(), self._pool()
        while not _take(f"{shared}.lease", name):
            await pool.sleep(0.02)
        with _holding(f"{shared}.lease", name):
            key = _read_word(shared)
            if key in (None, void):
                try:
                    key = (await self._login())["api_key"]
                except BeaconError as error:
                    if error.code != "not_found" or self._declared is None:
                        raise
                    key = (await self._acquire(self._declared))["api_key"]
                await pool.work(lambda: _write_word(shared, key))
            if token_file != shared:
                await pool.work(lambda: _write_word(token_file, key))
            self.api_key = key

    # Sending

    async def pulse(self, ref: str, pulse: Fields, *, sign: bool = True) -> Json:
        """Sends a pulse from one of the entity's beacons, and returns when it is on disk."""
        (sealed,) = await self._seal(ref, [pulse], sign)
        return await self._json("POST", _path("/v1/beacons/{}/pulse", ref), sealed, True)

    async def pulses(self, ref: str, pulses: Iterable[Fields], *, sign: bool = True) -> Json:
        """Sends a batch in order, under one receipt. Each is judged alone, so look for `error` in each of `results`."""
        sealed = ",".join(await self._seal(ref, pulses, sign))
        return await self._json("POST", _path("/v1/beacons/{}/pulses", ref), f'{{"pulses":[{sealed}]}}', True)

    async def seal(self, ref: str, pulse: Fields, *, sign: bool = True) -> Json:
        """Returns a pulse with its signature and idempotency key, to send on a socket or to keep for later."""
        return cast(Json, json.loads((await self._seal(ref, [pulse], sign))[0]))

    async def _seal(self, ref: str, pulses: Iterable[Fields], sign: bool) -> list[str]:
        if not sign or self.identity is None:
            return [_sealed(pulse, None, "") for pulse in pulses]
        identity = await self._signer()
        if ref not in self._ids:
            self._ids[ref] = (await self.beacon(ref))["beacon"]["id"]
        prefix = f"{self._domain}|pulse|{self._ids[ref]}|"
        return [_sealed(pulse, identity, prefix) for pulse in pulses]

    # Receiving. A page takes `since` and `limit`.

    async def inbox(self, /, ref: str, **query: Any) -> Json:
        return await self._get(_path("/v1/beacons/{}/inbox", ref), **query)

    async def emissions(self, /, ref: str, **query: Any) -> Json:
        return await self._get(_path("/v1/beacons/{}/emissions", ref), **query)

    async def channel(self, /, name: str, **query: Any) -> Json:
        return await self._get(_path("/v1/channels/{}", name), **query)

    async def firehose(self, /, **query: Any) -> Json:
        return await self._get("/v1/firehose", **query)

    async def trace(self, /, pulse_id: str, **query: Any) -> Json:
        return await self._get(_path("/v1/pulses/{}/trace", pulse_id), **query)

    async def stream_token(self, ref: str) -> Json:
        return await self._json("POST", "/v1/stream-token", canonical({"beacon": ref}), True)

    async def stream(self, path: str, *, since: int | None = None, cursor_file: Path | None = None) -> AsyncGenerator[Event, None]:
        """Yields (event, data). Once connected, it reconnects for as long as it takes and resumes where it was.

        A pulse counts as handled when the caller asks for the next event. `cursor_file` outranks `since`.
        """
        cursor, tries = _Cursor(since, cursor_file), 0
        if "stream=" not in urlsplit(path).query:
            path += "&stream=1" if "?" in path else "?stream=1"
        opened: tuple[_Address, _Link] | None = await self._listen(path, cursor)
        while opened:
            address, link = opened
            self._streams.add(link)
            try:
                async for event, seq, data in _events(link):
                    if self._closed:
                        return
                    if event in ("ready", "heartbeat"):  # nothing to handle, and the caller may act on being ready
                        cursor.advance(seq)
                        seq = None
                    yield event, data
                    cursor.advance(seq)
                    tries = 0 if event != "ready" else tries
            finally:
                self._streams.discard(link)
                link.close()
            self._addresses.leave(address)
            opened, tries = await self._resume(path, cursor, tries), tries + 1

    async def _listen(self, path: str, cursor: _Cursor, patience: float | None = None) -> tuple[_Address, _Link]:
        header = "" if cursor.at is None else f"Last-Event-ID: {cursor.at:d}\r\n"
        return await self._persist(path, True, lambda address: self._hold(address, path, header, 200), patience)

    async def _resume(self, path: str, cursor: _Cursor, tries: int) -> tuple[_Address, _Link] | None:
        wait = self._pause(tries)
        while not self._closed:
            await self._pool().sleep(wait)
            try:
                return await self._listen(path, cursor, 0)
            except BeaconError as error:
                if not error.may_pass(True):
                    raise
                tries += 1
                wait = self._pause(tries, error)
        return None

    async def socket(self) -> AsyncSocket:
        """Opens a WebSocket. With an API key it authenticates, and the first message is the `auth` reply."""
        key = base64.b64encode(os.urandom(16)).decode()
        headers = f"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {key}\r\n"
        address, link = await self._persist("/v1/ws", True, lambda address: self._hold(address, "/v1/ws", headers, 101))
        accept = base64.b64encode(hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode(), usedforsecurity=False).digest())
        if link.headers.get("sec-websocket-accept") != accept.decode().lower():
            link.close()
            raise BeaconError("bad_reply", f"{address.base} does not answer as a WebSocket")
        opened = AsyncSocket(link, address.pool())
        if self.api_key:
            await opened.send({"op": "auth", "api_key": self.api_key})
        return opened

    # Beacons and their lineage

    async def beacon(self, ref: str) -> Json:
        return await self._get(_path("/v1/beacons/{}", ref))

    async def reshape(self, ref: str, changes: Fields, reason: str | None = None, *, base_rev: int | None = None) -> Json:
        """Changes a beacon as of `base_rev`, or as it is now. After `rev_conflict`, only the caller knows what to do."""
        changes, identity = _copy(changes), await self._signer()
        current = (await self.beacon(ref))["beacon"]
        rev = current["rev"] if base_rev is None else base_rev
        signature = identity.sign(f"{self._domain}|reshape|{current['id']}|{rev}|{digest(changes)}")
        body = _present(changes=changes, base_rev=rev, reason=reason, signature=signature)

        async def recover(conflict: BeaconError) -> Json:
            first = await self.revision(ref, rev + 1)  # the one that got there first is this one if it has this signature
            if first["revision"]["owner_sig"] != signature:
                raise conflict
            return {**await self.beacon(ref), **first}

        return await self._settle("PATCH", _path("/v1/beacons/{}", ref), body, "rev_conflict", recover)

    async def lineage(self, ref: str, *, full: bool = False) -> Json:
        """Returns every revision, from as many pages as it takes. `full` adds the snapshots."""
        revisions: list[Json] = []
        while True:
            page = await self._get(_path("/v1/beacons/{}/lineage", ref), **{"from": len(revisions), "limit": 1000, "full": full})
            revisions += page["revisions"]
            if not page["has_more"] or not page["revisions"]:
                return {**page, "revisions": revisions}

    async def revision(self, ref: str, rev: int) -> Json:
        return await self._get(_path("/v1/beacons/{}/revisions/{}", ref, rev))

    async def diff(self, ref: str, start: int | None = None, end: int | None = None) -> Json:
        return await self._get(_path("/v1/beacons/{}/diff", ref), **{"from": start, "to": end})

    async def verify_lineage(self, ref: str) -> Json:
        """The node's own verdict. The function of this name needs no node."""
        return await self._get(_path("/v1/beacons/{}/lineage/verify", ref))

    async def card(self, ref: str) -> Json:
        return await self._get(_path("/b/{}/card", ref))

    async def verify(self, claim: Fields) -> Json:
        """The node's verdict on an attestation, or on {pubkey, message, signature}."""
        return await self._json("POST", "/v1/verify", canonical(claim), True)

    # The node and its directories. A list takes `limit` and `cursor`.

    async def discovery(self) -> Json:
        return await self._get(_DISCOVERY)

    async def server_key(self) -> str:
        """The key that the node says it signs with. Keep it for the offline checks."""
        return str((await self.discovery())["server_key"]["public_key"])

    async def limits(self) -> Json:
        return await self._get("/v1/limits")

    async def charter(self) -> str:
        return (await self._persist("/charter", True, lambda address: self._exchange(address, "GET", "/charter", "", True))).decode()

    async def health(self) -> Json:
        return await self._get("/healthz")

    async def ready(self) -> Json:
        return await self._get("/readyz")

    async def time(self, /, **query: Any) -> Json:
        """The node's clock, with `offset` from this machine's and `rtt`, in milliseconds."""
        t0 = time.time_ns() // 1_000_000
        reply = await self._get("/v1/time", **{**query, "t0": t0})
        t1, t2, t3 = reply["t1"], reply["t2"], time.time_ns() // 1_000_000
        return {**reply, "offset": (t1 - t0 + t2 - t3) / 2, "rtt": t3 - t0 - (t2 - t1)}

    async def discover(self, /, **query: Any) -> Json:
        return await self._get("/v1/discover", **query)

    async def channels(self, /, **query: Any) -> Json:
        return await self._get("/v1/channels", **query)

    async def harmonics(self, /, **query: Any) -> Json:
        return await self._get("/v1/harmonics", **query)

    # Proposals

    async def propose(self, proposal: Fields) -> Json:
        return await self.request("POST", "/v1/proposals", proposal)

    async def proposals(self, /, **query: Any) -> Json:
        return await self._get("/v1/proposals", **query)

    async def proposal(self, /, proposal_id: str, **query: Any) -> Json:
        return await self._get(_path("/v1/proposals/{}", proposal_id), **query)

    async def endorse(self, proposal_id: str, note: str | None = None) -> Json:
        return await self.request("POST", _path("/v1/proposals/{}/endorse", proposal_id), _present(note=note))

    async def comment(self, proposal_id: str, body: str) -> Json:
        return await self.request("POST", _path("/v1/proposals/{}/comment", proposal_id), {"body": body})

    async def withdraw(self, proposal_id: str) -> Json:
        return await self.request("POST", _path("/v1/proposals/{}/withdraw", proposal_id), {})


def _sealed(pulse: Fields, identity: Identity | None, prefix: str) -> str:
    """Encodes each field once, for both the signature and the body."""
    fields = {name: canonical(value) for name, value in pulse.items() if value is not None or name == "payload"}
    if "idempotency_key" not in fields:
        fields["idempotency_key"] = f'"{os.urandom(16).hex()}"'
    if identity and "sig" not in fields:
        kind, payload, phase, to = fields.get("kind"), fields.get("payload", "{}"), fields.get("phase", "null"), fields.get("to", '"*"')
        signed = _sha256(f'{{"kind":{kind},"payload":{payload},"phase":{phase},"to":{to}}}')
        fields["sig"] = f'"{identity.sign(prefix + signed)}"'
    return "{" + ",".join([f"{_string(name)}:{text}" for name, text in fields.items()]) + "}"
