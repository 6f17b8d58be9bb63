package data

import (
	"fmt"
	"net/http"
	"testing"

	"beacon/persistence/folder"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func nextEvent(t *testing.T, stream *wire.Stream) wire.Event {
	t.Helper()
	for {
		event, err := stream.Next()
		if must(t, err); event.Name != "heartbeat" {
			return event
		}
	}
}

// wantFirst reads a topic from a cursor in all three ways. Each must give a gap, unless that is nil, and then a pulse.
func wantFirst(t *testing.T, reader *wire.Beacon, path string, topic object, since int64, gap object, id string) {
	t.Helper()
	path = fmt.Sprint(path, "?since=", since)
	page, stream, socket := reader.Get(path).OK().Want("pulses.0.id", id), reader.Stream(path), reader.Socket()
	defer stream.Close()
	defer socket.Close()
	topic["op"], topic["since"] = "subscribe", since
	socket.Ask(topic).Want("type", "subscribed")
	if gap != nil {
		page.Want("gap", gap)
		event := nextEvent(t, stream)
		wire.Equal(t, "the first event", []any{event.Name, event.Data}, []any{"gap", gap})
		message, err := socket.Read()
		must(t, err)
		message.Want("type", "gap", "from", gap["from"], "to", gap["to"])
	} else if page.Has("gap") {
		t.Errorf("%s has a gap", path)
	}
	nextEvent(t, stream).Data.Want("id", id)
	message, err := socket.Read()
	must(t, err)
	message.Want("pulse.id", id)
}

func TestReadersBehindTheCutGetAGap(t *testing.T) {
	t.Parallel()
	s := start(t)
	alice, bob := s.Acquire("alice", nil), s.Acquire("bob", object{"channels": []string{"lobby"}})
	keyed := object{"to": "channel:lobby", "kind": "first", "payload": 1, "idempotency_key": "once"}
	first := alice.Pulse(keyed).OK()
	cut := flood(alice, "channel:lobby", 1)
	kept := alice.Pulse(call("channel:lobby")).OK().Str("pulse.id")
	s = s.again()
	wire.Equal(t, "pulses kept by default", len(s.Pulses("/v1/firehose")), 27)

	s = s.again("--retain-bytes", "30KB")
	alice, bob = s.moved(alice), s.moved(bob)
	s.awaitCut(cut)
	since := first.Int("pulse.seq")
	for path, topic := range map[string]object{
		bob.Path("/inbox"): {"beacon": bob.Handle, "inbox": true}, alice.Path("/emissions"): {"beacon": alice.Handle},
		"/v1/channels/lobby": {"channel": "lobby"}, "/v1/firehose": {"firehose": true},
	} {
		wantFirst(t, bob, path, topic, since, object{"from": since + 1, "to": cut}, kept)
		wantFirst(t, bob, path, topic, cut, nil, kept)
		bob.Get(path).OK().Want("pulses.0.id", kept)
	}
	alice.Pulse(keyed).OK().Want("duplicate", true, "receipt", first.Get("receipt"), "pulse.id", first.Str("pulse.id"))
	s.Get("/v1/pulses/"+first.Str("pulse.id")+"/trace").Refused(http.StatusNotFound, "not_found")
	s.Get("/v1/pulses/"+kept+"/trace").OK().Want("pulse.id", kept)
	s.Get("/v1/harmonics").OK()
	wire.Equal(t, "beacons discovered", len(s.Get("/v1/discover").OK().List("beacons")), 2)
	s.node.Kill()
	succeeds(t, "check", "--data", s.node.Data)
}

func TestAgeTakesPulsesAndTheAuditLogButNoLineage(t *testing.T) {
	t.Parallel()
	s := start(t)
	alice := s.Acquire("alice", nil)
	alice.Reshape(object{"channels": []string{"lobby"}}).OK()
	seq := alice.Pulse(call("*")).OK().Int("pulse.seq")
	audited := func() int { return len(s.admin().Get("/admin/audit?entity=" + alice.EntityID).OK().List("entries")) }
	node.Eventually(t, "the audit of a reshape and a pulse", func() bool { return audited() > 1 })

	s = s.again("--retain", "1s")
	s.awaitCut(seq)
	node.Eventually(t, "the audit log to go", func() bool { return audited() == 0 })
	s.Get(alice.Path("/lineage/verify")).OK().Want("valid", true, "revisions", 2)
	s.stop()
	succeeds(t, "check", "--data", s.node.Data)
}

func TestAStalledReaderThatRetentionOvertakesGetsAGap(t *testing.T) {
	t.Parallel()
	s := start(t, "--retain-bytes", "500KB")
	alice := s.Acquire("alice", nil)
	stream := s.Stream("/v1/firehose")
	const megabytes = 24 // more than the node and both sockets buffer
	s.awaitCut(flood(alice, "*", megabytes) - 24)
	last := alice.Pulse(call("*")).OK().Int("pulse.seq")

	pulses, gaps := 0, 0
	for cursor := stream.Ready.ID; cursor < last; {
		switch event := nextEvent(t, stream); {
		case event.Name == "gap" && event.Data.Int("from") > cursor:
			gaps, cursor = gaps+1, event.Data.Int("to")
		case event.Name == "pulse" && event.ID > cursor:
			pulses, cursor = pulses+1, event.ID
		default:
			t.Fatalf("after %d came %s %.200s", cursor, event.Name, event.Data)
		}
	}
	if gaps == 0 {
		t.Errorf("%d of %d pulses came, and no gap", pulses, 25*megabytes+1)
	}
}

func TestDiskUseFalls(t *testing.T) {
	t.Parallel()
	s := start(t)
	alice := s.Acquire("alice", nil)
	flood(alice, "*", 8)
	for range 50 { // too small for the value log
		alice.Batch(bulk("*")[:1]...).OK()
		alice.Batch(bulk("*")[:1]...).OK()
	}
	s.stop()
	if used := folder.Used(s.node.Data); used < 10<<20 {
		t.Fatalf("the folder takes only %d bytes to begin with", used)
	}
	s = startIn(t, s.node.Data, "--retain-bytes", "100KB")
	node.Eventually(t, "the folder to shrink", func() bool { return folder.Used(s.node.Data) < 2<<20 })
}
