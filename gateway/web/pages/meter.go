package pages

import (
	"slices"
	"sync"

	"beacon/runtime/chart"
	"beacon/runtime/protocol"
)

const (
	meterSeconds = 60
	rateSeconds  = 5
	barHeight    = 40 // of the drawing in part.live.html
)

// Meter counts pulses by the second, for a minute. Any goroutine may use it.
type Meter struct {
	mu      sync.Mutex
	seconds [2 * meterSeconds]struct {
		second int64
		pulses int
	}
}

// Add counts pulses.
func (m *Meter) Add(at protocol.Time, pulses int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	second := at.Std().Unix()
	slot := &m.seconds[second%int64(len(m.seconds))]
	if second > slot.second {
		slot.second, slot.pulses = second, 0
	}
	if second == slot.second {
		slot.pulses += pulses
	}
}

// Traffic is the last minute, as of the last whole second.
type Traffic struct {
	Rate   string // pulses a second, of late
	Minute int
	Bars   []int // a height for each second, oldest first
}

// Read returns the traffic before an instant.
func (m *Meter) Read(now protocol.Time) *Traffic {
	m.mu.Lock()
	seconds := m.seconds
	m.mu.Unlock()
	t, recent := &Traffic{Bars: make([]int, meterSeconds)}, 0
	for _, slot := range seconds {
		if age := now.Std().Unix() - slot.second; age >= 1 && age <= meterSeconds {
			t.Bars[meterSeconds-age], t.Minute = slot.pulses, t.Minute+slot.pulses
			if age <= rateSeconds {
				recent += slot.pulses
			}
		}
	}
	peak := max(1, slices.Max(t.Bars))
	for i, pulses := range t.Bars {
		t.Bars[i] = 1 + (pulses*(barHeight-1)+peak-1)/peak
	}
	t.Rate = chart.Number(float64(recent) / rateSeconds)
	return t
}
