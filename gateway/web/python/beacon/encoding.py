"""Canonical JSON and its hash, with every digit of an integer kept."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from decimal import Decimal
from typing import Any

Json = dict[str, Any]
Fields = Mapping[str, Any]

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
