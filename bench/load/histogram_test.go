package load

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestHistogramAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var halves [2]Histogram
		var plain []time.Duration
		for i, n := range rapid.SliceOfN(rapid.Int64Range(0, int64(longest)), 1, 200).Draw(t, "durations") {
			times := rapid.IntRange(1, 3).Draw(t, "times")
			halves[i%2].Add(time.Duration(n), times)
			plain = append(plain, slices.Repeat([]time.Duration{time.Duration(n)}, times)...)
		}
		halves[0].Merge(&halves[1])
		slices.Sort(plain)
		for _, q := range []float64{0, 0.5, 0.9, 0.99, 1} {
			want := plain[max(1, int(math.Ceil(q*float64(len(plain)))))-1]
			if got := halves[0].Quantile(q); (got - want).Abs() > want/100 {
				t.Fatalf("quantile %g is %d, not %d", q, got, want)
			}
		}
	})
}

func TestFigure(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 0.04126: "0.0413", 999.7: "1k", 51_260: "51.3k", 2_050_000: "2.05M", -12.34: "-12.3"} {
		if got := Figure(x); got != want {
			t.Errorf("Figure(%g) = %s, not %s", x, got, want)
		}
	}
}
