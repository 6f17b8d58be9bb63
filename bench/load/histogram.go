package load

import (
	"math"
	"math/bits"
	"time"
)

// Each doubling has 1<<precision buckets, so a quantile is within 1% of the true one.
const (
	precision = 6
	longest   = time.Duration(1<<42 - 1) // over an hour
)

// Histogram counts durations in a fixed space. The zero value is empty.
type Histogram struct {
	buckets [(42 - precision + 1) << precision]uint64
	count   uint64
	most    time.Duration
}

// Add counts a duration n times.
func (h *Histogram) Add(d time.Duration, n int) {
	d = min(max(d, 0), longest)
	shift := max(0, bits.Len64(uint64(d))-precision-1)
	h.buckets[shift<<precision+int(d>>shift)] += uint64(n)
	h.count += uint64(n)
	h.most = max(h.most, d)
}

// Merge adds all that another has counted.
func (h *Histogram) Merge(other *Histogram) {
	for i, n := range &other.buckets {
		h.buckets[i] += n
	}
	h.count += other.count
	h.most = max(h.most, other.most)
}

// Quantile returns the least duration that a share q of those counted do not exceed.
func (h *Histogram) Quantile(q float64) time.Duration {
	rank, seen := max(1, uint64(math.Ceil(q*float64(h.count)))), uint64(0)
	for i, n := range &h.buckets {
		if seen += n; seen >= rank {
			shift := max(0, i>>precision-1)
			return min(time.Duration(i-shift<<precision)<<shift+1<<shift/2, h.most)
		}
	}
	return 0
}

// Latency is a histogram's summary, in milliseconds.
type Latency struct {
	P50  float64 `json:"p50_ms"`
	P90  float64 `json:"p90_ms"`
	P99  float64 `json:"p99_ms"`
	P999 float64 `json:"p999_ms"`
	Max  float64 `json:"max_ms"`
}

// Latency summarises the histogram.
func (h *Histogram) Latency() Latency {
	ms := func(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
	return Latency{ms(h.Quantile(0.5)), ms(h.Quantile(0.9)), ms(h.Quantile(0.99)), ms(h.Quantile(0.999)), ms(h.most)}
}
