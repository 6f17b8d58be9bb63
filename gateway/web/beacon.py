"""The Beacon client for Python 3.9 and later. It needs only `cryptography`.

    client = Beacon.agent("scout.key", entity={"handle": "scout"}, beacon={"channels": ["lobby"]})
    client.pulse("scout", {"to": "channel:lobby", "kind": "hello"})
    for event, data in client.stream("/v1/beacons/scout/inbox", since=0, cursor_file="scout.cursor"):
        ...

In order: canonical JSON, files, identity, offline checks, transport, failover, AsyncBeacon, Beacon. The protocol is
written once, as coroutines. Beacon runs the same ones over blocking sockets, where they never suspend and so need no
event loop.
"""

from __future__ import annotations

import asyncio
import base64
import contextlib
import functools
import hashlib
import ipaddress
import json
import math
import os
import random
import socket
import ssl
import sys
import tempfile
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine, Generator, Iterable, Mapping
from datetime import datetime, timezone
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeVar, cast
from urllib.parse import quote, urlencode, urlsplit

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

if TYPE_CHECKING:
    from typing import Concatenate, ParamSpec

    P = ParamSpec("P")
    Path = str | os.PathLike[str]

T = TypeVar("T")
Json = dict[str, Any]
Fields = Mapping[str, Any]
Event = tuple[str, Any]
Probe = Callable[[], Coroutine[Any, Any, bool]]

# The node that served this file.
HOME = {"url": "http://127.0.0.1:8080", "domain": ""}

SILENCE = 65.0  # seconds without a byte before a connection counts as lost: three heartbeats
CONNECTIONS = 128  # requests in flight to one node, so that 500 agents and their streams fit in 1,024 descriptors
PROBE = 1.0  # seconds of waiting, before a client with other addresses asks its node for a sign of life
PROBE_PATIENCE = 2.0


class BeaconError(Exception):
    """A refusal, with the node's code. The client's own codes are `unreachable`, `bad_reply` and `bad_domain`."""

    def __init__(self, code: str, message: str, status: int = 0) -> None:
        super().__init__(code, message)
        self.code, self.message, self.status = code, message, status
        self.detail: Json = {}
        self.hint = ""
        self.retry_after = 0.0
        self.unsent = False  # the request reached no node
        self.repeated = False  # an earlier try of the same request had an unknown outcome

    def __str__(self) -> str:
        return f"{self.code}: {self.message} {self.hint}".rstrip()

    @property
    def outcome_unknown(self) -> bool:
        """Whether the request may have taken effect all the same."""
        return (self.code == "unreachable" and not self.unsent) or self.status in (502, 503, 504)

    def may_pass(self, safe: bool) -> bool:
        """Whether to try again, given whether the request is safe to repeat."""
        return self.status == 429 or self.unsent or (safe and self.outcome_unknown)


# Canonical JSON

_string: Callable[[str], str] = json.JSONEncoder(ensure_ascii=False).encode


def canonical(value: Any) -> str:
    """RFC 8785, except that an int keeps every digit. A datetime is written as JavaScript writes a Date."""
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, dict):
        return _object(value)
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return int.__repr__(value)
    if isinstance(value, float):
        return _float(value)
    if isinstance(value, (list, tuple)):
        return f"[{','.join(map(canonical, value))}]"
    if isinstance(value, Mapping):
        return _object(value)
    if isinstance(value, datetime) and value.utcoffset() is not None:
        return f'"{value.astimezone(timezone.utc).isoformat(timespec="milliseconds")[:-6]}Z"'
    what = "a datetime without a time zone" if isinstance(value, datetime) else type(value).__name__
    raise TypeError(f"JSON cannot hold {what}")


def _object(members: Mapping[Any, Any]) -> str:
    try:
        plain = "".join(members).isascii()
    except TypeError:
        named = {name if isinstance(name, str) else _key(name): value for name, value in members.items()}
        if len(named) < len(members):
            raise ValueError("two keys have the same spelling in JSON") from None
        return _object(named)
    names = sorted(members) if plain else sorted(members, key=lambda name: str.encode(name, "utf-16-be"))
    return "{" + ",".join([f"{_string(name)}:{canonical(members[name])}" for name in names]) + "}"


def _key(name: object) -> str:
    if name is not None and not isinstance(name, (int, float)):
        raise TypeError(f"a JSON key cannot be {type(name).__name__}")
    return canonical(name)


def _float(number: float) -> str:
    """Python and JavaScript choose the same digits, and differ on where an exponent begins."""
    if not math.isfinite(number):
        raise ValueError(f"JSON cannot hold {number}")
    text = float.__repr__(number)
    if "e" not in text:
        return text.removesuffix(".0") if number else "0"
    if 1e-6 <= abs(number) < 1e21:
        return format(Decimal(text), "f")
    digits, exponent = text.split("e")
    return f"{digits}e{int(exponent):+d}"


