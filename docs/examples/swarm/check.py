"""Checks that each sensor's journal has every pulse that is now in the node's log of the channel, once and in order."""

import sys
import time
from pathlib import Path

from beacon import Beacon

client = Beacon()
log: list[str] = []
since, more = 0, True
while more:
    page = client.channel("readings", since=since, limit=1000)
    log += [f"{pulse['seq']}\n" for pulse in page["pulses"]]
    since, more = page["next_since"], page["has_more"]
expected = "".join(log)

journals = sorted(Path("state").glob("*.journal"))
if not log or not journals:
    sys.exit("There is nothing to check: start the sensors in this folder first.")

deadline = time.monotonic() + 60  # for sensors that are catching up
for journal in journals:
    while len(heard := journal.read_text()[: len(expected)]) < len(expected) and expected.startswith(heard):
        if time.monotonic() > deadline:
            sys.exit(f"{journal.stem} is behind. Is it running?")
        time.sleep(0.1)
    if heard != expected:
        sys.exit(f"{journal.stem} missed or repeated a pulse.")
print(f"Each of {len(journals)} sensors heard all {len(log)} pulses, once and in order.")
