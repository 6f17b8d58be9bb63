# Two sensors report to a channel. One beacon summarises for a pager, and another echoes.
count: 40
beacons:
  - name: north
  - name: south
    outbound:
      - {op: forward, to: "beacon:archive"}
      - {op: filter, where: [{path: payload.celsius, cmp: gt, value: 30}]}
  - name: summary
    channels: [readings]
    inbound:
      - op: window
        size: 10
        field: payload.celsius
        aggregate: [avg, max]
  - name: archive
    channels: [readings]
    inbound: [{op: echo}]
edges:
  - [summary, pager]
  - [pager, phone]
senders:
  - {beacon: north, to: "channel:readings", payload: {celsius: 21}}
  - {beacon: south, to: "channel:readings", payloads: [{celsius: 28}, {celsius: 35}]}
suspend:
  - {beacon: pager, after: 40}
