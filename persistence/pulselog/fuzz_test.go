package pulselog

import (
	"testing"
)

func FuzzBlock(f *testing.F) {
	payload := []byte(`{"a":1}`)
	f.Add(Pack([]*Record{
		{Delivery: Delivery{Seq: 1, Head: []byte(`{"payload":`), Payload: payload}, From: "ann", Except: []string{"bo"}},
		{Delivery: Delivery{Seq: 2, Head: []byte(`{"payload":`), Payload: payload}, From: "bo", Root: 1, Parent: 1,
			Copies: []Copy{{Handle: "cy"}, {Handle: "di", Head: []byte(`{"payload":`), Payload: []byte("2")}}},
	})[0].Value)
	f.Fuzz(func(t *testing.T, block []byte) {
		whole, err := new(unpacker).unpack(block, func(r *Record) bool {
			if kept := r.Clone(); string(kept.AppendJSON(nil)) != string(r.AppendJSON(nil)) {
				t.Fatalf("the clone of %d differs", r.Seq)
			}
			return true
		})
		if whole == (err != nil) {
			t.Fatalf("got %t and %v", whole, err)
		}
	})
}
