"""500 agents in one process, on threads or on asyncio. When all are listening, each calls the next."""

import asyncio
import resource
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from beacon import AsyncBeacon, Beacon

AGENTS = 500
resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))  # a common default


def call(n):
    return {"to": f"beacon:ant-{(n + 1) % AGENTS}", "kind": "pass", "payload": n}


def on_thread(n, listening):
    with Beacon.agent(f"keys/ant-{n}.key", {"handle": f"ant-{n}"}) as client:
        for event, data in client.stream(f"/v1/beacons/ant-{n}/inbox"):
            if event == "ready":
                listening.wait()
                client.pulse(f"ant-{n}", call(n))
            if event == "pulse":
                return data["payload"]


async def on_task(n, listening, everyone):
    async with await AsyncBeacon.agent(f"keys/ant-{n}.key", {"handle": f"ant-{n}"}) as client:
        async for event, data in client.stream(f"/v1/beacons/ant-{n}/inbox"):
            if event == "ready":
                listening.add(n)
                if len(listening) == AGENTS:
                    everyone.set()
                await everyone.wait()
                await client.pulse(f"ant-{n}", call(n))
            if event == "pulse":
                return data["payload"]


async def tasks():
    listening, everyone = set(), asyncio.Event()
    return await asyncio.gather(*[on_task(n, listening, everyone) for n in range(AGENTS)])


if sys.argv[1:] == ["asyncio"]:
    print(asyncio.run(tasks()))
else:
    with ThreadPoolExecutor(AGENTS) as threads:
        print(list(threads.map(on_thread, range(AGENTS), [threading.Barrier(AGENTS)] * AGENTS)))
