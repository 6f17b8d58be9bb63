"""Prints beacon.py's pulses a second. Usage: python3 tests/clients/rates.py URL [SECONDS for each figure]

The node needs --profile swarm. Calls in flight are AsyncBeacon's, and the others Beacon's.
"""

import asyncio
import inspect
import pathlib
import sys
import time
import uuid

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "gateway" / "web" / "python"))
from beacon import AsyncBeacon, Beacon, Identity

BASE, SECONDS = sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 2
MOST_BYTES = 128 << 20  # for one figure, so that large pulses do not fill the disk


async def timed(lanes, size, send):
    """Keeps `lanes` calls of `send` in flight, and returns how many pulses went, and at what rate."""
    start, count = time.perf_counter(), 0

    async def lane():
        nonlocal count
        while time.perf_counter() - start < SECONDS and count * size < MOST_BYTES:
            reply = send()
            reply = await reply if inspect.isawaitable(reply) else reply
            for result in reply.get("results", [reply]):
                assert "error" not in result, result
                count += 1

    await asyncio.gather(*[lane() for _ in range(lanes)])
    return count, count / (time.perf_counter() - start)


def receive(client, handle, count):
    start, left = time.perf_counter(), count
    for event, _ in client.stream(f"/v1/beacons/{handle}/emissions", since=0):
        left -= event == "pulse"
        if not left:
            return count / (time.perf_counter() - start)


def row(*cells):
    print("".join(f"{cell if isinstance(cell, str) else round(cell):>18}" for cell in cells), flush=True)


async def measure(size):
    handle = f"rates-{uuid.uuid4()}"
    client, _ = Beacon.acquire(Identity(), {"handle": handle}, base=BASE)
    pulse = {"kind": "load", "payload": {"d": "x" * (size - 8)}}
    batch = [pulse] * (16 if size > 1024 else 250)
    async with AsyncBeacon(BASE, api_key=client.api_key, identity=client.identity) as many:
        counts, rates = zip(
            await timed(1, size, lambda: client.pulse(handle, pulse)),
            await timed(32, size, lambda: many.pulse(handle, pulse)),
            await timed(4, size, lambda: many.pulses(handle, batch)),
            await timed(4, size, lambda: many.pulses(handle, batch, sign=False)),
        )
    row(size, *rates, receive(client, handle, sum(counts)))


row("payload bytes", "one at a time", "32 in flight", "batches", "unsigned batches", "received")
for size in (16, 256, 48 << 10):
    asyncio.run(measure(size))
