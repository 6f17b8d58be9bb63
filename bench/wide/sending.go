package main

import (
	"fmt"

	"beacon/bench/load"
)

const largest = 48 << 10

var (
	sizes     = []int{16, 256, 4 << 10, largest}
	pipelined = load.Plan{Senders: 8, InFlight: 64}
)

// sendEachWay times every size, and then every kind of pulse at the usual size.
func sendEachWay(l *lab, title, transport string, planFor func(size int) load.Plan) {
	system := l.cast(planFor(256), load.Style{Transport: transport})
	for _, size := range sizes {
		l.drive(fmt.Sprintf("%s, %d B", title, size), system, planFor(size))
	}
	for i, kind := range []string{"owner-signed beforehand", "idempotency keys", "signed beforehand, and keys"} {
		system.Signed, system.Keyed = i != 1, i != 0
		l.drive(fmt.Sprintf("%s, 256 B, %s", title, kind), system, planFor(256))
	}
}

func sendBySocket(l *lab) {
	sendEachWay(l, "8 sockets, 64 in flight", load.WS, func(size int) load.Plan { return load.Plan{Senders: 8, InFlight: 64, Size: size} })
	l.drive("1 socket, 1 in flight, 256 B", l.cast(load.Plan{}, load.Style{}), load.Plan{})
}

func sendByHTTP(l *lab) {
	sendEachWay(l, "64 connections", load.HTTP, func(size int) load.Plan { return load.Plan{Senders: 64, Size: size} })
	l.drive("1 connection, 256 B", l.cast(load.Plan{}, load.Style{Transport: load.HTTP}), load.Plan{})
}

func sendInBatches(l *lab) {
	for _, transport := range []string{load.WS, load.HTTP} {
		sendEachWay(l, "8 senders by "+transport+", batches of 100 or 768 KB", transport, func(size int) load.Plan {
			plan := load.Plan{Senders: 8, Size: size, Batch: min(100, 16*largest/size)}
			if transport == load.WS {
				plan.InFlight = 4 * plan.Batch
			}
			return plan
		})
	}
}
