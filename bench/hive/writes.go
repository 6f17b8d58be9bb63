package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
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

type client struct {
	key    *nostr.Key
	socket *load.Socket
}

// timings are one workload's, with a value for each round.
type timings struct{ rates, costs, checks, tabled []float64 }

// overHTTP stands for one POST in flight.
const overHTTP = 0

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
	{"Intents of 256 bytes by POST /events, which has two signatures", true, 256, overHTTP, 4},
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
	all := make([]client, clients)
	for i := range all {
		all[i].key = nostr.NewKey()
		if all[i].socket, err = r.connect(ctx, all[i].key); err != nil {
			return err
		}
	}
	fmt.Printf("\n| %d clients | Durable OKs a second | Schnorr checks alone | Ratio | With the relay's tables | Ratio | Node's CPU for an OK |\n| --- | --: | --: | --: | --: | --: | --: |\n", clients)
	var verifier nostr.Verifier
	for _, w := range workloads {
		var t timings
		for range o.Rounds {
			if err := o.round(ctx, r, w, all, &verifier, &t); err != nil {
				return err
			}
		}
		rate, check, fast := load.Median(t.rates), load.Median(t.checks), load.Median(t.tabled)
		fmt.Printf("| %s | %s | %s | %.2fx | %s | %.2fx | %.0f µs |\n",
			w.name, load.Figure(rate), load.Figure(check), rate/check, load.Figure(fast), rate/fast, load.Median(t.costs))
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

// sender returns the function that publishes one client's events, having encoded them.
func (w workload) sender(ctx context.Context, r *relay, c client, events []*nostr.Event) func() error {
	if w.inFlight == overHTTP {
		var requests []*http.Request
		for _, e := range events {
			requests = append(requests, r.request(ctx, c.key, http.MethodPost, "/events", e.AppendJSON(nil)))
		}
		return func() (err error) {
			for i := 0; i < len(requests) && err == nil; i++ {
				_, err = fetch(requests[i])
			}
			return err
		}
	}
	var frames [][]byte
	for _, e := range events {
		frames = append(frames, frame("EVENT", e))
	}
	return func() (err error) {
		for sent, answered := 0, 0; answered < len(frames) && err == nil; answered++ {
			for ; sent < min(len(frames), answered+w.inFlight) && err == nil; sent++ {
				err = c.socket.Send(websocket.TextMessage, frames[sent])
			}
			err = errors.Join(err, acknowledged(c.socket))
		}
		return err
	}
}

// round times a workload once. Signing is the client's work, and is done before any clock starts.
func (o *options) round(ctx context.Context, r *relay, w workload, all []client, verifier *nostr.Verifier, into *timings) error {
	each := max(1, o.Events/clients/w.share)
	events, senders := make([][]*nostr.Event, clients), make([]func() error, clients)
	_, _ = together(clients, func(i int) error {
		for range each {
			events[i] = append(events[i], w.event(all[i].key))
		}
		senders[i] = w.sender(ctx, r, all[i], events[i])
		return nil
	})
	check, badCheck := verifyRate(events)
	tabled, badTabled := tabledRate(verifier, events)
	profiled := func() error { return nil }
	if o.Profile != "" && len(into.rates) == o.Rounds-1 {
		profiled, o.Profile = r.Profile(ctx, o.Profile, 3*time.Second), ""
	}
	before, _ := r.CPU() // 0 where the system does not tell
	seconds, err := together(clients, func(i int) error { return senders[i]() })
	after, _ := r.CPU()
	total := float64(clients * each)
	into.rates, into.costs = append(into.rates, total/seconds), append(into.costs, float64((after-before).Microseconds())/total)
	into.checks, into.tabled = append(into.checks, check), append(into.tabled, tabled)
	return errors.Join(err, badCheck, badTabled, profiled())
}
