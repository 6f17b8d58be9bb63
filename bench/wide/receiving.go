package main

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

var receivers = []string{load.WS, load.SSE, load.Poll}

// filling is a quick way to store pulses.
func filling(pulses, size int) load.Plan {
	batch := min(500, 512<<10/size)
	return load.Plan{Senders: 4, InFlight: 4 * batch, Batch: batch, Size: size, Count: pulses}
}

func (l *lab) replayEachWay(title string, system *load.Beacon, stored load.Plan) {
	must(load.Run(l.ctx, system, stored))(l)
	for _, system.Receive = range receivers {
		measure := fmt.Sprintf("%s, %s replayed by %s", title, count(stored.Count), system.Receive)
		r := l.profiled(measure, func() (load.Result, error) { return load.Replay(l.ctx, system, stored, 1) })
		l.report(measure, r.DeliveryRate, "deliveries/s")
	}
}

func receive(l *lab) {
	for _, size := range []int{256, largest} {
		plan := load.Plan{InFlight: 64, Subscribers: 20, Size: size}
		for _, way := range receivers {
			l.drive(fmt.Sprintf("%d B, one sender to 20 by %s", size, way), l.cast(plan, load.Style{Receive: way}), plan)
		}
		l.replayEachWay(fmt.Sprintf("%d B", size), l.cast(load.Plan{Senders: 4, Subscribers: 1}, load.Style{}), filling(l.scaled(64<<20/size), size))
	}
	plan := load.Plan{InFlight: 64, Subscribers: 10, Rate: 1000}
	for _, way := range receivers {
		l.drive("256 B, 1,000/s to 10 by "+way, l.cast(plan, load.Style{Receive: way}), plan)
	}
}

// spread returns some new channels, by name and by address.
func spread(n int) (names, addresses []string) {
	for range n {
		name := load.Name()
		names, addresses = append(names, name), append(addresses, "channel:"+name)
	}
	return names, addresses
}

func manySubscriptions(l *lab) {
	plan := load.Plan{Senders: 4, InFlight: 64, Subscribers: 1, Unordered: true}
	system := l.cast(plan, load.Style{})
	for _, n := range []int{1, 4000} {
		system.Channels, system.To = spread(n)
		l.time(fmt.Sprintf("connecting and making %d subscriptions in turn", n), func() error {
			subscriber, err := system.Subscriber(l.ctx, 0, false)
			if err != nil {
				return err
			}
			return subscriber.Close()
		})
		l.drive(fmt.Sprintf("pulses across %d subscriptions", n), system, plan)
	}
}

func fedInbox(l *lab) {
	for _, n := range []int{1, 50} {
		names, addresses := spread(n)
		fed := func() *load.Beacon {
			return &load.Beacon{Senders: l.acquire(4, nil), Subscribers: l.acquire(1, client.Declaration{"channels": names}), To: addresses}
		}
		title := fmt.Sprintf("fed by %d", n)
		l.drive(title+", live", fed(), load.Plan{Senders: 4, InFlight: 64, Subscribers: 1})
		system := fed()
		l.replayEachWay(title, system, filling(l.scaled(100_000), 256))
		l.time(title+", newest page", l.page(system.Subscribers[0], nil, min(50, l.scaled(100_000))))
	}
}

// page returns a call that reads a page of an inbox, and expects so many pulses in it.
func (l *lab) page(m load.Member, since *uint64, pulses int) func() error {
	return func() error {
		page, err := m.Poll(l.ctx, protocol.Topic{Kind: protocol.Inbox, Name: m.Handle}, since, 50)
		return cmp.Or(err, expect("pulses in the page", len(page.Pulses), pulses))
	}
}

func (l *lab) send(from load.Member, to string) (*protocol.Ack, error) {
	return from.Send(l.ctx, from.Handle, client.Pulse{To: to, Kind: load.Kind, Payload: jsontext.Value(load.Payload(0, 256))})
}

func quietInbox(l *lab) {
	quiet, busy := l.acquire(1, client.Declaration{"channels": []string{"quiet"}})[0], l.cast(pipelined, load.Style{})
	must(l.send(busy.Senders[0], "channel:quiet"))(l)
	poll, stored := l.page(quiet, new(uint64), 1), l.scaled(500_000)
	before := l.time("on an empty node", poll)
	must(load.Run(l.ctx, busy, filling(stored, 256)))(l)
	after := l.time(fmt.Sprintf("after %s pulses for others", count(stored)), poll)
	l.report("its cost then, over its cost before", after/before, "x")

	ctx, stop := context.WithCancel(l.ctx)
	defer stop()
	plan, begun, ended := pipelined, make(chan struct{}), make(chan error, 1)
	begin := sync.OnceFunc(func() { close(begun) })
	plan.Duration, plan.Progress = 2*l.span(), func(load.Result) { begin() }
	go func() {
		defer begin()
		_, err := load.Run(ctx, busy, plan)
		ended <- err
	}()
	<-begun
	l.time("while others send at full rate", poll)
	l.check(<-ended)
}
