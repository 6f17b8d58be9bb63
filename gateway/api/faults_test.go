package api_test

import (
	"math"
	"net/http"
	"reflect"
	"slices"
	"testing"

	"beacon/actors/core"
	"beacon/gateway/client"
	"beacon/persistence/catalog"
	"beacon/persistence/check"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// pairs declares a member of the lobby whose inbox gets every second pulse.
var pairs = client.Declaration{
	"channels":   []string{"lobby"},
	"processors": map[string]any{"inbound": []any{map[string]any{"op": "window", "size": 2, "aggregate": []string{"count"}}}},
}

func second[T any](_ T, err error) error { return err }

func (n *node) check() check.Report {
	n.t.Helper()
	report := must(check.Run(n.Store, n.Notary, func(check.Report) {}))
	if !report.Valid {
		n.t.Fatalf("the data is not whole: %q", report.Problems)
	}
	return report
}

// tear gets a commit's writes into Badger and then fails it: they fill one transaction, and the next has an empty key.
func (n *node) tear(head store.Head, writes []store.Write) error {
	writes, filler := slices.Clone(writes), make([]byte, store.LargeValue-1)
	for i := range uint64(170) {
		writes = append(writes, store.Write{Key: store.NewKey(store.Audit).Number(i), Value: filler})
	}
	return n.Store.Commit(head, append(writes, store.Write{}))
}

type act struct {
	name string
	do   func() error
}

// script has one commit of each kind. No act tries again by itself.
func script(t *testing.T, alice, bob *client.Client) []act {
	ctx := t.Context()
	reading := func(key string) client.Pulse {
		return client.Pulse{To: "channel:lobby", Kind: "reading", IdempotencyKey: key}
	}
	var proposal *protocol.Proposal
	return []act{
		{"acquire", func() error { return second(bob.Acquire(ctx, protocol.EntityDeclaration{Handle: "bob"}, pairs)) }},
		{"half a window", func() error { return <-post(t, alice, reading("a")) }},
		{"a batch", func() error {
			batch := map[string]any{"pulses": []client.Pulse{reading("b"), reading("c")}}
			return alice.Do(ctx, http.MethodPost, "/v1/beacons/alice/pulses", batch, nil)
		}},
		{"a fork", func() error { return second(bob.AddBeacon(ctx, client.Declaration{"handle": "twin"}, "bob", "")) }},
		{"a reshape", func() error { return second(bob.Reshape(ctx, "twin", client.Declaration{"channels": nil}, "")) }},
		{"a login", func() error { return second(bob.Login(ctx)) }},
		{"a proposal", func() (err error) {
			proposal, err = alice.Propose(ctx, protocol.ProposalRequest{Category: "other", Title: "More", Body: "Please."})
			return err
		}},
		{"an endorsement", func() error {
			return bob.Do(ctx, http.MethodPost, "/v1/proposals/"+proposal.ID+"/endorse", struct{}{}, nil)
		}},
	}
}

func TestEachCommitFailsInTurnAndLeavesNoTrace(t *testing.T) {
	n := start(t)
	alice, bob := n.acquire("alice", nil), must(client.New(n.url))
	bob.Key = signing.NewKey()
	for _, act := range script(t, alice, bob) {
		before := n.check()
		for _, fault := range []error{errDisk, errTorn} {
			n.holding.Store(true)
			go func() { <-n.held <- fault }()
			if err := act.do(); protocol.CodeOf(err) != protocol.Unavailable {
				t.Fatalf("%s, when %v, got %v", act.name, fault, err)
			}
			if n.ready(); !reflect.DeepEqual(n.check(), before) {
				t.Fatalf("%s, when %v, left %+v of %+v", act.name, fault, n.check(), before)
			}
		}
		if err := act.do(); err != nil {
			t.Fatalf("%s, tried again: %v", act.name, err)
		}
	}
	if r := n.check(); r.Entities != 2 || r.Beacons != 3 || r.Revisions != 4 || r.Pulses != 3 {
		t.Errorf("in the end there is %+v", r)
	}
	if got := kinds(t, bob, protocol.Topic{Kind: protocol.Inbox, Name: "bob"}); got != "aggregate " {
		t.Errorf("three readings in windows of two gave %q", got)
	}
}

func TestAStoreThatCannotRecoverStopsTheCore(t *testing.T) {
	n := start(t)
	alice := n.acquire("alice", nil)
	n.doomed = true
	n.holding.Store(true)
	lost := post(t, alice, client.Pulse{Kind: "lost"})
	sync := <-n.held
	// After an attempt at the last version, there is none left to recover with.
	sync <- n.Store.Commit(store.Head{Version: math.MaxUint64}, []store.Write{{}})
	<-n.Stopped()
	for _, err := range []error{<-lost, <-post(t, alice, client.Pulse{Kind: "late"}), alice.Do(t.Context(), http.MethodGet, "/readyz", nil, nil)} {
		if protocol.CodeOf(err) != protocol.Unavailable {
			t.Errorf("a caller got %v", err)
		}
	}
}

func TestABeaconThatCannotBeReadFailsItsCallersAndNoOthers(t *testing.T) {
	n := start(t)
	alice, _ := n.acquire("alice", nil), n.acquire("bob", pairs)
	storeSteps := func(inbound []byte) {
		must(0, n.Write(t.Context(), []store.Write{catalog.SaveStepState("bob", catalog.StepState{Inbound: inbound})}, core.Ordinary))
	}
	storeSteps([]byte("damaged"))
	n.passivate()
	if err := <-post(t, alice, client.Pulse{To: "beacon:bob", Kind: "lost"}); protocol.CodeOf(err) != protocol.Unavailable {
		t.Fatalf("the caller got %v", err)
	}
	n.ready()
	must(0, <-post(t, alice, client.Pulse{Kind: "elsewhere"}))
	storeSteps(nil)
	must(0, <-post(t, alice, client.Pulse{To: "beacon:bob", Kind: "mended"}))
	if n.check(); kinds(t, alice, firehose) != "elsewhere mended " {
		t.Errorf("stored: %s", kinds(t, alice, firehose))
	}
}
