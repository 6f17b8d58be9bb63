package system

import "testing"

func TestHeadroomFollowsTheWorkAndNotTheBuffers(t *testing.T) {
	const mb = 1 << 20
	for name, c := range map[string]struct {
		live, scanned, lately uint64
		percent               int
	}{
		"before the first collection": {0, 0, 0, 100},
		"small and busy":              {48 * mb, 8 * mb, 500 * mb, 400},
		"large with buffers":          {800 * mb, 20 * mb, 50 * mb, 25},
		"large with actors":           {800 * mb, 720 * mb, 50 * mb, 90},
	} {
		if got := gcPercent(c.live, c.scanned, c.lately); got != c.percent {
			t.Errorf("%s: %d, want %d", name, got, c.percent)
		}
	}
}
