"""Hands out numbers to square, one to each worker at a time, and reassigns those of a worker that falls silent."""

import argparse
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from beacon import Beacon

NAME = "coordinator"
Json = dict[str, Any]


def history(read: Callable[..., Json]) -> Iterator[Json]:
    """Yields the whole of the coordinator's inbox, or of its emissions."""
    since, more = 0, True
    while more:
        page = read(NAME, since=since, limit=1000)
        yield from page["pulses"]
        since, more = page["next_since"], page["has_more"]


class Coordinator:
    """Keeps no file but its keys: what it sent and what it was sent are on the node."""

    def __init__(self, tasks: int, timeout: float) -> None:
        self.client = Beacon.agent(f"state/{NAME}.key", entity={"handle": NAME})
        self.tasks, self.timeout = range(tasks), timeout
        self.results: dict[int, int] = {}
        self.holders = {pulse["payload"]["task"]: pulse["payload"]["worker"] for pulse in history(self.client.emissions)}
        self.heard: dict[str, float] = {}  # when each worker last spoke
        self.cursor = 0
        for pulse in history(self.client.inbox):
            self.record(pulse)

    def run(self) -> None:
        events = self.client.stream(f"/v1/beacons/{NAME}/inbox", since=self.cursor)
        while self.unfinished():
            event, pulse = next(events)
            if event == "ready":  # nobody could speak while the node was down, so each gets a new timeout
                self.heard.clear()
            elif event == "pulse":
                self.record(pulse)
                self.reclaim(pulse)
                self.assign(pulse["from_handle"])
        print(f"All {len(self.tasks)} tasks are done. The squares add up to {sum(self.results[task] for task in self.tasks)}.")

    def unfinished(self) -> list[int]:
        return [task for task in self.tasks if task not in self.results]

    def record(self, pulse: Json) -> None:
        """The first result of a task counts, since a worker that was given up for dead may yet answer."""
        self.cursor = pulse["seq"]
        if pulse["kind"] == "result":
            task = pulse["payload"]["task"]
            self.results.setdefault(task, pulse["payload"]["square"])
            self.holders.pop(task, None)

    def reclaim(self, pulse: Json) -> None:
        """Goes by the node's clock, so that a coordinator that lags does not take its workers for dead."""
        now = datetime.strptime(pulse["ts"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
        self.heard[pulse["from_handle"]] = now
        for task, worker in list(self.holders.items()):
            if now - self.heard.setdefault(worker, now) > self.timeout:
                print(f"{worker} is silent: taking back task {task}", flush=True)
                del self.holders[task]

    def assign(self, worker: str) -> None:
        task = next((task for task in self.unfinished() if task not in self.holders), None)
        if task is not None and worker not in self.holders.values():
            self.client.pulse(NAME, {"to": f"beacon:{worker}", "kind": "task", "payload": {"task": task, "worker": worker}})
            self.holders[task] = worker
            print(f"task {task} -> {worker}", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tasks", type=int, default=30)
parser.add_argument("--timeout", type=float, default=3, help="seconds of silence after which a worker counts as dead")
args = parser.parse_args()
Coordinator(args.tasks, args.timeout).run()