def digest(value: Any) -> str:
    """The protocol's H."""
    return _sha256(canonical(value))


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _copy(value: Any) -> Any:
    """A value as the node will see it, which no other thread can change between signing and sending."""
    return json.loads(canonical(value))


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


# Files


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


def _open_private(path: Path) -> int:
    os.makedirs(os.path.dirname(os.path.abspath(path)), 0o700, exist_ok=True)
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)


def _try_lock(descriptor: int) -> bool:
    """The system drops this lock when the file is closed, so a killed holder leaves none behind."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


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


# Identity


def _encode(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def _decode(text: str) -> bytes:
    return base64.b64decode(text + "=" * (-len(text) % 4), b"-_", validate=True)


class Identity:
    """An entity's Ed25519 key pair. Identity() makes a new one."""

    def __init__(self, key: Ed25519PrivateKey | None = None) -> None:
        self._key = key or Ed25519PrivateKey.generate()
        self.pubkey = _encode(self._key.public_key().public_bytes(serialization.Encoding.Raw, serialization.PublicFormat.Raw))

    @classmethod
    def load(cls, path: Path) -> Identity:
        """Reads a key in PKCS #8 PEM."""
        with open(path, "rb") as file:
            pem = file.read()
        with contextlib.suppress(ValueError, TypeError):
            key = serialization.load_pem_private_key(pem, None)
            if isinstance(key, Ed25519PrivateKey):
                return cls(key)
        raise ValueError(f"{path} is not an unencrypted Ed25519 private key in PEM")

    @classmethod
    def load_or_create(cls, path: Path) -> Identity:
        """Returns the key that is on disk. Of processes that race to create it, all get the winner's."""
        if not os.path.exists(path):
            with contextlib.suppress(FileExistsError):
                cls().save(path)
        return cls.load(path)

    def save(self, path: Path) -> None:
        """Writes the key to a new file, or raises FileExistsError."""
        pem = self._key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        _write_private(path, pem, os.link)

    def sign(self, message: str) -> str:
        return _encode(self._key.sign(message.encode()))


def solve(nonce: str, pubkey: str, difficulty: int) -> str:
    """Finds a challenge's proof of work."""
    if not 0 <= difficulty <= 32:
        raise BeaconError("bad_reply", f"a proof of work of {difficulty} bits cannot be done in time")
    prefix = hashlib.sha256(f"{nonce}:{pubkey}:".encode())
    highest = ((1 << (256 - difficulty)) - 1).to_bytes(32, "big")
    n = 0
    while True:
        attempt = prefix.copy()
        attempt.update(b"%d" % n)
        if attempt.digest() <= highest:
            return str(n)
        n += 1


# Offline checks. `server_key` is the node's public key in base64url.

_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


