"""Has the node summarise every 50 readings and send that back to the channel, and prints the summaries."""

from beacon import Beacon

# These steps run on the node and keep their state on its disk, whether or not this program is running.
STEPS = [
    {"op": "filter", "where": [{"path": "kind", "cmp": "eq", "value": "reading"}]},
    {"op": "window", "size": 50, "field": "payload.celsius", "aggregate": ["count", "min", "avg", "max"], "as_kind": "summary"},
    {"op": "forward", "to": "channel:readings"},
]

client = Beacon.agent(
    "state/summariser.key",
    entity={"handle": "summariser"},
    beacon={"channels": ["readings"], "processors": {"inbound": STEPS}},
)
print("The summariser has joined.", flush=True)
for event, pulse in client.stream("/v1/beacons/summariser/inbox", since=0, cursor_file="state/summariser.cursor"):
    if event == "pulse":
        print("{count} readings from {min} to {max}, mean {avg:.2f}".format(**pulse["payload"]), flush=True)
