"""The offline check of a beacon's history."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from .encoding import Fields, Json, _copy, canonical, digest
from .errors import _MALFORMED
from .identity import verify_signature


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
