"""Runs calls on the client for a Go test: a line [name, args, options] in, a line {ok} or {error} out.

With the argument `asyncio`, the client is an AsyncBeacon.
"""

import asyncio
import inspect
import json
import socket
import sys
import traceback

import beacon

lookup = socket.getaddrinfo
socket.getaddrinfo = lambda host, *rest, **named: lookup("127.0.0.1" if host.endswith(".test") else host, *rest, **named)

Client = beacon.AsyncBeacon if sys.argv[1:] == ["asyncio"] else beacon.Beacon
loop = asyncio.new_event_loop()


def hear():
    return json.loads(sys.stdin.readline() or "null")


def say(value):
    print(beacon.canonical(value), flush=True)


def wait(result):
    return loop.run_until_complete(result) if inspect.isawaitable(result) else result


class Special:
    client = None

    def new(self, **options):
        self.client = Client(**options)

    def acquire(self, entity, declared, **options):
        self.client, result = wait(Client.acquire(beacon.Identity(), entity, declared, **options))
        return result

    def auth(self, key_file, **options):
        self.client, result = wait(Client.auth(beacon.Identity.load_or_create(key_file), **options))
        return result

    def agent(self, key_file, entity, **options):
        self.client = wait(Client.agent(key_file, entity, **options))
        return self.client.api_key

    def offline(self, name, *args):
        return getattr(beacon, name)(*args)

    def follow(self, path, **options):
        """Handling an event lasts until the test says whether to go on."""
        events = self.client.stream(path, **options)
        while True:
            event, data = next(events) if Client is beacon.Beacon else wait(events.__anext__())
            say({"event": event, "data": data})
            if not hear():
                return events.close() if Client is beacon.Beacon else wait(events.aclose())

    def converse(self, messages, count, several=False):
        opened = wait(self.client.socket())
        for message in messages:
            wait(opened.send(message))
        heard = [wait(opened.receive()) for _ in range(count)]
        wait(opened.close())
        return heard


special = Special()
while line := hear():
    name, args, options = line
    try:
        say({"ok": wait(getattr(special if hasattr(special, name) else special.client, name)(*args, **options or {}))})
    except beacon.BeaconError as error:
        say({"error": vars(error)})
    except (OSError, TypeError, ValueError):
        say({"error": {"code": "local", "message": traceback.format_exc()}})
