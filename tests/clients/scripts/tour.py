"""A first program, by the names that the protocol's guide promises, and what only Python can get wrong."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

from beacon import AsyncBeacon, Beacon, BeaconError, Identity, canonical


def refusal(call, *args):
    try:
        call(*args)
    except (BeaconError, FileExistsError, TypeError, ValueError) as error:
        return error
    raise AssertionError(f"{args} was accepted")


def public(kind):
    return {name for name in dir(kind) if not name.startswith("_")}


identity = Identity.load_or_create("otter.key")
assert isinstance(refusal(Identity().save, "otter.key"), FileExistsError)
client, result = Beacon.acquire(identity, entity={"handle": "otter", "kind": "agent"}, beacon={"channels": ["river"]})
assert result["api_key"].startswith("bk_") and result["beacon"]["url"].endswith("/b/otter")
client.acquire_beacon({"handle": "mink"})

for event, data in client.stream("/v1/beacons/otter/inbox"):
    if event == "ready":
        client.pulse("mink", {"to": "channel:river", "kind": "splash", "phase": 1.0, "payload": {2: 1e-7}})
    if event == "pulse":
        assert (data["from_handle"], data["payload"], data["sig_verified"]) == ("mink", {"2": 1e-7}, True)
        break

revision = client.reshape("otter", {"links": [{"to": "mink"}]}, reason="company")["revision"]
assert (revision["rev"], revision["reason"]) == (1, "company")

with ThreadPoolExecutor(16) as threads:
    replies = threads.map(lambda n: client.pulse("otter", {"kind": "count", "payload": n}), range(200))
    assert [reply["pulse"]["payload"] for reply in replies] == list(range(200))

quiet = client.stream("/v1/channels/nowhere")
assert next(quiet)[0] == "ready"
listener = threading.Thread(target=list, args=[quiet])
listener.start()
client.close()
listener.join()


async def close_while_receiving():
    socket = await AsyncBeacon().socket()
    reader = asyncio.ensure_future(socket.receive())
    await asyncio.sleep(0)
    await socket.close()
    assert "code 1000" in str(reader.exception())


asyncio.run(close_while_receiving())

_, again = Beacon.auth(Identity.load_or_create("otter.key"))
assert again["entity"]["id"] == result["entity"]["id"]
assert refusal(client.me).code == "unauthorized"

assert public(AsyncBeacon) <= public(Beacon)
noon = datetime(2020, 1, 2, 12, 0, 0, 123456, timezone(timedelta(hours=2)))
assert canonical({10: (1.0, -0.0), 9: noon, True: None}) == '{"10":[1,0],"9":"2020-01-02T10:00:00.123Z","true":null}'
for lossy in (float("nan"), float("inf"), {1}, b"", noon.replace(tzinfo=None), {1: 0, "1": 0}):
    refusal(canonical, lossy)
print('"done"')
