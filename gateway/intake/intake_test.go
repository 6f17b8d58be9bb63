package intake_test

import (
	"context"
	"strings"
	"testing"

	"beacon/gateway/intake"
)

// Small requests are not counted, so a thousand of them in the buffers of large ones would take gigabytes.
func TestASmallRequestNeverGetsALargeOnesBuffer(t *testing.T) {
	in := intake.New(1 << 20)
	for range 10 {
		for _, size := range []int{1 << 20, intake.Small + 1, intake.Small, 1} {
			sent := strings.Repeat("abc", size)[:size]
			r, err := in.Read(strings.NewReader(sent), size, func(acquire func(context.Context) error) error { return acquire(t.Context()) })
			if err != nil || r.String() != sent {
				t.Fatalf("%d bytes did not arrive whole: %v", size, err)
			}
			if r.Cap() > 4*max(size, intake.Small) {
				t.Fatalf("%d bytes hold %d", size, r.Cap())
			}
			r.Release()
		}
	}
}
