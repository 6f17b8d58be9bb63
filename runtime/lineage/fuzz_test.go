package lineage

import (
	"bytes"
	"testing"

	"beacon/runtime/canon"
)

func FuzzPatch(f *testing.F) {
	f.Add([]byte(`{"a":[1,2,{"":3}],"~/":9007199254740993}`), []byte(`{"a":[2,{"":null}],"b":1e21}`), []byte(`[{"op":"add","path":"/a/-","value":1}]`))
	f.Add([]byte(`{"a":{"-":0}}`), []byte(`{"a":[]}`), []byte(`[{"op":"remove","path":"/a/-"},{"op":"replace","path":"","value":null}]`))
	f.Fuzz(func(t *testing.T, first, second, forged []byte) {
		before, _ := canon.Append(nil, first)
		after, _ := canon.Append(nil, second)
		_, _ = apply(before, forged) // a lineage under verification can hold any patch
		if !canon.IsObject(before) || !canon.IsObject(after) {
			return
		}
		diff, err := Diff(before, after)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := apply(before, diff); !bytes.Equal(got, after) {
			t.Fatalf("%s with %s gave %s, not %s: %v", before, diff, got, after, err)
		}
	})
}
