"""The Beacon client for Python 3.9 and later. It needs only `cryptography`.

    client = Beacon.agent("scout.key", entity={"handle": "scout"}, beacon={"channels": ["lobby"]})
    client.pulse("scout", {"to": "channel:lobby", "kind": "hello"})
    for event, data in client.stream("/v1/beacons/scout/inbox", since=0, cursor_file="scout.cursor"):
        ...

The protocol is written once, as AsyncBeacon's coroutines. Beacon runs the same ones over blocking sockets, where they
never suspend and so need no event loop.
"""

from .attestations import verify_attestation, verify_receipt
from .blocking import Beacon, Socket
from .client import HOME, AsyncBeacon
from .encoding import Fields, Json, canonical, digest
from .errors import BeaconError
from .identity import Identity, solve, verify_signature
from .lineage import verify_lineage
from .stream import Event
from .websocket import AsyncSocket

__all__ = [
    "HOME",
    "AsyncBeacon",
    "AsyncSocket",
    "Beacon",
    "BeaconError",
    "Event",
    "Fields",
    "Identity",
    "Json",
    "Socket",
    "canonical",
    "digest",
    "solve",
    "verify_attestation",
    "verify_lineage",
    "verify_receipt",
    "verify_signature",
]
