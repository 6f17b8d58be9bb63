package protocol_test

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

var limits, _ = protocol.NewLimits(protocol.Public)

// refused fails on an error with no code, which the gateway would take for the node's own fault.
func refused(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && protocol.CodeOf(err) == "" {
		t.Fatalf("not a refusal: %v", err)
	}
	return err != nil
}

func FuzzDraft(f *testing.F) {
	f.Add([]byte(`{"to":"beacon:Bob","kind":"a\n","phase":0.5,"payload":[1e3],"tags":["x"],"private":true,"idempotency_key":"k"}`))
	f.Add([]byte(`{"to":"channel:a","kind":"a","hop_limit":0,"fanout_budget":2,"sig":null}`))
	f.Add([]byte(`[{}]`))
	f.Fuzz(func(t *testing.T, text []byte) {
		pulse, err := canon.Append(nil, text)
		var d protocol.Draft
		if err != nil || refused(t, d.Parse(pulse, limits)) {
			return
		}
		header := protocol.Header{Seq: 1, To: d.To}
		stored := append(append(header.AppendHead(nil, &d.Signal), d.Payload...), '}')
		for _, made := range [][]byte{d.Signed(), d.AppendEnvelope(nil), stored} {
			if !jsontext.Value(made).IsValid() {
				t.Fatalf("%s gave %s", pulse, made)
			}
		}
	})
}

func FuzzShape(f *testing.F) {
	f.Add([]byte(`{"identity":"i","purpose":"p","kind":"agent","offerings":["A","a"],"frequency":2,"phase":1,"visibility":"unlisted"}`))
	f.Add([]byte(`{"channels":["a.b"],"links":[{"to":"beacon:bob","kinds":["k"]}],"meta":{"":1},"signal_schema":true,"processors":null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		changes, err := canon.Append(nil, text)
		if err != nil {
			return
		}
		shape, err := protocol.Shape{}.Changed("changes", changes, "agent", limits)
		if refused(t, err) {
			return
		}
		stated, err := canon.Of(shape)
		if err != nil {
			t.Fatal(err)
		}
		again, err := protocol.Shape{}.Changed("changes", stated, "agent", limits)
		if restated, _ := canon.Of(again); err != nil || !bytes.Equal(restated, stated) {
			t.Fatalf("%s reads back as %s, %v", stated, restated, err)
		}
	})
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{"*", "beacon:Bob", "channel:a.b", "inbox:bob", "emissions:bob", "firehose", protocol.PulseID(1 << 50)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if address, err := protocol.ParseAddress("to", text); !refused(t, err) {
			if again, err := protocol.ParseAddress("to", address.String()); err != nil || again != address || !plain(address.String()) {
				t.Fatalf("the address %q reads back as %q, %v", address, again, err)
			}
		}
		if topic, err := protocol.ParseTopic(text); !refused(t, err) {
			if again, err := protocol.ParseTopic(topic.String()); err != nil || again != topic || !plain(topic.String()) {
				t.Fatalf("the topic %q reads back as %q, %v", topic, again, err)
			}
		}
		if seq, ok := protocol.PulseSeq(text); ok && protocol.PulseID(seq) != protocol.Fold(text) {
			t.Fatalf("%q is a second spelling of %s", text, protocol.PulseID(seq))
		}
	})
}

// plain reports whether a name can go into JSON unescaped, as addresses and topics do.
func plain(name string) bool { return string(canon.AppendString(nil, name)) == `"`+name+`"` }
