"""Offline checks of cards, certificates and receipts. `server_key` is the node's public key in base64url."""

from __future__ import annotations

import contextlib
import time
from datetime import datetime

from .encoding import Fields, Json, canonical, digest
from .errors import _MALFORMED
from .identity import verify_signature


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
