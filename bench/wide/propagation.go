package main

import (
	"fmt"
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/bench/load"
	"beacon/gateway/client"
)

// These fit load.Payload, and pass every one.
const (
	schema = `{"type":"object","required":["kind","payload"],"properties":{"kind":{"enum":["reading"]},"payload":{
		"type":"object","required":["id","sensor","value"],"properties":{"id":{"type":"string","maxLength":16},
		"sensor":{"type":"string","maxLength":32},"value":{"type":"number","minimum":0,"maximum":100},
		"place":{"type":"object","properties":{"x":{"type":"integer"},"y":{"type":"integer"}}}}}}}`
	filterStep = `{"op":"filter","where":[{"path":"kind","cmp":"eq","value":"reading"},{"path":"payload.value","cmp":"gte","value":0}]}`
	fourSteps  = filterStep + `,{"op":"set","path":"payload.seen","value":true},
		{"op":"rename","from":"payload.sensor","to":"payload.source"},{"op":"tag","tags":["checked"]}`
)

func processors(direction, steps string) jsontext.Value {
	return fmt.Appendf(nil, `{%q:[%s]}`, direction, steps)
}

// contrast returns the median pipelined rates of two systems, from runs that take turns.
func (l *lab) contrast(titles [2]string, systems [2]*load.Beacon) (first, second float64) {
	var rates [2][]float64
	for run := range 3 {
		for i, system := range systems {
			rates[i] = append(rates[i], l.drive(fmt.Sprintf("%s, run %d", titles[i], run+1), system, pipelined).Rate)
		}
	}
	return load.Median(rates[0]), load.Median(rates[1])
}

func schemaAndSteps(l *lab) {
	plain := l.cast(pipelined, load.Style{})
	shape := client.Declaration{"signal_schema": jsontext.Value(schema), "processors": processors("outbound", fourSteps)}
	stepped := &load.Beacon{To: plain.To, Senders: l.acquire(pipelined.Senders, shape)}
	without, with := l.contrast([2]string{"plain", "a schema and four steps"}, [2]*load.Beacon{plain, stepped})
	l.report("rate lost (at most 25%)", 100*(1-with/without), "%")
}

// relayCost sets a pulse to a beacon against one that goes on down a chain. The chain is long enough to outweigh noise.
func relayCost(l *lab) {
	const relays = 4
	end := "beacon:" + l.acquire(1, nil)[0].Handle
	head := end
	for range relays {
		head = "beacon:" + l.acquire(1, client.Declaration{"processors": processors("inbound", `{"op":"forward","to":"`+head+`"}`)})[0].Handle
	}
	senders := l.acquire(pipelined.Senders, nil)
	l.check(expect("relays", must(l.send(senders[0], head))(l).Relayed, relays))
	direct, chained := l.contrast([2]string{"to a beacon", fmt.Sprintf("through %d relays", relays)},
		[2]*load.Beacon{{Senders: senders, To: []string{end}}, {Senders: senders, To: []string{head}}})
	l.report("a relay's cost over a submitted pulse's (at most 1)", (direct/chained-1)/relays, "x")
}

// populate adds beacons of one shape, quickly: a few entities own them all.
func (l *lab) populate(n int, shape client.Declaration) {
	owners := l.acquire(max(32, n/5000), nil)
	l.repeat(fmt.Sprintf("adding %s beacons", count(n)), load.Calls{Workers: len(owners), Count: n}, func(worker, _ int) error {
		declared := client.Declaration{"handle": load.Name()}
		maps.Copy(declared, shape)
		_, err := owners[worker].AddBeacon(l.ctx, declared, "", "")
		return err
	})
}

// broadcast times pulses to a channel, checks that they reach so many, and returns the id of one.
func (l *lab) broadcast(title, channel string, members int) (pulseID string) {
	system := &load.Beacon{Senders: l.acquire(1, nil), To: []string{"channel:" + channel}}
	l.time(title+", one at a time", func() error {
		ack, err := l.send(system.Senders[0], system.To[0])
		if err != nil {
			return err
		}
		pulseID = ack.Pulse.ID
		return expect("deliveries", ack.Delivered, members)
	})
	r := l.drive(title+", 64 in flight", system, load.Plan{InFlight: 64})
	l.report(title+", into inboxes", r.Rate*float64(members), "deliveries/s")
	return pulseID
}

func steppedMembers(l *lab) {
	members := l.scaled(1000)
	for _, kind := range [][2]string{{"a filter", filterStep}, {"four steps that change the pulse", fourSteps}} {
		channel := load.Name()
		l.populate(members, client.Declaration{"channels": []string{channel}, "processors": processors("inbound", kind[1])})
		l.broadcast(fmt.Sprintf("a pulse to %s members with %s", count(members), kind[0]), channel, members)
	}
}

func hugeChannel(l *lab) {
	members := l.scaled(100_000) - 1 // and room for one more
	l.populate(members, client.Declaration{"channels": []string{"crowd"}})
	id := l.broadcast("a pulse", "crowd", members)
	joiner := l.acquire(1, nil)[0]
	l.time("a trace", l.trace(joiner, id, members))
	l.repeat("a join or a leave", load.Calls{}, func(_, n int) error {
		_, err := joiner.Reshape(l.ctx, joiner.Handle, client.Declaration{"channels": []string{"crowd", "other"}[n%2:]}, "")
		return err
	})
	l.restart("a restart")
	l.repeat("the first pulse after it", load.Calls{Count: 1}, func(int, int) error {
		ack, err := l.send(joiner, "channel:crowd")
		if err != nil {
			return err
		}
		return expect("deliveries", ack.Delivered, members)
	})
}