def verify_signature(pubkey: str, message: str, signature: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(_decode(pubkey)).verify(_decode(signature), message.encode())
    except (InvalidSignature, *_MALFORMED):
        return False
    return True


def verify_attestation(attestation: Fields, server_key: str) -> Json:
    """Checks a card, certificate or receipt. Returns `valid` with `type`, or with `reason`."""
    try:
        said = attestation["payload"]
        if attestation["alg"] != "Ed25519" or not verify_signature(server_key, canonical(said), attestation["sig"]):
            return {"valid": False, "reason": "the server key did not sign this payload"}
        if "expires_at" in said and datetime.fromisoformat(said["expires_at"].replace("Z", "+00:00")).timestamp() <= time.time():
            return {"valid": False, "reason": f"it expired at {said['expires_at']}"}
        return {"valid": True, "type": said["type"]}
    except _MALFORMED:
        return {"valid": False, "reason": "it is not an attestation"}


def verify_receipt(reply: Fields, server_key: str) -> Json:
    """Checks the receipt in the reply to a pulse or a batch, and that it is the receipt for that reply."""
    verdict = verify_attestation(reply.get("receipt", {}), server_key)
    if not verdict["valid"]:
        return verdict
    with contextlib.suppress(*_MALFORMED):
        if "results" in reply:
            expected = {"pulses_hash": digest([[r["id"], r["payload_hash"]] for r in reply["results"] if "id" in r])}
        else:
            p = reply["pulse"]
            expected = {"pulse_id": p["id"], "seq": p["seq"], "ts": p["ts"], "beacon_id": p["from"], "payload_hash": digest(p["payload"])}
        if expected.items() <= reply["receipt"]["payload"].items():
            return verdict
    return {"valid": False, "reason": "the receipt is for something else"}


def verify_lineage(lineage: Fields, server_key: str) -> Json:
    """Checks a whole lineage, with or without snapshots. Only a card's `head_hash` can show that it is the latest."""
    revisions = lineage.get("revisions") or []
    walk = _Walk(lineage.get("domain", ""), lineage.get("beacon_id", ""), server_key)
    problems = []
    for place, revision in enumerate(revisions):
        try:
            for check, message in walk.faults(place, revision):
                problems.append({"rev": place, "check": check, "message": message})
        except _MALFORMED:
            problems.append({"rev": place, "check": "shape", "message": "it is not a revision"})
    if not revisions or lineage.get("has_more"):
        problems.append({"rev": len(revisions), "check": "rev", "message": "the lineage stops before this revision"})
    return {"valid": not problems, "revisions": len(revisions), "head_hash": walk.head, "problems": problems[:100]}


class _Walk:
    """What the revisions so far have established."""

    HASHED = ("beacon_id", "rev", "ts", "actor", "change_kind", "reason", "changes", "owner_sig", "prev_hash")

    def __init__(self, domain: str, beacon_id: str, server_key: str) -> None:
        self.domain, self.beacon_id, self.server_key = domain, beacon_id, server_key
        self.head = "0" * 64
        self.snapshot: Any = {}
        self.genesis: Json = {}

    def faults(self, place: int, r: Json) -> Iterable[tuple[str, str]]:
        link, self.head = self.head, r["hash"]
        if r["beacon_id"] != self.beacon_id:
            yield "beacon_id", "it belongs to another beacon"
        if r["rev"] != place:
            yield "rev", f"revision {r['rev']} is here instead"
        if r["prev_hash"] != link:
            yield "prev_hash", "it does not link to the revision before it"
        if not self.rebuild(r):
            yield "diff", "it does not turn the snapshot before it into this one"
        if place == 0:
            self.genesis = self.snapshot
        if digest({**{name: r.get(name) for name in self.HASHED}, "snapshot": self.snapshot}) != r["hash"]:
            yield "hash", "its content does not have the hash that it states"
        if not verify_signature(self.server_key, f"{self.domain}|revision|{r['beacon_id']}|{r['rev']}|{r['hash']}", r["server_sig"]):
            yield "server_sig", "the server key did not sign it for this domain"
        signed = self.owner_signed(r)
        if r["actor"] not in ([self.genesis["entity_id"]] if signed else ["operator", "system"]):
            yield "actor", "it cannot make a change of this kind"
        if signed and not any(verify_signature(self.genesis["owner_pubkey"], text, r["owner_sig"]) for text in signed):
            yield "owner_sig", "the owner did not sign it"

    def rebuild(self, r: Json) -> bool:
        try:
            rebuilt = functools.reduce(_patch, _copy(r["diff"]), _copy(self.snapshot))
        except _MALFORMED:
            rebuilt = None
        self.snapshot = r.get("snapshot", rebuilt)
        return rebuilt is not None and (rebuilt is self.snapshot or canonical(rebuilt) == canonical(self.snapshot))

    def owner_signed(self, r: Json) -> list[str]:
        """The strings that the owner may have signed: none, if the change was not the owner's."""
        changes = r["changes"]
        if r["change_kind"] == "reshape":
            return [f"{self.domain}|reshape|{r['beacon_id']}|{r['rev'] - 1}|{digest(changes)}"]
        if r["change_kind"] not in ("genesis", "fork"):
            return []
        declared = {name: changes[name] for name in ("entity", "beacon", "fork_of") if name in changes}
        work = f"{changes['challenge']['nonce']}|{changes['challenge'].get('solution', '')}"
        if "entity" in declared:
            return [f"{self.domain}|acquire|{work}|{digest(declared)}"]
        return [f"{self.domain}|beacon|{work}|{digest(spelling)}" for spelling in (declared, {"fork_of": None, **declared})]


def _patch(document: Any, step: Json) -> Any:
    """Applies one RFC 6902 add, remove or replace, in place."""
    root = {"": document}
    *way, last = [part.replace("~1", "/").replace("~0", "~") for part in step["path"].split("/")]
    parent: Any = root
    for part in way:
        parent = parent[_slot(parent, part, False)]
    op = step["op"]
    slot = _slot(parent, last, op == "add")
    if op == "remove":
        del parent[slot]
    elif op == "add" and isinstance(parent, list):
        parent.insert(int(slot), step["value"])
    elif op in ("add", "replace"):
        parent[slot] = step["value"]
    else:
        raise ValueError(op)
    return root[""]


def _slot(parent: Any, part: str, adding: bool) -> int | str:
    if isinstance(parent, dict) and (adding or part in parent):
        return part
    if isinstance(parent, list):
        index = len(parent) if part == "-" else int(part)
        if 0 <= index < len(parent) + adding:
            return index
    raise LookupError(part)


# Transport: HTTP/1.1 by hand, since asyncio has none, and http.client costs more than all the rest of a pulse.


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


def _backoff(tries: int) -> float:
    return min(0.025 * (1 << min(tries, 8)), 4.0) * random.uniform(0.5, 1)


async def _events(link: _Link) -> AsyncIterator[tuple[str, int | None, Any]]:
    """Reads Server-Sent Events until the connection ends, in whatever way."""
    name, seq, data, rest = "message", None, b"", b""
    with contextlib.suppress(OSError):
        while chunk := await link.chunk():
            *lines, rest = (rest + chunk).split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    data += line[5:]
                elif line.startswith(b"event:"):
                    name = line[6:].strip().decode()
                elif line.startswith(b"id:"):
                    seq = int(line[3:])
                elif data and line in (b"", b"\r"):
                    yield name, seq, json.loads(data.decode())
                    name, seq, data = "message", None, b""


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


# Failover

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


# The client

# Getting a new API key takes these, so a refusal from one of them must not start that again.
_KEYLESS = ("/.well-known/", "/v1/challenge", "/v1/auth", "/v1/acquire")


@functools.lru_cache(maxsize=4096)
def _path(template: str, *names: object) -> str:
    return template.format(*[quote(str(name), safe="") for name in names])


def _query(fields: Fields) -> str:
    text = urlencode({name: int(value) if isinstance(value, bool) else value for name, value in _present(**fields).items()})
    return text and "?" + text


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class AsyncBeacon:
    """One entity's client on asyncio. Each method returns the node's reply as a dict, or raises BeaconError.

    `base` is the node's URL, or several of one cluster; each must then show the server key `pin`, or that of the first
    to answer. `domain` must be stated unless this file came from `base`, or the node's domain is a host in `base`, or
    all of those are loopback. `patience` is for how many seconds a call may be retried.
    """

    _pool_type: type[_BlockingPool] | type[_AsyncPool] = _AsyncPool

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
        self._addresses = _Addresses(HOME["url"] if base is None or base == "" else base, pin, self._pool_type)
        self.api_key, self.identity, self.patience = api_key, identity, patience
        self._domain = domain or (HOME["domain"] if any(address.base == HOME["url"] for address in self._addresses.all) else "")
        self._invite = invite
        self._ids: dict[str, str] = {}  # of beacons, by handle
        self._streams: set[_Link] = set()
        self._answered = self._closed = False
        self._token_file: str | None = None  # only an agent has one
        self._declared: Json | None = None  # what an agent that is starting would acquire

    @property
    def base(self) -> str:
        """The address in use."""
        return self._addresses.current.base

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
        pins = {file: _read_word(file) for file in [f"{stem}.{address.name}.server" for address in addresses.all if addresses.several]}
        addresses.pin = addresses.pin or next(filter(None, pins.values()), None)
        client._answered = any(pins.values())  # in an earlier run, so the node is down and its address not mistyped
        # The file is named for the node or cluster, so that an API key goes only to the one that issued it.
        issuer = _sha256(await client.server_key())[:16] if addresses.several else addresses.current.name
        client._token_file = f"{stem}.{issuer}.token"
        client.api_key = _read_word(client._token_file)
        client._answered |= client.api_key is not None
        client._declared = _present(entity=entity, beacon=beacon)
        await client.me()
        client._declared = None
        for file, pinned in pins.items():
            if pinned != addresses.pin:
                await client._pool().work(functools.partial(_write_private, file, f"{addresses.pin}\n".encode(), os.replace))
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

    async def _renew(self, token_file: str, void: str | None) -> None:
        """Logs in, unless another thread or process has: each login would end the other's streams."""
        lock = _open_private(token_file + ".lock")
        try:
            while not _try_lock(lock):
                await self._pool().sleep(0.02)
            saved = _read_word(token_file)
            if saved and saved != void:
                self.api_key = saved
                return
            try:
                grant = await self._login()
            except BeaconError as error:
                if error.code != "not_found" or self._declared is None:
                    raise
                grant = await self._acquire(self._declared)
            await self._pool().work(lambda: _write_private(token_file, f"{grant['api_key']}\n".encode(), os.replace))
        finally:
            os.close(lock)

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
        _, link = await self._persist("/v1/ws", True, lambda address: self._hold(address, "/v1/ws", headers, 101))
        opened = AsyncSocket(link)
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

    # Requests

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
                mistyped = not self._answered and tries >= 2  # an address that has never answered is not waited for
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


# The same, blocking


def _finish(coroutine: Any) -> Any:
    try:
        coroutine.send(None)
    except StopIteration as done:
        return done.value
    raise AssertionError("a blocking call suspended")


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
