package load

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Result is what a load saw. Counts are of pulses; a delivery is one pulse at one subscriber.
type Result struct {
	Seconds    float64 `json:"seconds"` // until the last answer or delivery
	Sent       int     `json:"sent"`
	Accepted   int     `json:"accepted"`
	Refused    int     `json:"refused"`
	Unanswered int     `json:"unanswered"`
	Verified   int     `json:"receipts_verified"`
	Delivered  int     `json:"delivered"`
	Lost       int     `json:"lost"`
	Disordered int     `json:"disordered"` // deliveries that did not follow their sender's last

	Rate         float64 `json:"pulses_per_s,omitzero"`
	DeliveryRate float64 `json:"deliveries_per_s,omitzero"`
	// Both latencies run from the send. On a schedule, time spent waiting for room in flight counts too.
	Ack      Latency `json:"ack_latency,omitzero"`
	Delivery Latency `json:"delivery_latency,omitzero"`

	Problems []string `json:"problems"`
}

// Err is nil if everything sent was accepted, and reached each subscriber once and in order.
func (r Result) Err() error {
	if len(r.Problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(r.Problems, "; "))
}

func (r *Result) note(err error) {
	if err != nil && !slices.Contains(r.Problems, err.Error()) {
		r.Problems = append(r.Problems, err.Error())
	}
}

func (r *Result) noteCount(n int, what string) {
	if n > 0 {
		r.note(fmt.Errorf("%d %s", n, what))
	}
}

// Figure writes a number to three significant digits, as in 0.412, 51.3k or 2.05M.
func Figure(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	suffix := ""
	for _, larger := range []string{"k", "M", "G"} {
		if math.Abs(x) >= 1000 {
			x, suffix = x/1000, larger
		}
	}
	return strconv.FormatFloat(x, 'g', 3, 64) + suffix
}

// Median returns the middle of one or more values.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
