"""Sensors that send readings to a channel, and keep a journal of all that they hear there. sensors.mjs is its twin."""

import argparse
import asyncio
import itertools
import random
from pathlib import Path

from beacon import AsyncBeacon, BeaconError


async def speak(client: AsyncBeacon, name: str, seconds: float) -> None:
    """Sends numbered readings. The node knows how far an earlier run got."""
    sent = (await client.emissions(name, limit=1))["pulses"]
    for n in itertools.count(sent[-1]["payload"]["n"] + 1 if sent else 0):
        await asyncio.sleep(random.uniform(0, 2 * seconds))
        payload = {"n": n, "celsius": random.randint(15, 30)}
        try:
            await client.pulse(name, {"to": "channel:readings", "kind": "reading", "payload": payload, "idempotency_key": f"reading-{n}"})
        except BeaconError as error:
            if error.code != "idempotency_conflict":  # the earlier run's last reading was still on its way
                raise


async def listen(client: AsyncBeacon, journal: Path) -> None:
    """Notes each pulse once. The journal is both the work and the cursor, so no kill can come between the two."""
    with journal.open("ab", buffering=0) as file:
        whole = journal.read_bytes().rpartition(b"\n")[0]
        file.truncate(len(whole) + 1 if whole else 0)  # a kill may have cut the last line short
        since = int(whole.rpartition(b"\n")[2] or 0)
        async for event, pulse in client.stream("/v1/channels/readings", since=since):
            if event == "pulse":
                file.write(b"%d\n" % pulse["seq"])


async def sensor(name: str, seconds: float) -> None:
    client = await AsyncBeacon.agent(f"state/{name}.key", entity={"handle": name})
    await asyncio.gather(speak(client, name, seconds), listen(client, Path(f"state/{name}.journal")))


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100, help="sensors in this process")
    parser.add_argument("--seconds", type=float, default=5, help="between one sensor's readings, on average")
    args = parser.parse_args()
    await asyncio.gather(*(sensor(f"py-{i}", args.seconds) for i in range(args.count)))


asyncio.run(main())
