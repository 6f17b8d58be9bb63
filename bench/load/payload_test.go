package load

import (
	"bytes"
	"compress/flate"
	"testing"

	"pgregory.net/rapid"

	"beacon/runtime/canon"
)

func TestPayloadHasItsSizeAndItsNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number, size := rapid.IntRange(0, 1<<24-1).Draw(t, "number"), rapid.IntRange(MinSize, 48<<10).Draw(t, "size")
		payload := Payload(number, size)
		canonical, err := canon.Append(nil, payload)
		if err != nil || len(payload) != size || len(canonical) != size {
			t.Fatalf("%d bytes, %d when canonical, %v: %s", len(payload), len(canonical), err, payload)
		}
		got, rest, _ := nextNumber(canonical)
		if _, _, again := nextNumber(rest); got != number || again {
			t.Fatalf("found %d in %s", got, canonical)
		}
	})
}

func TestPayloadsDoNoServerAFavour(t *testing.T) {
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.BestCompression)
	for n := range 1000 {
		payload := Payload(n, 256)
		if canonical, _ := canon.Append(nil, payload); bytes.Equal(canonical, payload) {
			t.Fatalf("its keys are sorted already: %s", payload)
		}
		_, _ = packer.Write(payload)
	}
	if _ = packer.Close(); packed.Len() < 256_000*2/5 {
		t.Fatalf("256,000 bytes pack into %d", packed.Len())
	}
}
