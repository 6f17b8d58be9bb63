"""Ed25519 keys, and the proof of work for one."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import os

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from .errors import _MALFORMED, BeaconError
from .files import Path, _write_private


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


def verify_signature(pubkey: str, message: str, signature: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(_decode(pubkey)).verify(_decode(signature), message.encode())
    except (InvalidSignature, *_MALFORMED):
        return False
    return True
