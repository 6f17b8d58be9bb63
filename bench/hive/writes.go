package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/btcec/v2/schnorr"
	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
)

const clients = 64

// workload is kind-9 events from every client. An intent is folded into an inbox; all are copied to pulses.
type workload struct {
	name     string
	intent   bool
	bytes    int
	inFlight int
	share    int // of --events, one in so many
}

var workloads = []workload{
	{"Intents of 256 bytes, one in flight each", true, 256, 1, 1},
	{"Chat of 256 bytes, one in flight each", false, 256, 1, 1},
	{"Intents of 256 bytes, 16 in flight each", true, 256, 16, 1},
	{"Intents of 16 KB, one in flight each", true, 16_000, 1, 8},
}

func (w workload) event(key *nostr.Key) *nostr.Event {
	text := rand.Text() + strings.Repeat(" word", w.bytes/5)
	channel, content := hive.ReadyMade[1], text[:w.bytes]
	if w.intent {
		head := fmt.Sprintf(`{"type":"hive-intent","origin":"ask","for":"%s","by":"%[1]s","intent":"`, key.Public)
		channel, content = hive.Logs, head+text[:w.bytes-len(head)-2]+`"}`
	}
	return key.Sign(time.Now().Unix(), hive.KindMessage, nostr.Tags{{"h", channel.ID}}, content)
}

// together runs some workers, and returns how many seconds they took.
func together(workers int, work func(worker int) error) (float64, error) {
	var group errgroup.Group
	start := time.Now()
	for i := range workers {
		group.Go(func() error { return work(i) })
	}
	err := group.Wait()
	return time.Since(start).Seconds(), err
}

func (o *options) writes(ctx context.Context) error {
	server, err := host.NewServer()
	if err != nil {
		return err
	}
	defer server.Close()
	r, err := o.start(ctx, server)
	if err != nil {
		return err
	}
	keys, sockets := make([]*nostr.Key, clients), make([]*load.Socket, clients)
	for i := range keys {
		keys[i] = nostr.NewKey()
		if sockets[i], err = r.connect(ctx, keys[i]); err != nil {
			return err
		}
	}
	fmt.Printf("\n| %d clients | Durable OKs a second | Schnorr checks alone | Ratio | With the relay's tables | Ratio | Node's CPU for an OK |\n| --- | --: | --: | --: | --: | --: | --: |\n", clients)
	var verifier nostr.Verifier
	for _, w := range workloads {
		var rates, checks, tabled, costs []float64
		for range o.Rounds {
			// Signing is the client's work, and is done before the clock starts.
			events := make([][]*nostr.Event, clients)
			_, _ = together(clients, func(i int) error {
				for range max(1, o.Events/clients/w.share) {
					events[i] = append(events[i], w.event(keys[i]))
				}
				return nil
			})
			check, err := verifyRate(events)
			if err != nil {
				return err
			}
			fast, err := tabledRate(&verifier, events)
			if err != nil {
				return err
			}
			rate, cost, err := o.publishRate(ctx, r, sockets, events, w.inFlight)
			if err != nil {
				return err
			}
			rates, checks, tabled, costs = append(rates, rate), append(checks, check), append(tabled, fast), append(costs, cost)
		}
		rate, check, fast := load.Median(rates), load.Median(checks), load.Median(tabled)
		fmt.Printf("| %s | %s | %s | %.2fx | %s | %.2fx | %.0f µs |\n",
			w.name, load.Figure(rate), load.Figure(check), rate/check, load.Figure(fast), rate/fast, load.Median(costs))
	}
	return nil
}

// verifyRate has every core do nothing but check signatures, with btcec. They are parsed beforehand.
func verifyRate(events [][]*nostr.Event) (float64, error) {
	type signed struct {
		key  *btcec.PublicKey
		sig  *schnorr.Signature
		hash []byte
	}
	var all []signed
	for _, own := range events {
		key, _ := schnorr.ParsePubKey(nostr.Bytes(own[0].Pubkey))
		for _, e := range own[:(len(own)+1)/2] {
			sig, _ := schnorr.ParseSignature(nostr.Bytes(e.Sig))
			all = append(all, signed{key, sig, nostr.Bytes(e.ID)})
		}
	}
	cores := runtime.GOMAXPROCS(0)
	seconds, err := together(cores, func(core int) error {
		for i := core; i < len(all); i += cores {
			if !all[i].sig.Verify(all[i].hash, all[i].key) {
				return errors.New("a signature did not verify")
			}
		}
		return nil
	})
	return float64(len(all)) / seconds, err
}

// tabledRate is verifyRate as the relay checks them, with a table for each busy key.
func tabledRate(verifier *nostr.Verifier, events [][]*nostr.Event) (float64, error) {
	seconds, err := together(clients, func(i int) (err error) {
		for _, e := range events[i] {
			err = errors.Join(err, verifier.Verify(e))
		}
		return err
	})
	return float64(clients*len(events[0])) / seconds, err
}

// publishRate also returns the node's microseconds of processor time for each event, where the system tells that.
func (o *options) publishRate(ctx context.Context, r *relay, sockets []*load.Socket, events [][]*nostr.Event, inFlight int) (rate, cost float64, _ error) {
	frames := make([][][]byte, clients)
	for i, own := range events {
		for _, e := range own {
			frames[i] = append(frames[i], frame("EVENT", e))
		}
	}
	profiled := func() error { return nil }
	if o.timings++; o.Profile != "" && o.timings == o.Rounds {
		profiled = r.Profile(ctx, o.Profile, 3*time.Second)
	}
	before, _ := r.CPU()
	seconds, err := together(clients, func(i int) (err error) {
		for sent, answered := 0, 0; answered < len(frames[i]) && err == nil; answered++ {
			for ; sent < min(len(frames[i]), answered+inFlight) && err == nil; sent++ {
				err = sockets[i].Send(websocket.TextMessage, frames[i][sent])
			}
			err = errors.Join(err, acknowledged(sockets[i]))
		}
		return err
	})
	after, _ := r.CPU()
	total := float64(clients * len(events[0]))
	return total / seconds, float64((after - before).Microseconds()) / total, errors.Join(err, profiled())
}
